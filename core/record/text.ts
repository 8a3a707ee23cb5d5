/** Shortens text to at most `limit` characters, and says so where it did. */
export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const mark = ` [cut from ${text.length} characters]`;
  return text.slice(0, Math.max(0, limit - mark.length)).replace(/[\ud800-\udbff]$/, "") + mark;
}

/** One line with no control, direction or invalid characters: safe in a terminal, a table cell or XML. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Noncharacter_Code_Point}\s]+/gu, " ").trim();
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A number without trailing zeros. */
export function figure(value: number, decimals = 1): string {
  return String(Number(value.toFixed(decimals)));
}
