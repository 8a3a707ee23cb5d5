import { html } from "hono/html";
import { oneLine } from "../record/text.ts";

// An SVG's text is drawn in the reader's own fonts, which cannot be measured here. So widths are those that most
// sans-serif fonts have in common.

/** In ems. A character takes the first that matches it, or a whole em. */
const WIDTHS: [RegExp, number][] = [
  [/[ijlI.,:;'|!· ]/, 0.27],
  [/[ftr()[\]{}/\\\-"]/, 0.37],
  [/[mwMW@%…]/, 0.88],
  [/[a-z_\p{sc=Arabic}\p{sc=Hebrew}]/u, 0.56],
  [/[\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff00-\uff60]/u, 1],
  [/[\p{Mn}\p{Me}\p{Cf}]/u, 0],
  [/\p{Lu}/u, 0.68],
  [/[ -~\p{L}\p{M}\p{N}\p{P}]/u, 0.6],
];
const EMOJI = { pattern: /\p{Emoji_Presentation}|\p{Emoji}\ufe0f/u, ems: 1.25 };
const BOLDER = 1.06;
/** The part of a shortened text that its end keeps. */
const END_SHARE = 0.4;

/** The blocks that Unicode keeps for right-to-left scripts. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** Before a word such as "4bit" or "1.5B". */
const BEFORE_NUMBER_AND_UNIT = /(?<![\w.])(?=\d[\d.]*[a-z])/gi;
const SEPARATOR = " · ";

export interface Font {
  size: number;
  bold?: boolean;
}

export function isPlain(text: string): boolean {
  return /^[ -~·…]*$/.test(text);
}

/** What a reader takes for single letters: a letter with its accents, or an emoji made of several. */
function splitLetters(text: string): string[] {
  if (isPlain(text)) return [...text];
  return Array.from(new Intl.Segmenter("en").segment(text), ({ segment }) => segment);
}

/** About how many pixels a text takes. */
export function estimateWidth(text: string, { size, bold }: Font): number {
  const ems = splitLetters(text).flatMap((letter) => {
    if (EMOJI.pattern.test(letter)) return EMOJI.ems;
    return [...letter].map((char) => WIDTHS.find(([pattern]) => pattern.test(char))?.[1] ?? 1);
  });
  return ems.reduce((sum, em) => sum + em, 0) * size * (bold ? BOLDER : 1);
}

/** As `oneLine`, but with the joiners that Persian words and some emoji need, and without towers of accents. */
function makeLegible(text: string): string {
  const parts = text.split(/(?<=[\p{L}\p{M}\p{S}])([\u200c\u200d])(?=[\p{L}\p{M}\p{S}])/u);
  const joined = parts.map((part, index) => (index % 2 ? part : oneLine(part))).join("");
  return joined.replace(/(\p{M}{4})\p{M}+/gu, "$1").normalize();
}

/** Shortens in the middle: a long name ends in what tells it from its neighbours. */
export function shortenToFit(text: string, font: Font, room: number): string {
  const line = makeLegible(text);
  if (estimateWidth(line, font) <= room) return line;
  const take = (letters: string[], pixels: number): string[] => {
    let width = 0;
    const count = letters.findIndex((letter) => {
      width += estimateWidth(letter, font);
      return width > pixels;
    });
    return letters.slice(0, count);
  };
  const letters = splitLetters(line);
  const end = ["…", ...take(letters.toReversed(), room * END_SHARE).reverse()].join("");
  return take(letters, room - estimateWidth(end, font)).join("") + end;
}

export function escapeXml(text: string): string {
  return String(html`${text}`);
}

/** Lets each part of a line run in its own direction. Otherwise a right-to-left name takes along the numbers after it. */
export function isolateDirections(line: string): string {
  // Without a left-to-right mark, the digits of "4bit" would go with a right-to-left word before them.
  const isolate = (part: string): string => `\u2068${part.replace(BEFORE_NUMBER_AND_UNIT, "\u200e")}\u2069`;
  const parts = line.split(SEPARATOR).map((part) => (RIGHT_TO_LEFT.test(part) ? isolate(part) : part));
  return parts.join(SEPARATOR);
}
