import { createClient } from "@libsql/client/web";
import resvg from "@resvg/resvg-wasm/index_bg.wasm";
import { drizzle } from "drizzle-orm/libsql/web";
import type { ExecutionContext, Hono } from "hono";
import { createApp } from "./app.ts";
import { readConfig } from "./config.ts";
import type { Hub } from "./hub.ts";
import { Problem, problemOf } from "./problem.ts";

/** The Worker's static assets, which scripts/fonts.ts gathers. */
interface Assets {
  fetch(url: string): Promise<Response>;
}
type Env = Record<string, string | undefined> & { FONTS: Assets };

let app: Hono | undefined;

function pngDrawerFor(fonts: Assets): Hub["drawPng"] {
  async function readFontFile(path: string): Promise<Uint8Array> {
    // The binding looks at the path alone.
    const response = await fonts.fetch(`https://fonts.invalid/fonts/${path}`);
    if (!response.ok) throw new Error(`The Worker's assets lack ${path}: ${response.status}.`);
    return new Uint8Array(await response.arrayBuffer());
  }
  return async (poster, theme) => {
    // Imported late, so that an instance which draws no PNG does not unpack the font engine's tables.
    const { rasterise } = await import("../../core/report/png/rasterise.ts");
    return rasterise(poster, theme, { wasm: () => resvg, readFontFile });
  };
}

function appFor(env: Env): Hono {
  const url = env.TURSO_DATABASE_URL?.trim();
  if (!url) throw new Problem(500, "misconfigured", "TURSO_DATABASE_URL is not set.");
  return createApp({
    config: readConfig(env),
    db: () => drizzle(createClient({ url, authToken: env.TURSO_AUTH_TOKEN?.trim() || undefined })),
    drawPng: pngDrawerFor(env.FONTS),
  });
}

export default {
  fetch(request: Request, env: Env, context: ExecutionContext): Response | Promise<Response> {
    try {
      app ??= appFor(env);
    } catch (error) {
      return problemOf(error).toResponse();
    }
    const response = app.fetch(request);
    // Other requests may be waiting for what this one loads, so it must finish even if its own client hangs up.
    if (response instanceof Promise) context.waitUntil(response);
    return response;
  },
};
