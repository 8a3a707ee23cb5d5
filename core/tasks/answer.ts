import { jsonBytes } from "../record/fit.ts";
import { MAX_ANSWER } from "../record/schema.ts";
import { cutStart, normalized } from "../record/text.ts";
import { objectsIn } from "./json-objects.ts";
import { withoutReasoning } from "./reasoning.ts";

/** An answer's fields as text. A number keeps the digits that it was written with. */
export type Answer = Record<string, string>;

/** An answer's fields, each with the words that stand for its value in the message. */
export interface AnswerForm {
  answer?: Record<string, string>;
  /** Fields that may be given in place of those. */
  instead?: Record<string, string>;
}

const MIN_ANSWER = 500;
/** How many of a reply's last objects are tried for one that is filled in. */
const MAX_OBJECTS = 8;
/** What a model that fills in both forms writes in the one that it does not mean, perhaps with a remark after it. */
const NO_VALUE =
  /^(none|nothing|null|nil|undefined|empty|n\/?a|not applicable|no|false)( is)?( missing| needed)?(\.?$|[.,;:] | [-–—(])|^[-–—.…]+$/i;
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

/** A field's value. Empty if it is the form's own placeholder, or says that this is not the form that is meant. */
function readValue(value: unknown, field: string, { answer, instead }: AnswerForm): string {
  // A value may be written between the form's angle brackets.
  const text = typeof value === "string" ? value.trim().replace(/^<(.*)>$/s, "$1") : "";
  const placeholders = [field, answer?.[field] ?? instead?.[field]];
  const isPlaceholder = placeholders.some((words) => words?.toLowerCase() === text.toLowerCase());
  return isPlaceholder || (instead && NO_VALUE.test(text)) ? "" : text;
}

/** Those that are asked for, and those that may stand in their place. */
export function listFields({ answer, instead }: AnswerForm): string[] {
  return Object.keys({ ...answer, ...instead });
}

interface Found {
  answer: Answer;
  /** At least one field has a value. */
  isFilled: boolean;
  end: number;
  /** It stands inside another object, or after a function's name, as the arguments of a tool call do. */
  isPart: boolean;
}

/**
 * The last JSON object in `text` that fills in one of the fields, or else the last that has one. An object inside such
 * an object is only a part of it.
 */
function findLast(text: string, form: AnswerForm): Found | undefined {
  const fields = listFields(form);
  const candidates: { start: number; end: number; isInside: boolean }[] = [];
  let outerEnd = 0;
  for (const { start, end, keys } of fields.length > 0 ? objectsIn(text) : []) {
    if (keys.length === 0 || start < (candidates.at(-1)?.end ?? 0)) continue;
    if (keys.some((key) => fields.includes(keyIn(key)))) candidates.push({ start, end, isInside: start < outerEnd });
    outerEnd = Math.max(outerEnd, end);
  }
  const found = candidates.slice(-MAX_OBJECTS).map(({ start, end, isInside }): Found => {
    const object = parseKeepingDigits(text.slice(start, end));
    const answer = Object.fromEntries(fields.map((field) => [field, readValue(object[field], field, form)]));
    const isPart = isInside || BEFORE_ARGUMENTS.test(text.slice(Math.max(0, start - 100), start));
    return { answer, isFilled: Object.values(answer).some(Boolean), end, isPart };
  });
  return found.findLast(({ isFilled }) => isFilled) ?? found.at(-1);
}

export interface ReadAnswer {
  answer: Answer;
  /** The fields that are absent, not filled in, or neither text nor a number. */
  missing: string[];
  /** The reply has an object with one of the fields, and not as a part of something else. */
  standsAlone: boolean;
}

/** The one reading of a reply, for reminders and checks alike. */
export function readAnswer(reply: string, form: AnswerForm): ReadAnswer {
  const fields = listFields(form);
  const found = findLast(withoutReasoning(reply), form);
  const answer = found?.answer ?? Object.fromEntries(fields.map((field) => [field, ""]));
  return {
    answer,
    missing: fields.filter((field) => !answer[field]),
    standsAlone: found !== undefined && !found.isPart,
  };
}

function shortenTo(reply: string, form: AnswerForm, limit: number): string {
  if (reply.length <= limit) return reply;
  const said = withoutReasoning(reply);
  const end = cutStart(said, limit);
  // Where the answer is followed by more words than fit, those go instead.
  return findLast(end, form)?.isFilled ? end : cutStart(said.slice(0, findLast(said, form)?.end), limit);
}

/** A reply that a record can hold, and that gives the same answer. It loses its reasoning first, then its start. */
export function shortenReply(reply: string, form: AnswerForm, maxBytes: number): string {
  let short = shortenTo(reply, form, MAX_ANSWER);
  for (let limit = MAX_ANSWER / 2; limit >= MIN_ANSWER && jsonBytes(short) > maxBytes; limit /= 2)
    short = shortenTo(reply, form, limit);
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
    return (
      short !== "/" &&
      long.endsWith(short) &&
      !/[,;|]| (or|and) |\.(safetensors|ckpt|pth?) /.test(long.slice(0, -short.length))
    );
  };
}
