import { z } from "zod";
import { isObject, objectOf } from "./json.ts";

// Zod's own lists and records read every entry before their length, and keep an issue for each bad one. These two stop
// at the first, so that an invalid document costs no more than a valid one.

function report(context: z.RefinementCtx, key: string | number, { issues }: z.ZodError): never {
  for (const issue of issues) context.addIssue({ ...issue, path: [key, ...issue.path] });
  return z.NEVER;
}

export function listOf<T>(item: z.ZodType<T>, { min = 0, max = Number.MAX_SAFE_INTEGER } = {}): z.ZodType<T[]> {
  const unread = z.array(z.unknown()).min(min).max(max);
  return unread.transform((items, context) => {
    // `items` is zod's copy.
    for (let index = 0; index < items.length; index++) {
      const parsed = item.safeParse(items[index]);
      if (!parsed.success) return report(context, index, parsed.error);
      items[index] = parsed.data;
    }
    return items as T[];
  });
}

export function dictionaryOf<T>(
  key: z.ZodType<string>,
  item: z.ZodType<T>,
  { max = Number.MAX_SAFE_INTEGER } = {},
): z.ZodType<Record<string, T>> {
  const unread = z.custom<Record<string, unknown>>(isObject, { error: "Invalid input: expected record" });
  return unread.transform((object, context) => {
    const names = Object.keys(object);
    if (names.length > max) {
      context.addIssue({ code: "too_big", origin: "map", maximum: max, inclusive: true });
      return z.NEVER;
    }
    const entries: [string, T][] = [];
    for (const name of names) {
      // Whoever copied this key by assignment would change the copy's prototype.
      if (name === "__proto__") continue;
      const named = key.safeParse(name);
      if (!named.success) return report(context, name, named.error);
      const parsed = item.safeParse(object[name]);
      if (!parsed.success) return report(context, name, parsed.error);
      entries.push([name, parsed.data]);
    }
    return objectOf(entries);
  });
}

function isJson(value: unknown): boolean {
  if (typeof value === "object") return value === null || Object.values(value).every(isJson);
  return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

/** Any JSON object, checked in place. `z.json()` would copy it, and try six types for each value. */
export const JsonObject = z.custom<Record<string, z.core.util.JSONType>>((value) => isObject(value) && isJson(value));
