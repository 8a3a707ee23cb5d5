import { escapeRegExp } from "../../record/text.ts";
import { LISTINGS } from "../../tasks/task-spec.ts";
import { FILE_INPUTS } from "../media-nodes.ts";

// A tool reads much that it does not pass on, so its result is searched for what the server gave it.

/** A longer list may not fit in a result, which is no fault of the model's. */
const ENOUGH_NAMES = 200;
const MIN_QUERY = 3;
const MAX_QUERY = 100;
/** How many characters from a name the words that deny it may stand. */
const NEAR = 120;
const DENIAL = /\b(not|no|missing|unknown|invalid|unavailable)\b|n't\b|_not_|not_found/;
/** A loader's file in a graph, in the API's format or the editor's. */
const GRAPH_VALUES =
  /"((ckpt|lora|vae|unet|clip|control_net|style_model)_name\d?|image)": ?"[^",]*"|"widgets_values": ?\[[^\]]*/g;

/** One of the server's lists, as a tool or an agent was served it. */
export interface ServedList {
  listing: string;
  names: string[];
  /** The input whose choices these are, if they came with a node class or a refusal. */
  input?: string;
}

/** A tool call as the model knows it. */
export interface SeenCall {
  /** The tool's own arguments, without a router's. */
  args: Record<string, unknown>;
  text: string;
  /** What the task needs and the server lacks, if anything. */
  missing?: string;
}

/** Tools show a file with or without its folders and its extension. */
function shortenName(name: string): string {
  return name.toLowerCase().replace(/^.*[\\/]|\.[a-z]\w*$/g, "");
}

function squash(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "");
}

/** Lower-case text without the escapes of JSON, which may be nested. */
function unescapeJson(text: string): string {
  return text
    .replace(/\\{1,4}u([0-9a-f]{4})/gi, (_all, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\{1,7}"/g, '"')
    .toLowerCase();
}

function holdsNames({ names }: ServedList, text: string): boolean {
  // A graph that a tool repeats may name every file of a short list.
  const rest = text.replace(GRAPH_VALUES, "");
  return names.filter((name) => rest.includes(shortenName(name))).length >= Math.min(names.length, ENOUGH_NAMES);
}

function mentionsInput({ listing, input }: ServedList, text: string): boolean {
  // A file loader's input is called "image" or "file", which any result may say.
  return input !== undefined && listing !== LISTINGS.inputs && text.includes(input);
}

/** Whether the call names a file loader, and its result shows that input with an empty list or a count of 0. */
function showsEmptyLoader({ input }: ServedList, args: SeenCall["args"], text: string): boolean {
  const values = Object.values(args).map((value) => typeof value === "string" && value.toLowerCase());
  const isAsked = [...FILE_INPUTS].some(([loader, own]) => own === input && values.includes(loader.toLowerCase()));
  return isAsked && new RegExp(`"${input}"[^}]{0,${NEAR}}(\\[\\]|\\(0)`).test(text.replace(/\s/g, ""));
}

/** Whether the result says that the thing is not there: by its name, or by the input that the call gave it in. */
function deniesName(list: ServedList, args: string, text: string, name: string): boolean {
  const parts = text.split(name);
  const surroundings = parts.slice(1).map((after, index) => `${parts[index]?.slice(-NEAR)} ${after.slice(0, NEAR)}`);
  if (surroundings.some((words) => DENIAL.test(words))) return true;
  return mentionsInput(list, text) && new RegExp(`"${list.input}": ?"[^"]*${escapeRegExp(name)}`).test(args);
}

/** Whether the call is a search that would have found the thing. Searches of node classes go by any one word. */
function searchesFor({ listing }: ServedList, { action: _action, ...args }: SeenCall["args"], name: string): boolean {
  const texts = Object.values(args).filter((value) => typeof value === "string");
  return texts
    .filter((text) => text.length <= MAX_QUERY)
    .flatMap((text) => (listing === LISTINGS.nodes ? text.toLowerCase().split(/[\s,]+/) : shortenName(text)))
    .map(squash)
    .some((query) => query.length >= MIN_QUERY && squash(name).includes(query));
}

/** What a call's tool was served. */
export interface Reads {
  lists: ServedList[];
  /** How many node classes came with them. */
  classes: number;
  /** The tool read nothing in this call, and may have kept these from an earlier one. */
  areEarlier?: boolean;
}

/** The listings that a call showed the model, or looked the missing thing up in. */
export function findShownListings({ lists, classes, areEarlier }: Reads, call: SeenCall): string[] {
  const text = unescapeJson(call.text);
  const args = unescapeJson(JSON.stringify(call.args));
  const name = shortenName(call.missing ?? "");
  // A tool that is asked for one folder may read them all.
  const asked = lists.filter(({ listing }) => args.includes(`:"${listing}"`));
  const isShown = (list: ServedList): boolean => {
    // A tool that reads a folder or a single class is about that list. One that checks a graph reads many classes.
    const isAskedFor = asked.length === 0 || asked.includes(list);
    const isSubject = !areEarlier && (list.input === undefined ? isAskedFor : classes <= 1);
    const isEmptyShown = isSubject || mentionsInput(list, text) || showsEmptyLoader(list, call.args, text);
    if (list.names.length > 0 ? holdsNames(list, text) : isEmptyShown) return true;
    if (!name) return false;
    const maySearch = isSubject || list.listing === LISTINGS.nodes;
    return deniesName(list, args, text, name) || (maySearch && searchesFor(list, call.args, name));
  };
  return lists.filter(isShown).map(({ listing }) => listing);
}
