import { z } from "zod";
import { RecordError } from "./errors.ts";
import { isObject } from "./json.ts";
import { cut, oneLine } from "./text.ts";

/** How large a value may be. A number is the length of a text. */
export type Bound = number | List | Dictionary | Fields | FreeForm;

interface List {
  kind: "list";
  most: number;
  /** Over all the lists that have this bound. */
  inAll: number;
  item: Bound;
}

interface Dictionary {
  kind: "dictionary";
  most: number;
  inAll: number;
  key: number;
  item: Bound;
}

interface Fields {
  kind: "fields";
  fields: Map<string, Bound>;
}

/** Any JSON, by the number of its values and the length of its texts and keys. */
export interface FreeForm {
  kind: "free";
  values: number;
  text: number;
}

/** For what holds no text: a number, a boolean or null. */
export const SCALAR = 0;

export function list(most: number, item: Bound, inAll = Number.POSITIVE_INFINITY): List {
  return { kind: "list", most, inAll, item };
}

export function dictionary(most: number, key: number, item: Bound, inAll = Number.POSITIVE_INFINITY): Dictionary {
  return { kind: "dictionary", most, inAll, key, item };
}

export function fields(bounds: Record<string, Bound>): Fields {
  return { kind: "fields", fields: new Map(Object.entries(bounds)) };
}

export function freeForm(limits: Omit<FreeForm, "kind">): FreeForm {
  return { kind: "free", ...limits };
}

const MAX_SHOWN_KEY = 64;

export function tooLarge(path: (string | number)[], what: string, limit: number): RecordError {
  const shown = path.map((key) => (typeof key === "string" ? oneLine(cut(key, MAX_SHOWN_KEY)) : key));
  return new RecordError(
    "too_large",
    `the record is too large: ${z.core.toDotPath(shown)} has more than ${limit} ${what}`,
  );
}

/**
 * Throws where `document` passes its bound, and measures each list before it reads an item. What the bound does not
 * describe, an unknown field or a value of the wrong type, counts against `unknown`, all together.
 */
export function checkBounds(document: unknown, root: Bound, unknown: FreeForm): void {
  const path: (string | number)[] = [];
  const totals = new Map<Bound, number>();
  const unknownLeft = { values: unknown.values, what: "values in unknown fields, with the others" };

  const limit = (size: number, most: number, what: string): void => {
    if (size > most) throw tooLarge(path, what, most);
  };

  const limitEntries = (size: number, bound: List | Dictionary): void => {
    limit(size, bound.most, "entries");
    const total = (totals.get(bound) ?? 0) + size;
    totals.set(bound, total);
    limit(total, bound.inAll, "entries, with the others of its kind");
  };

  const visitFree = (value: unknown, bound: FreeForm, left: typeof unknownLeft): void => {
    if (--left.values < 0) throw tooLarge(path, left.what, bound.values);
    if (typeof value === "string") limit(value.length, bound.text, "characters");
    else if (Array.isArray(value)) for (const item of value) visitFree(item, bound, left);
    else if (isObject(value)) {
      for (const key of Object.keys(value)) {
        limit(key.length, bound.text, "characters in a key");
        visitFree(value[key], bound, left);
      }
    }
  };

  const visitAt = (key: string | number, value: unknown, bound: Bound | undefined): void => {
    path.push(key);
    visit(value, bound);
    path.pop();
  };

  const visitKeys = (object: Record<string, unknown>, bound: Dictionary | Fields): void => {
    const keys = Object.keys(object);
    const isDictionary = bound.kind === "dictionary";
    if (isDictionary) limitEntries(keys.length, bound);
    for (const key of keys) {
      limit(key.length, isDictionary ? bound.key : unknown.text, "characters in a key");
      visitAt(key, object[key], isDictionary ? bound.item : bound.fields.get(key));
    }
  };

  const visit = (value: unknown, bound: Bound | undefined): void => {
    const kinded = typeof bound === "object" ? bound : undefined;
    if (kinded?.kind === "free") visitFree(value, kinded, { values: kinded.values, what: "values" });
    else if (kinded?.kind === "list" && Array.isArray(value)) {
      limitEntries(value.length, kinded);
      for (let index = 0; index < value.length; index++) visitAt(index, value[index], kinded.item);
    } else if (kinded && kinded.kind !== "list" && isObject(value)) visitKeys(value, kinded);
    else if (typeof value === "string" && typeof bound === "number" && bound !== SCALAR)
      limit(value.length, bound, "characters");
    else if (bound === undefined || typeof value === "string" || (typeof value === "object" && value !== null))
      visitFree(value, unknown, unknownLeft);
  };

  visit(document, root);
}
