// A prompt as ComfyUI hands it to CLIP, which is the kit's only text encoder: see `token_weights` in its
// comfy/sd1_clip.py. Capitals, the kind and amount of white space, and the way a weight is written make no difference.

/** How CLIP's tokenizer splits a text. Each piece is then encoded alone. */
const PIECE = /'(?:s|t|re|ve|m|ll|d)|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+/gu;
const BRACKET = /(?<!\\)[()]/g;
const WEIGHT = /(?<=.):\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+))\s*$/s;
/** What brackets multiply a weight by, where they give none. */
const EMPHASIS = 1.1;
/** Bounds the work. Brackets that lie deeper are read as text. */
const MAX_DEPTH = 16;

type Piece = [text: string, weight: number];

function splitPlainText(text: string, weight: number): Piece[] {
  const pieces =
    text
      .replace(/\\([()])/g, "$1")
      .normalize()
      .toLowerCase()
      .match(PIECE) ?? [];
  return pieces.map((piece) => [piece, Number(weight.toPrecision(7))]);
}

/** The outermost bracketed groups, with their brackets, and the texts between them. */
function splitAtBrackets(text: string): string[] {
  const cuts = [0];
  let depth = 0;
  for (const { 0: bracket, index } of text.matchAll(BRACKET)) {
    if (bracket === "(" && depth++ === 0) cuts.push(index);
    if (bracket === ")" && --depth === 0) cuts.push(index + 1);
  }
  return cuts.map((start, index) => text.slice(start, cuts[index + 1]));
}

export function readPrompt(text: string, weight = 1, depth = 0): Piece[] {
  return splitAtBrackets(text).flatMap((part) => {
    const inner = part.match(/^\((.*)(?<!\\)\)$/s)?.[1];
    if (inner === undefined || depth >= MAX_DEPTH) return splitPlainText(part, weight);
    const given = inner.match(WEIGHT);
    return readPrompt(inner.slice(0, given?.index), given ? Number(given[1]) : weight * EMPHASIS, depth + 1);
  });
}
