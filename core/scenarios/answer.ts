import { jsonBytes } from "../record/fit.ts";
import { isObject, MAX_NESTING, tryJson } from "../record/json.ts";
import { MAX_ANSWER } from "../record/schema.ts";
import { cutStart } from "../record/text.ts";
import { withoutReasoning } from "./reasoning.ts";

/** An answer's fields as text. A number keeps the digits that it was written with. */
export type Answer = Record<string, string>;

const MIN_ANSWER = 500;
const OBJECT_START = /\{\s*"/g;
const BACKSLASH = /\\(["\\/bfnrt]|u[0-9a-fA-F]{4})?/g;
/** What stands before the arguments of a tool call that is written as text. */
const BEFORE_ARGUMENTS = /(\[ARGS\]|\w\(|<function[^>]*>|["']:)\s*$/;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** Where the brackets that open at `start` close. The limit on nesting keeps a scan of all starts linear. */
function endOfObject(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let index = start; index < text.length; index++) {
    const char = text[index];
    if (inString) {
      if (char === "\\") index++;
      else if (char === '"') inString = false;
    } else if (char === '"') inString = true;
    else if (char === "\\") return undefined;
    else if (char === "{" && ++depth > MAX_NESTING) return undefined;
    else if (char === "}" && --depth === 0) return index + 1;
  }
  return undefined;
}

/** Parses JSON with its numbers as text: 6.0 claims a digit that 6 does not. */
function parseKeepingDigits(written: string): unknown {
  // A Windows path is often copied with its single backslashes.
  const json = written.replace(BACKSLASH, (all, escaped) => (escaped ? all : "\\\\"));
  if (tryJson(json) === undefined) return undefined;
  return JSON.parse(json.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`)));
}

interface Found {
  object: Record<string, unknown>;
  end: number;
  /** It stands inside another object, or after a function's name, as the arguments of a tool call do. */
  isPart: boolean;
}

/** The last JSON object in `text` that has one of the fields. One inside such an object is only a part of it. */
function findLast(text: string, fields: string[]): Found | undefined {
  let found: Found | undefined;
  let outerEnd = 0;
  for (const { index: start } of text.matchAll(OBJECT_START)) {
    if (found && start < found.end) continue;
    const end = endOfObject(text, start);
    const object = end === undefined ? undefined : parseKeepingDigits(text.slice(start, end));
    if (end === undefined || !isObject(object)) continue;
    if (fields.some((field) => Object.hasOwn(object, field))) {
      const isPart = start < outerEnd || BEFORE_ARGUMENTS.test(text.slice(Math.max(0, start - 100), start));
      found = { object, end, isPart };
    }
    outerEnd = Math.max(outerEnd, end);
  }
  return found;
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
  const slashed = spelt
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\\/]+/g, "/");
  return `/${slashed}`.replace(/^\/\.?\//, "/");
}

/** Whether `given` names a file of ComfyUI's model `folder`, with or without its subfolders and its extension. */
export function namesFile(given: string, file: string, folder: string): boolean {
  const path = pathOf(`comfyui/models/${folder}/${file}`);
  const wanted = pathOf(given);
  return given !== "" && (path.endsWith(wanted) || path.replace(/\.\w+$/, "").endsWith(wanted));
}

const FILE_EXTENSION = /\.(safetensors|sft|ckpt|pth?|bin|gguf|onnx|png|jpe?g|webp)$/;

/** Whether two names are one model's, file's or node's, with or without its folders and its extension. */
export function isSameName(a: string, b: string): boolean {
  const [one = "", other = ""] = [a, b].map((name) => pathOf(name.replace(/^["'`]|["'`]$/g, "")));
  const [stem = "", otherStem = ""] = [one, other].map((path) => path.replace(FILE_EXTENSION, ""));
  const [short = "", long = ""] = [stem, otherStem].sort((x, y) => x.length - y.length);
  // What stands before the name must be its folders, and not the other names of a list.
  return short !== "/" && long.endsWith(short) && !/[,;|]| (or|and) /.test(long.slice(0, -short.length));
}
