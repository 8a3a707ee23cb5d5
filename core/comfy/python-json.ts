/** A JSON string, or one of the bare words that Python writes for a number that JSON lacks. */
const STRING_OR_BARE_WORD = /"(?:[^"\\]|\\.)*"|-?Infinity|NaN/g;

/** JSON as ComfyUI writes it, with those numbers as null. A node's `is_changed` is often NaN, and a bound infinite. */
export function standardJson(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  return text.replace(STRING_OR_BARE_WORD, (token) => (token.startsWith('"') ? token : "null"));
}
