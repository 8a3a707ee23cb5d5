import bidiFactory, { type Bidi } from "bidi-js";
import type { Font } from "fontkit";
import { element, type Label, placeOf, startOf } from "../drawing.ts";
import { isolated, lettersOf } from "../lettering.ts";
import { type Face, isInvisible } from "./fonts.ts";

// The rasteriser can set text, but loses a line in which two fonts disagree on the number of glyphs, as Arabic and Latin
// ones do. So it is given outlines.

/** Stands for a letter that no font has. */
export const STAND_IN = "?";

// Its types describe an ES module, but Node loads its CommonJS build, whose default export is the function itself.
const bidi = (bidiFactory as unknown as () => Bidi)();

/** Neighbouring letters with one font and one direction. */
interface Run {
  text: string;
  /** Where in the line it begins. */
  start: number;
  font: Font;
  /** Unicode's embedding level: odd is right to left. */
  level: number;
}

/** A line's runs, from left to right. */
function runsOf(label: Label, faces: Map<string, Face>): Run[] {
  const line = isolated(label.text);
  // bidi-js reads UTF-16 units, and would take the halves of an emoji for left-to-right letters.
  const units = line.replace(/\p{So}|\p{Emoji_Modifier}/gu, (symbol) => "\ufffc".repeat(symbol.length));
  const embedding = bidi.getEmbeddingLevels(units, "ltr");
  const runs: Run[] = [];
  let end = 0;
  for (const letter of lettersOf(line)) {
    const start = end;
    end += letter.length;
    if (isInvisible(letter)) continue;
    const drawn = faces.has(letter) ? letter : STAND_IN;
    const font = (faces.get(drawn) as Face)[label.bold ? "bold" : "regular"];
    const level = embedding.levels[start] ?? 0;
    const text = (level % 2 === 1 && bidi.getMirroredCharacter(drawn)) || drawn;
    const last = runs.at(-1);
    if (last?.font === font && last.level === level) last.text += text;
    else runs.push({ text, start, font, level });
  }
  const order = bidi.getReorderedIndices(units, embedding);
  return runs.sort((a, b) => order.indexOf(a.start) - order.indexOf(b.start));
}

/** SVG path data in pixels, with the baseline's left end at the origin. */
interface Outline {
  path: string;
  width: number;
}

function outlineOf(label: Label, faces: Map<string, Face>): Outline {
  let [path, width] = ["", 0];
  for (const { text, font, level } of runsOf(label, faces)) {
    const scale = label.size / font.unitsPerEm;
    const { glyphs, positions } = font.layout(text, undefined, undefined, undefined, level % 2 ? "rtl" : "ltr");
    positions.forEach(({ xOffset, yOffset, xAdvance }, index) => {
      path += glyphs[index]?.path.transform(scale, 0, 0, -scale, width + xOffset * scale, -yOffset * scale).toSVG();
      width += xAdvance * scale;
    });
  }
  return { path, width };
}

/** Labels as SVG paths. `faces` must have the stand-in. */
export function outlined(labels: Label[], faces: Map<string, Face>): string {
  // A grid has the same few figures hundreds of times.
  const known = new Map<string, Outline>();
  const paths = labels.map((label) => {
    const key = JSON.stringify([label.text, label.size, label.bold]);
    const outline = known.get(key) ?? outlineOf(label, faces);
    known.set(key, outline);
    if (!outline.path) return "";
    const width = Math.min(outline.width, label.room ?? outline.width);
    const squeeze = width < outline.width ? width / outline.width : 1;
    const transform = `${placeOf(label)}matrix(${squeeze} 0 0 1 ${startOf(label, width)} 0)`;
    return element("path", { d: outline.path, fill: label.fill, transform });
  });
  return paths.join("");
}
