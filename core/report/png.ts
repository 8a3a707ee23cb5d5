import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { leaderboardSvg } from "./leaderboard.ts";
import type { Poster } from "./poster.ts";
import { THEMES, type ThemeName } from "./theme.ts";

/** Pixels for each of the SVG's, unless that makes too many: a Worker has 128 MB, and WebAssembly gives none back. */
const ZOOM = 1.5;
const MAX_PIXELS = 3_500_000;
/** A letter outside Latin, Greek, Cyrillic and common signs, with its accents and joiners. */
const NOT_IN_INTER =
  /[^\p{Mn} -~\xa0-\u02ff\u0384-\u04ff\u1e00-\u1ffe\u2010-\u20bf™][\p{M}\p{Emoji_Modifier}\u200c\u200d]*/gu;
export const STAND_IN_NOTE = "? stands for a letter that this PNG has no font for. The SVG has the full text.";

/** What each runtime loads in its own way. */
export interface PngFiles {
  wasm: WebAssembly.Module | Uint8Array<ArrayBuffer>;
  /** Inter, regular and bold. */
  fonts: Uint8Array[];
}

let started: Promise<void> | undefined;

function replaceMissingLetters(poster: Poster): Poster {
  const json = JSON.stringify(poster);
  const replaced = json.replace(NOT_IN_INTER, "?");
  if (replaced === json) return poster;
  const shown: Poster = JSON.parse(replaced);
  return { ...shown, notes: [...shown.notes, STAND_IN_NOTE] };
}

export async function drawPng(poster: Poster, theme: ThemeName, files: PngFiles): Promise<Uint8Array<ArrayBuffer>> {
  started ??= initWasm(files.wasm);
  await started;
  const svg = await leaderboardSvg(replaceMissingLetters(poster), theme);
  const [, width, height] = svg.match(/viewBox="0 0 (\S+) (\S+?)"/) ?? [];
  const resvg = new Resvg(svg, {
    fitTo: { mode: "zoom", value: Math.min(ZOOM, Math.sqrt(MAX_PIXELS / (Number(width) * Number(height)))) },
    font: { fontBuffers: files.fonts },
    // Opaque: a site that makes a JPEG of it would turn clear corners black.
    background: THEMES[theme].page,
  });
  try {
    const image = resvg.render();
    const png = new Uint8Array(image.asPng());
    image.free();
    return png;
  } finally {
    resvg.free();
  }
}
