import { readFile } from "node:fs/promises";
import { drawPng } from "../report/png.ts";
import type { Poster } from "../report/poster.ts";
import type { ThemeName } from "../report/theme.ts";

function readInstalled(specifier: string): Promise<Uint8Array<ArrayBuffer>> {
  return readFile(new URL(import.meta.resolve(specifier)));
}

/** The leaderboard as a PNG, under Node. */
export async function leaderboardPng(poster: Poster, theme: ThemeName): Promise<Uint8Array<ArrayBuffer>> {
  return drawPng(poster, theme, {
    wasm: await readInstalled("@resvg/resvg-wasm/index_bg.wasm"),
    fonts: [
      await readInstalled("@expo-google-fonts/inter/400Regular/Inter_400Regular.ttf"),
      await readInstalled("@expo-google-fonts/inter/700Bold/Inter_700Bold.ttf"),
    ],
  });
}
