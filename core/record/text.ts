/** Shortens text to at most `limit` characters, and says so where it did. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const mark = ` [cut from ${text.length} characters]`;
  return text.slice(0, Math.max(0, limit - mark.length)).replace(/[\ud800-\udbff]$/, "") + mark;
}

/** As `cut`, but keeps the end, where a reply has its answer. */
export function cutStart(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const mark = `[cut from ${text.length} characters] `;
  return mark + text.slice(text.length - Math.max(0, limit - mark.length)).replace(/^[\udc00-\udfff]/, "");
}

function fnv1a(chars: string[]): number {
  return chars.reduce((hash, char) => Math.imul(hash ^ char.charCodeAt(0), 16777619), 2166136261);
}

/** Seeds are drawn from it, so it never changes. It reads only the first half of a surrogate pair. */
export function hashOf(text: string): number {
  return fnv1a([...text]);
}

/** A name for a scenario's files that is its own on every file system: the id itself, where that is plain enough. */
export function fileNameOf(id: string): string {
  if (/^[a-z0-9][a-z0-9-]*$/.test(id) && !/^(con|prn|aux|nul|com\d|lpt\d)$/.test(id)) return id;
  const readable = id.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return `${readable.replace(/^-|-$/g, "")}_${(fnv1a(id.split("")) >>> 0).toString(16)}`;
}

/** One line with no control, direction or invalid characters: safe in a terminal, a table cell or XML. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Noncharacter_Code_Point}\s]+/gu, " ").trim();
}

/** A program's output as such lines, with their indents and without their colours. */
export function linesOf(output: string): string[] {
  const lines = output.replace(/\p{Cc}\[[\d;]*m/gu, "").split(/[\r\n]+/);
  return lines.map((line) => line.match(/^ */)?.[0] + oneLine(line));
}

/** A program's standard error for a terminal or a log. Nothing, if it wrote none. */
export function stderrLines(whose: string, stderr: string | undefined): string[] {
  return stderr ? [`${whose} standard error ended:`, ...linesOf(stderr).map((line) => `  ${line}`)] : [];
}

const NOT_ASCII = /[^\0-\x7f]/;
const MARK = String.raw`[\p{M}\uff9e\uff9f]`;
const LONG_RUN_OF_MARKS = new RegExp(`(?<!${MARK})${MARK}{31,}`, "gu");

/**
 * Unicode's NFKC. Sorting a run of combining marks takes quadratic time, so one of over 30, which no language has, is
 * first parted by grapheme joiners, as in Unicode's stream-safe format.
 */
export function normalized(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return text.replace(LONG_RUN_OF_MARKS, (run) => run.replace(/.{30}/gu, "$&\u034f")).normalize("NFKC");
}

/** Text without its case, spacing and punctuation, for comparing names. */
export function squash(text: string): string {
  return normalized(text)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** As one word of a command that a user will paste. */
export function shellWord(text: string): string {
  if (/^[\w./,:@-]+$/.test(text)) return text;
  // Every shell reads double quotes, but some of them read on inside.
  return /["$`!]|\\(\\|$)/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A number without trailing zeros. */
export function figure(value: number, decimals = 1): string {
  return String(Number(value.toFixed(decimals)));
}
