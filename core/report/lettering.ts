import { oneLine } from "../record/text.ts";

// A picture is made without knowing the viewer's font, so these work from what most sans-serif fonts have in common.

/** In ems. A character takes the first that matches it. */
const WIDTHS: [RegExp, number][] = [
  [/[ijlI.,:;'|!· ]/, 0.27],
  [/[ftr()[\]{}/\\\-"]/, 0.37],
  [/[mwMW@%…]/, 0.88],
  [/[a-z_]/, 0.56],
  [/[A-Z]/, 0.67],
  [/[ -~]/, 0.6],
  [/[\p{Mn}\p{Me}\p{Cf}]/u, 0],
  [/[\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff00-\uff60]/u, 1],
  [/[\p{sc=Arabic}\p{sc=Hebrew}]/u, 0.52],
  [/\p{Lu}/u, 0.72],
  [/[\p{L}\p{M}\p{N}\p{P}]/u, 0.6],
];
const SYMBOL = 1;
const EMOJI = 1.25;
const BOLDER = 1.06;
/** The part of a shortened text that its end keeps. */
const END_SHARE = 0.4;

const IS_EMOJI = /\p{Emoji_Presentation}|\p{Emoji}\ufe0f/u;
const IS_PLAIN = /^[ -~·…]*$/;
/** The blocks that Unicode keeps for right-to-left scripts. */
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** Before a word such as "4bit" or "1.5B". */
const BEFORE_NUMBER_AND_UNIT = /(?<![\w.])(?=\d[\d.]*[a-z])/gi;
const SEPARATOR = " · ";

export function isPlain(text: string): boolean {
  return IS_PLAIN.test(text);
}

/** What a reader takes for single letters: a letter with its accents, or an emoji made of several. */
export function lettersOf(text: string): string[] {
  if (isPlain(text)) return [...text];
  return Array.from(new Intl.Segmenter("en").segment(text), ({ segment }) => segment);
}

export function isEmoji(letter: string): boolean {
  return IS_EMOJI.test(letter);
}

function emsOfLetter(letter: string): number {
  if (isEmoji(letter)) return EMOJI;
  let ems = 0;
  for (const char of letter) ems += WIDTHS.find(([pattern]) => pattern.test(char))?.[1] ?? SYMBOL;
  return ems;
}

export interface Type {
  size: number;
  bold?: boolean;
}

function widthOfLetters(letters: string[], { size, bold }: Type): number {
  return letters.reduce((ems, letter) => ems + emsOfLetter(letter), 0) * size * (bold ? BOLDER : 1);
}

/** About how many pixels a text takes. */
export function widthOf(text: string, type: Type): number {
  return widthOfLetters(lettersOf(text), type);
}

/** As `oneLine`, but with the joiners that Persian words and some emoji need, and without towers of accents. */
function legible(text: string): string {
  const parts = text.split(/(?<=[\p{L}\p{M}\p{S}])([\u200c\u200d])(?=[\p{L}\p{M}\p{S}])/u);
  const joined = parts.map((part, index) => (index % 2 ? part : oneLine(part))).join("");
  return joined.replace(/(\p{M}{4})\p{M}+/gu, "$1").normalize();
}

function countThatFits(letters: string[], type: Type, room: number): number {
  let width = 0;
  return letters.findIndex((letter) => {
    width += widthOfLetters([letter], type);
    return width > room;
  });
}

/** Shortened in the middle: a long name ends in what tells it from its neighbours. */
export function fitted(text: string, type: Type, room: number): string {
  const letters = lettersOf(legible(text));
  if (widthOfLetters(letters, type) <= room) return letters.join("");
  const left = room - widthOf("…", type);
  const end = letters.slice(letters.length - countThatFits(letters.toReversed(), type, left * END_SHARE));
  const start = letters.slice(0, countThatFits(letters, type, left - widthOfLetters(end, type)));
  return `${start.join("")}…${end.join("")}`;
}

function isolatedPart(part: string): string {
  if (!RIGHT_TO_LEFT.test(part)) return part;
  // Without a left-to-right mark, such digits would go with the right-to-left word before them, and leave their unit.
  return `\u2068${part.replace(BEFORE_NUMBER_AND_UNIT, "\u200e")}\u2069`;
}

/** Lets each part of a line run in its own direction. Otherwise a right-to-left name takes along the numbers after it. */
export function isolated(line: string): string {
  return line.split(SEPARATOR).map(isolatedPart).join(SEPARATOR);
}
