import type { FetchImplementation } from "jose";
import type { Poster } from "../../core/report/poster.ts";
import type { ThemeName } from "../../core/report/theme.ts";
import type { Cache } from "./cache.ts";
import type { Config } from "./config.ts";
import type { Db } from "./store/db.ts";

/** What the routes share. Each runtime supplies the first three. */
export interface Hub {
  config: Config;
  /** In a Worker, a connection may not outlive its request, so this is called for each. */
  db(): Db;
  drawPng(poster: Poster, theme: ThemeName): Promise<Uint8Array<ArrayBuffer>>;
  cache: Cache;
  /** For the issuer's keys, where the runtime's own fetch will not do. */
  fetchKeys?: FetchImplementation;
}

export function originOf({ config }: Hub, requestUrl: string): string {
  return config.url ?? new URL(requestUrl).origin;
}
