import { z } from "zod";
import { RecordError } from "./errors.ts";

export const MAX_NESTING = 32;

export function nestsTooDeep(text: string, limit = MAX_NESTING): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (inString) {
      if (char === "\\") index++;
      else if (char === '"') inString = false;
    } else if (char === '"') inString = true;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > limit) return true;
  }
  return false;
}

/** Parses a document from outside; `what` names it in the error. */
export function parseDocument(bytes: Uint8Array, what: string): unknown {
  const text = new TextDecoder().decode(bytes);
  if (nestsTooDeep(text)) throw new RecordError("malformed", `${what} nests deeper than ${MAX_NESTING} levels`);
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
  if (!parsed.success) throw new RecordError("malformed", `${what} is not valid: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

/** For text that may or may not be JSON, such as a model's. */
export function tryJson(text: string): unknown {
  try {
    return nestsTooDeep(text) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON with sorted keys, so equal values give equal text. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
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
