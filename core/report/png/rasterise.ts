import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { svgOf } from "../drawing.ts";
import { drawingOf } from "../layout.ts";
import { lettersOf } from "../lettering.ts";
import type { Poster } from "../poster.ts";
import { THEMES, type ThemeName } from "../theme.ts";
import type { ReadFontFile } from "./families.ts";
import { facesFor, isInvisible } from "./fonts.ts";
import { outlined, STAND_IN } from "./outlines.ts";

/** Pixels for each of the SVG's, unless that makes too many: a Worker has 128 MB, and WebAssembly gives none back. */
const ZOOM = 1.5;
const MAX_PIXELS = 3_500_000;
const STAND_IN_NOTE = `${STAND_IN} stands for a letter that this PNG has no font for. The SVG has the full text.`;

/** What each runtime loads in its own way. */
export interface PngParts {
  /** resvg's WebAssembly. It is asked for once. */
  wasm(): WebAssembly.Module | Promise<Uint8Array<ArrayBuffer>>;
  readFontFile: ReadFontFile;
}

let started: Promise<void> | undefined;

/** The picture as an SVG that needs no fonts. */
async function outlinedSvg(poster: Poster, theme: ThemeName, read: ReadFontFile): Promise<string> {
  const drawing = drawingOf(poster, THEMES[theme]);
  const letters = drawing.labels.flatMap(({ text }) => lettersOf(text));
  const faces = await facesFor([...STAND_IN_NOTE, ...letters], read);
  const isComplete = letters.every((letter) => faces.has(letter) || isInvisible(letter));
  const shown = isComplete ? drawing : drawingOf({ ...poster, notes: [...poster.notes, STAND_IN_NOTE] }, THEMES[theme]);
  return svgOf(shown, outlined(shown.labels, faces));
}

export async function rasterise(poster: Poster, theme: ThemeName, parts: PngParts): Promise<Uint8Array<ArrayBuffer>> {
  started ??= initWasm(parts.wasm());
  await started;
  const { width, height } = drawingOf(poster, THEMES[theme]);
  const zoom = Math.min(ZOOM, Math.sqrt(MAX_PIXELS / (width * height)));
  const svg = await outlinedSvg(poster, theme, parts.readFontFile);
  // Opaque: a site that makes a JPEG of it would turn clear corners black.
  const resvg = new Resvg(svg, { fitTo: { mode: "zoom", value: zoom }, background: THEMES[theme].page });
  try {
    const image = resvg.render();
    const png = new Uint8Array(image.asPng());
    image.free();
    return png;
  } finally {
    resvg.free();
  }
}
