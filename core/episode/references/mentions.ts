import { FLIPS } from "../../tasks/changes/rules.ts";
import type { Value } from "../../tasks/graph/graph.ts";

// Whether a task's words give a value.

/** Not the "seed" of "linseed" or of the model SeedVR2. */
const SEED_WORD =
  /(?<![a-z])(noise|re)?seed(s|ed|ing)?(?![a-z])|startwert|semilla|semente|graine|种子|種子|シード|시드/i;
const NUMBER = /\d+(?:\.\d+)?|\.\d+/g;
const MIRROR_WORDS = /left.(to|and).right|horizontal/i;
const LIST_NUMBER = /^\d+\. /gm;
const NUMBER_WORDS: [RegExp, number][] = [
  [/\b(half|halve)\b/i, 0.5],
  [/\b(two|twice|double)\b/i, 2],
  [/\b(three|triple)\b/i, 3],
  [/\bfour\b/i, 4],
];

export function speaksOfSeed(text: string): boolean {
  return SEED_WORD.test(text);
}

/** Less case and punctuation, so that "nearest exact" gives nearest-exact. */
export function reduceToWords(text: string): string {
  const words = text
    .replace(/\\[nrt]/g, " ")
    .toLowerCase()
    .match(/\p{Script=Han}|\p{Script=Hiragana}|\p{Script=Katakana}|[\p{Script=Latin}\p{N}]+|\p{L}+/gu);
  return ` ${words?.join(" ") ?? ""} `;
}

function mentionsNumber(text: string, value: number): boolean {
  const spellings = [text, text.replace(/(?<=\d),(?=\d{3}\b)/g, ""), text.replace(/(?<=\d),(?=\d)/g, ".")];
  const numbers = spellings.flatMap((spelling) => spelling.match(NUMBER) ?? []).map(Number);
  const percentages = (text.match(/[\d.]+(?= ?%)/g) ?? []).map((digits) => Number(digits) / 100);
  const colours = (text.match(/(?<=#|0x)[0-9a-f]{6}\b/gi) ?? []).map((digits) => Number.parseInt(digits, 16));
  const worded = NUMBER_WORDS.filter(([word]) => word.test(text)).map(([, number]) => number);
  // The editor saves 0.7 as 0.7000000000000001.
  return [...numbers, ...percentages, ...colours, ...worded].some(
    (number) => Math.abs(number - Math.abs(value)) < 1e-9,
  );
}

/** A model's file may go by its bare name. No words are sure to give a boolean. */
export function mentionsValue(text: string, value: Value): boolean {
  if (typeof value === "boolean") return false;
  if (typeof value === "number") return mentionsNumber(text, value);
  if (value === FLIPS.mirror && MIRROR_WORDS.test(text)) return true;
  const bare = value.replace(/^.*[\\/](?=.*\.\w+$)/, "").replace(/\.(safetensors|ckpt|pth?|bin|gguf|sft)$/, "");
  return reduceToWords(text).includes(reduceToWords(bare).trimEnd().concat(" "));
}

/** Whether a text gives what turns one value into another: the amount between numbers, or the words that are new. */
export function mentionsChange(text: string, before: Value | undefined, after: Value | undefined): boolean {
  if (typeof before === "number" && typeof after === "number")
    return before === after || mentionsNumber(text.replace(LIST_NUMBER, ""), after - before);
  if (typeof before !== "string" || typeof after !== "string") return false;
  const old = new Set(reduceToWords(before).split(" "));
  const words = reduceToWords(after).split(" ");
  return words.every((word) => old.has(word) || mentionsValue(text, word));
}
