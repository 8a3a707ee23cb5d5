import { create, type Font } from "fontkit";
import { woff2Decode } from "woff-lib/woff2/decode";
import { isEmoji } from "../lettering.ts";
import { EMOJI_FAMILY, FAMILIES, indexPath, type ReadFontFile, subsetPath } from "./families.ts";

/** Names made of rare characters could otherwise have a picture unpack all 500 files. */
export const MAX_FONT_FILES = 48;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

export interface Face {
  regular: Font;
  bold: Font;
}

interface Subset {
  path: string;
  /** Matches a text whose characters it should all have. */
  covers: RegExp;
}

/** From CSS's notation, as in "U+20-7e,U+a9". */
function patternOf(ranges: string): RegExp {
  const members = ranges.replace(/(?:U\+)?([\da-f]+),?/gi, "\\u{$1}");
  return new RegExp(`^[${members}]+$`, "u");
}

async function subsetsOf(family: string, read: ReadFontFile): Promise<Subset[]> {
  const index: Record<string, string> = JSON.parse(new TextDecoder().decode(await read(indexPath(family))));
  const subsets = Object.entries(index).map(([name, ranges]) => ({
    path: subsetPath(family, name),
    covers: patternOf(ranges),
  }));
  // As in CSS, the last one wins. It has the commonest characters.
  return subsets.reverse();
}

async function faceAt(path: string, read: ReadFontFile): Promise<Face> {
  // fontkit reads WOFF2 too, but makes an object of every point of every glyph: more memory than a Worker has.
  const font = create(await woff2Decode(await read(path))) as Font;
  return { regular: font.getVariation({ wght: 400 }), bold: font.getVariation({ wght: 700 }) };
}

/** The face for each letter that has one. Only the files that the letters need are read. */
export async function facesFor(letters: Iterable<string>, read: ReadFontFile): Promise<Map<string, Face>> {
  const indexes = new Map<string, Subset[]>();
  const opened = new Map<string, Face>();

  async function faceIn(family: string, visible: string): Promise<Face | undefined> {
    const subsets = indexes.get(family) ?? (await subsetsOf(family, read));
    indexes.set(family, subsets);
    for (const { path } of subsets.filter(({ covers }) => covers.test(visible))) {
      if (!opened.has(path) && opened.size < MAX_FONT_FILES) opened.set(path, await faceAt(path, read));
      const face = opened.get(path);
      // An index claims whole blocks, of which a file may lack a part.
      if ([...visible].every((char) => face?.regular.hasGlyphForCodePoint(char.codePointAt(0) ?? 0))) return face;
    }
    return undefined;
  }

  const faces = new Map<string, Face>();
  for (const letter of new Set(letters)) {
    for (const family of isEmoji(letter) ? [EMOJI_FAMILY, ...FAMILIES] : FAMILIES) {
      const face = await faceIn(family, letter.replace(INVISIBLE, ""));
      if (!face) continue;
      faces.set(letter, face);
      break;
    }
  }
  return faces;
}

export function isInvisible(letter: string): boolean {
  return letter.replace(INVISIBLE, "") === "";
}
