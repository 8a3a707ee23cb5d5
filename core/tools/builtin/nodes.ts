import { z } from "zod";
import { mayNameClass } from "../../comfy/classes.ts";
import { type Client, NodeClass } from "../../comfy/client.ts";
import { type InputSlot, MATCH_TYPE, matchedSlots, outputTypes, slotsOf } from "../../comfy/inputs.ts";
import { cut, squash } from "../../record/text.ts";
import { type Action, directAction, ToolFailure } from "./action.ts";

const MAX_CHOICES = 100;
const MAX_NAMES = 30;
const MAX_FOUND = 12;
const MAX_TOOLTIP = 140;
const MAX_DESCRIPTION = 400;
/** A bound past this is the limit of a number type, and tells nothing. */
const NO_BOUND = 2 ** 31 - 1;

const Classes = z.record(z.string(), NodeClass);
const Refusal = z.object({ message: z.string(), exists: z.boolean() });

/** A class, if it may run. */
export async function offeredClass(name: string, comfy: Client): Promise<NodeClass | undefined> {
  if (!mayNameClass(name)) return undefined;
  return Object.values(await comfy.get(`/object_info/${encodeURIComponent(name)}`, Classes))[0];
}

/** What the witness says of a class that it does not offer. */
export async function fetchRefusal(name: string, comfy: Client): Promise<z.infer<typeof Refusal> | undefined> {
  if (!mayNameClass(name)) return undefined;
  const response = await comfy.request(`/object_info/${encodeURIComponent(name)}/refusal`);
  return response.ok ? comfy.parse(response, Refusal) : undefined;
}

function toOneLine(value: unknown): string {
  return typeof value === "string" ? value.replace(/\s+/g, " ").trim() : "";
}

function describeRange({ min, max }: InputSlot["options"]): string {
  const [from, to] = [min, max].map((bound) =>
    typeof bound === "number" && Math.abs(bound) < NO_BOUND ? bound : undefined,
  );
  if (from === undefined) return to === undefined ? "" : `at most ${to}`;
  return to === undefined ? `at least ${from}` : `${from} to ${to}`;
}

/** The slots that are described together: those of an input that grows, or one name under several choices. */
type Group = [InputSlot, ...InputSlot[]];

function groupSlots(nodeClass: NodeClass): Group[] {
  const groups = new Map<string, Group>();
  for (const slot of slotsOf(nodeClass)) {
    const key = slot.growsFrom ?? slot.name;
    groups.set(key, [...(groups.get(key) ?? []), slot] as Group);
  }
  return [...groups.values()];
}

/** All that there is to say of an input beside its type or its choices. */
function listRemarks(group: Group): string[] {
  const [{ options, required, choices = [], onlyWith, growsFrom }, second] = group;
  const modes = new Set(group.map((slot) => JSON.stringify(slot.onlyWith?.choice)));
  // Under several choices an input has several tooltips, and one of them would mislead about the rest.
  const tooltip = modes.size > 1 ? "" : toOneLine(options.tooltip);
  return [
    required ? "" : "optional",
    "default" in options ? `default ${cut(JSON.stringify(options.default), MAX_TOOLTIP)}` : "",
    describeRange(options),
    onlyWith ? `only when ${onlyWith.name} is ${[...modes].join(" or ")}` : "",
    growsFrom && second ? `give more as ${second.name} to ${group.at(-1)?.name}` : "",
    choices.length > MAX_CHOICES ? `the first ${MAX_CHOICES} of ${choices.length} choices` : "",
    cut(tooltip, MAX_TOOLTIP),
  ].filter(Boolean);
}

function describeOutputs(nodeClass: NodeClass): { type: string; name: string }[] {
  const names = Array.isArray(nodeClass.output_name) ? nodeClass.output_name : [];
  return outputTypes(nodeClass).map((type, index) => {
    if (type !== MATCH_TYPE) return { type, name: toOneLine(names[index]) };
    const matched = matchedSlots(nodeClass, index, slotsOf(nodeClass)).map(({ name }) => name);
    return { type: `the type of ${matched.join(" / ")}`, name: toOneLine(names[index]) };
  });
}

/** A choice is listed as its values, with any remarks under `notes`; every other input is one line. */
function describeClass(class_type: string, nodeClass: NodeClass): Record<string, unknown> {
  const inputs: Record<string, unknown> = {};
  const notes: Record<string, string> = {};
  for (const group of groupSlots(nodeClass)) {
    const [{ name, type, choices }] = group;
    const remarks = listRemarks(group);
    inputs[name] =
      choices?.slice(0, MAX_CHOICES) ??
      [type === "*" ? "any type" : type.replaceAll(",", " or "), ...remarks].join("; ");
    if (choices && remarks.length > 0) notes[name] = remarks.join("; ");
  }
  return {
    class_type,
    description: cut(toOneLine(nodeClass.description), MAX_DESCRIPTION) || undefined,
    inputs,
    notes: Object.keys(notes).length > 0 ? notes : undefined,
    outputs: describeOutputs(nodeClass).map(
      ({ type, name }, index) => `${index}: ${type}${name && name !== type ? ` (${name})` : ""}`,
    ),
  };
}

