import { readFile } from "node:fs/promises";
import { FONT_SCOPE } from "../report/png/families.ts";
import type { Poster } from "../report/poster.ts";
import type { ThemeName } from "../report/theme.ts";

function readInstalled(specifier: string): Promise<Uint8Array<ArrayBuffer>> {
  return readFile(new URL(import.meta.resolve(specifier)));
}

export function readFontFile(path: string): Promise<Uint8Array> {
  return readInstalled(`${FONT_SCOPE}/${path}`);
}

/** The leaderboard as a PNG, under Node. What that takes is loaded at the first call. */
export async function leaderboardPng(poster: Poster, theme: ThemeName): Promise<Uint8Array<ArrayBuffer>> {
  const { rasterise } = await import("../report/png/rasterise.ts");
  return rasterise(poster, theme, { wasm: () => readInstalled("@resvg/resvg-wasm/index_bg.wasm"), readFontFile });
}
