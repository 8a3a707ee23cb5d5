import { z } from "zod";
import { ANY_DOCUMENT, COUNTED, type DocumentLimits, limitPassedBy } from "./document-size.ts";
import { RecordError } from "./errors.ts";
import { cut } from "./text.ts";

export const MAX_NESTING = ANY_DOCUMENT.nesting;
const NO_LIMITS = { values: Infinity, containers: Infinity, numberedKeys: Infinity, layoutKeys: Infinity };
const MAX_ISSUES_TEXT = 2_000;
/** The kinds of value, as zod names them, whose maximum is a size. */
const SIZED = ["string", "array", "map"];

export function nestsTooDeep(text: string, nesting = MAX_NESTING): boolean {
  return limitPassedBy(text, { ...NO_LIMITS, nesting }) !== undefined;
}

/** Parses a document from outside; `what` names it in the error. */
export function parseDocument(bytes: Uint8Array, what: string, lower: Partial<DocumentLimits> = {}): unknown {
  const text = new TextDecoder().decode(bytes);
  const limits = { ...ANY_DOCUMENT, ...lower };
  const passed = limitPassedBy(text, limits);
  if (passed === "nesting") throw new RecordError("malformed", `${what} nests deeper than ${limits.nesting} levels`);
  if (passed) throw new RecordError("too_large", `${what} holds more than ${limits[passed]} ${COUNTED[passed]}`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new RecordError("malformed", `${what} is not JSON in UTF-8 (${(error as Error).message})`);
  }
}

export function describeIssues(error: z.ZodError, most = 3): string {
  return error.issues
    .slice(0, most)
    .map((issue) => [z.core.toDotPath(issue.path), issue.message].filter(Boolean).join(": "))
    .join("; ");
}

export function conform<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  // An issue may quote the sender's keys.
  const problems = cut(describeIssues(parsed.error), MAX_ISSUES_TEXT);
  const isTooLarge = parsed.error.issues.some((issue) => issue.code === "too_big" && SIZED.includes(issue.origin));
  if (isTooLarge) throw new RecordError("too_large", `${what} is too large: ${problems}`);
  throw new RecordError("malformed", `${what} is not valid: ${problems}`);
}

/**
 * As JSON.parse, but a whole number past 2^53 becomes the string of its digits. ComfyUI's seeds go up to 2^64 - 1, and
 * it takes such a string wherever it takes a number.
 */
export function parseExactJson(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  let isInString = false;
  const quoted = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  });
  return JSON.parse(quoted);
}

/** For text that may or may not be JSON, such as a model's. */
export function tryJson(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    return nestsTooDeep(text) ? undefined : parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The highest key that an engine treats as an array's index. */
const LAST_INDEX = 2 ** 32 - 2;

/**
 * As Object.fromEntries, in memory that follows the number of entries. For the one key "1000", V8 would set aside 1,500
 * slots, unless the object has held an index that is too high for an array.
 */
export function objectOf<T>(entries: [string, T][]): Record<string, T> {
  if (!entries.some(([key]) => /^\d{2}/.test(key))) return Object.fromEntries(entries);
  const object: Record<string, T | undefined> = {};
  object[LAST_INDEX] = undefined;
  delete object[LAST_INDEX];
  for (const [key, value] of entries) {
    if (key === "__proto__") Object.defineProperty(object, key, { value, enumerable: true });
    else object[key] = value;
  }
  return object as Record<string, T>;
}

/** JSON with sorted keys, so equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    isObject(item) ? objectOf(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

export function mapStrings<T>(value: T, change: (text: string, key: string) => string): T {
  return JSON.parse(JSON.stringify(value), (key, item: unknown) =>
    typeof item === "string" ? change(item, key) : item,
  );
}

export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(text);
}

export async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return z.util.uint8ArrayToHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

/** A short name for a value. */
export async function keyOf(value: unknown): Promise<string> {
  return (await sha256(utf8(canonical(value)))).slice(0, 16);
}