/** A class in full, or the names of the classes that contain the text. */
export async function nodeInfo(text: string, comfy: Client): Promise<Record<string, unknown>> {
  const found = await offeredClass(text, comfy);
  if (found) return describeClass(text, found);
  const names = Object.entries(await comfy.get("/object_info?search", Classes))
    .filter(([name, { display_name }]) =>
      [name, toOneLine(display_name)].some((own) => squash(own).includes(squash(text))),
    )
    .map(([name]) => name);
  const refusal = await fetchRefusal(text, comfy);
  const note = refusal?.exists ? refusal.message : undefined;
  if (names.length === 0)
    throw new ToolFailure(note ?? "No node class has that in its name. Try a shorter part of it.");
  const more = names.length > MAX_NAMES ? names.length - MAX_NAMES : undefined;
  return { classes: names.slice(0, MAX_NAMES), more, note };
}

function formatSignature(name: string, nodeClass: NodeClass): string {
  const inputs = groupSlots(nodeClass)
    .filter(([{ onlyWith }]) => !onlyWith)
    .map(([slot]) => {
      const type = slot.choices ? "choice" : slot.type.replaceAll(",", "|");
      return `${slot.name}${slot.required ? "" : "?"}: ${type}${slot.growsFrom ? ", ..." : ""}`;
    });
  const outputs = describeOutputs(nodeClass).map(({ type }) => type);
  return `${name}(${inputs.join(", ")}) -> ${outputs.join(", ") || "nothing"}`;
}

/** A class that has more of the words comes first, then one that has them in its name rather than its description. */
function relevance(words: string[], name: string, nodeClass: NodeClass): number {
  const aliases = Array.isArray(nodeClass.search_aliases) ? nodeClass.search_aliases : [];
  const fields: [texts: unknown[], weight: number][] = [
    [[name], 5],
    [[nodeClass.display_name], 4],
    [aliases, 3],
    [[nodeClass.category], 2],
    [[nodeClass.description], 1],
  ];
  const weightOf = (word: string): number =>
    fields.find(([texts]) => texts.some((text) => squash(toOneLine(text)).includes(word)))?.[1] ?? 0;
  const weights = words.map(weightOf).filter((weight) => weight > 0);
  return weights.reduce((sum, weight) => sum + 10 + weight, 0);
}

/** Enough of a word to find its other forms: "masks" finds "mask", and "resizing" finds "resize". */
function stemWord(word: string): string {
  return word.replace(/(?<=.{4})(ing|es|s)$/, "");
}

function byCategory(classes: [string, NodeClass][]): Record<string, string> {
  const names = new Map<string, string[]>();
  for (const [name, { category }] of classes) {
    const key = toOneLine(category) || "other";
    names.set(key, [...(names.get(key) ?? []), name]);
  }
  return Object.fromEntries([...names.keys()].sort().map((key) => [key, names.get(key)?.join(", ") ?? ""]));
}

/** Finds the node classes that may run, by words. With no query, lists them all by category. */
export const searchNodes: Action = directAction({ query: z.string().optional() }, async ({ query = "" }, { comfy }) => {
  const classes = Object.entries(await comfy.get("/object_info?search", Classes));
  const words = query
    .split(/[\s,]+/)
    .map(squash)
    .filter(Boolean)
    .slice(0, MAX_NAMES);
  if (words.length === 0) return { categories: byCategory(classes) };
  const isNamed = (name: string): number => Number(squash(name) === words.join(""));
  const found = classes
    .map(([name, nodeClass]) => ({ name, nodeClass, score: relevance(words.map(stemWord), name, nodeClass) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => isNamed(b.name) - isNamed(a.name) || b.score - a.score || a.name.length - b.name.length);
  const refusal = await fetchRefusal(query.trim(), comfy);
  const advice = found.length === 0 ? "No class has those words. Try others, or no query to list all." : undefined;
  return {
    classes: found.slice(0, MAX_FOUND).map(({ name, nodeClass }) => formatSignature(name, nodeClass)),
    more: found.length > MAX_FOUND ? found.length - MAX_FOUND : undefined,
    note: refusal?.exists ? refusal.message : advice,
  };
});
