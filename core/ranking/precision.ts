// The names of quantizations, and which of two is the finer. Every pattern here matches a bounded length.

const GGUF = [
  "(?:ud[-_])?iq[1-4][-_](?:xxs|xs|s|m|nl)",
  "(?:ud[-_])?q[2-8][-_]k(?:[-_](?:s|m|l|xl))?",
  "(?:ud[-_])?t?q[1-8][-_][01](?!\\.\\d)",
  // Beside a year, it is a quarter.
  "(?<!20\\d\\d[-_])q[2-8](?![-_]20\\d\\d)",
];
const NUMBER_FORMAT =
  "(?:bf|fp|f)(?:16|32)|(?:mx|nv)?fp[48]|nf4|int[2-8]|[1-8](?:\\.\\d{1,2})?[-_]?bits?|w[48]a(?:4|8|16)";
const BITS_A_WEIGHT = "[1-8](?:\\.\\d{1,2})?bpw";
const METHOD = "awq|gptq";
const ANY = [...GGUF, `(?:(?:${METHOD})[-_])?(?:${NUMBER_FORMAT})(?:[-_](?:${METHOD}))?`, BITS_A_WEIGHT, METHOD].join(
  "|",
);

/** Finds them in a model's name, in lower case. */
export const QUANTIZATION_IN_NAME = new RegExp(`(?<![a-z0-9])(?:${ANY})(?![a-z0-9])`, "g");
const QUANTIZATION = new RegExp(`^(?:${ANY})$`);

/** GGUF's kinds of one width, from the smallest file to the largest. */
const STEPS = ["xxs", "xs", "s", "m", "nl", "0", "k_s", "k_m", "1", "k_l", "k_xl"];
const PLAIN_STEP = STEPS.indexOf("0");

/** As model cards write it: `Q4_K_M`, `GPTQ-INT4`, `4bit`. */
export function spelled(found: string): string {
  const joined = /^(ud.)?[it]?q\d/.test(found) ? found.replace(/(?<!ud)-/g, "_") : found;
  return joined
    .toUpperCase()
    .replace(/[-_]?BITS?/, "bit")
    .replace("BPW", "bpw");
}

/**
 * Higher for a finer quantization: the bits of a weight, and a little more for each larger kind of that width. Null for
 * any other text, so no sender's message is ever shown beside another's row.
 */
export function precisionOf(quantization: string | null): number | null {
  const text = quantization?.toLowerCase().replaceAll("-", "_") ?? "";
  if (!QUANTIZATION.test(text)) return null;
  // AWQ is four bits unless it says otherwise. GPTQ comes in several widths.
  const bits = text === "awq" ? "4" : text.match(/\d+(\.\d+)?/)?.[0];
  if (bits === undefined) return null;
  const kind = text.match(/q\d_(.+)/)?.[1] ?? "";
  const step = STEPS.indexOf(kind === "k" ? "k_m" : kind);
  return Number(bits) + (step < 0 ? PLAIN_STEP : step) / 100;
}
