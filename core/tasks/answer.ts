import { jsonBytes } from "../record/fit.ts";
import { MAX_ANSWER } from "../record/schema.ts";
import { cutStart, normalized } from "../record/text.ts";
import { objectsIn, type WrittenObject } from "./json-objects.ts";
import { withoutReasoning } from "./reasoning.ts";

/** An answer's fields as text. A number keeps the digits that it was written with. */
export type Answer = Record<string, string>;

const MIN_ANSWER = 500;
const BACKSLASH = /\\(["\\/bfnrt]|u[0-9a-fA-F]{4})?/g;
/** What stands before the arguments of a tool call that is written as text. */
const BEFORE_ARGUMENTS = /(\[ARGS\]|\w\(|<function[^>]*>|["']:)\s*$/;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** A Windows path is often copied with its single backslashes. */
function mendBackslashes(written: string): string {
  return written.replace(BACKSLASH, (all, escaped) => (escaped ? all : "\\\\"));
}

/** Parses an object with its numbers as text: 6.0 claims a digit that 6 does not. */
function parseKeepingDigits(written: string): Record<string, unknown> {
  const quoted = (token: string): string => (token.startsWith('"') ? token : `"${token}"`);
  return JSON.parse(mendBackslashes(written).replace(STRING_OR_NUMBER, quoted));
}

function keyIn(written: string): string {
  return written.includes("\\") ? JSON.parse(mendBackslashes(written)) : written.slice(1, -1);
}

interface Found {
  object: Record<string, unknown>;
  end: number;
  /** It stands inside another object, or after a function's name, as the arguments of a tool call do. */
  isPart: boolean;
}

/** The last JSON object in `text` that has one of the fields. One inside such an object is only a part of it. */
function findLast(text: string, fields: string[]): Found | undefined {
  let last: WrittenObject | undefined;
  let isInside = false;
  let outerEnd = 0;
  for (const object of objectsIn(text)) {
    if (object.keys.length === 0 || (last && object.start < last.end)) continue;
    if (object.keys.some((key) => fields.includes(keyIn(key)))) {
      last = object;
      isInside = object.start < outerEnd;
    }
    outerEnd = Math.max(outerEnd, object.end);
  }
  if (!last) return undefined;
  const { start, end } = last;
  const isPart = isInside || BEFORE_ARGUMENTS.test(text.slice(Math.max(0, start - 100), start));
  return { object: parseKeepingDigits(text.slice(start, end)), end, isPart };
}

export interface ReadAnswer {
  answer: Answer;
  /** The fields that are absent, empty, or neither text nor a number. */
  missing: string[];
  /** The reply has an object with one of the fields, and not as a part of something else. */
  standsAlone: boolean;
}

export function readAnswer(reply: string, fields: string[]): ReadAnswer {
  const found = fields.length > 0 ? findLast(withoutReasoning(reply), fields) : undefined;
  const textOf = (field: string): string => {
    const value = found?.object[field];
    // A value may be written between the form's angle brackets.
    return typeof value === "string" ? value.trim().replace(/^<(.*)>$/s, "$1") : "";
  };
  return {
    answer: Object.fromEntries(fields.map((field) => [field, textOf(field)])),
    missing: fields.filter((field) => !textOf(field)),
    standsAlone: found !== undefined && !found.isPart,
  };
}

function shortenTo(reply: string, fields: string[], limit: number): string {
  if (reply.length <= limit) return reply;
  const said = withoutReasoning(reply);
  const end = cutStart(said, limit);
  // Where the answer is followed by more words than fit, those go instead.
  return findLast(end, fields) ? end : cutStart(said.slice(0, findLast(said, fields)?.end), limit);
}

/** A reply that a record can hold, and that gives the same answer. It loses its reasoning first, then its start. */
export function shortenReply(reply: string, fields: string[], maxBytes: number): string {
  let short = shortenTo(reply, fields, MAX_ANSWER);
  for (let limit = MAX_ANSWER / 2; limit >= MIN_ANSWER && jsonBytes(short) > maxBytes; limit /= 2)
    short = shortenTo(reply, fields, limit);
  return short;
}

/** A number as people write it: "12", "1,024", "7,3". NaN for anything else. */
export function numberIn(text: string): number {
  const plain = /^\d{1,3}(,\d{3})+$/.test(text) ? text.replaceAll(",", "") : text.replace(",", ".");
  return /^(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : Number.NaN;
}

function pathOf(name: string): string {
  // In JSON, the backslash of "sd\new.ckpt" makes a line break. No file's name has one.
  const spelt = name.replace(/\p{Cc}/gu, (char) => JSON.stringify(char).slice(1, -1));
  const slashed = normalized(spelt)
    .toLowerCase()
    .replace(/[\\/]+/g, "/");
  return `/${slashed}`.replace(/^\/\.?\//, "/");
}

/** Tells whether `given` names a file of ComfyUI's model `folder`, with or without its subfolders and its extension. */
export function fileNamedBy(given: string, folder: string): (file: string) => boolean {
  const wanted = pathOf(given);
  return (file) => {
    const path = pathOf(`comfyui/models/${folder}/${file}`);
    return given !== "" && (path.endsWith(wanted) || path.replace(/\.\w+$/, "").endsWith(wanted));
  };
}

export function namesFile(given: string, file: string, folder: string): boolean {
  return fileNamedBy(given, folder)(file);
}

const FILE_EXTENSION = /\.(safetensors|sft|ckpt|pth?|bin|gguf|onnx|png|jpe?g|webp)$/;

function stemOf(name: string): string {
  return pathOf(name.replace(/^["'`]|["'`]$/g, "")).replace(FILE_EXTENSION, "");
}

/** Tells whether a name is that of the same model, file or node, with or without its folders and its extension. */
export function sameNameAs(name: string): (other: string) => boolean {
  const stem = stemOf(name);
  return (other) => {
    const [short = "", long = ""] = [stem, stemOf(other)].sort((x, y) => x.length - y.length);
    // What stands before the name must be its folders, and not the other names of a list.
    return short !== "/" && long.endsWith(short) && !/[,;|]| (or|and) /.test(long.slice(0, -short.length));
  };
}
