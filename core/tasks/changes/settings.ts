import type { Graph } from "../../record/schema.ts";
import { isLink, nodeAt, resolve, SWITCH } from "../graph/graph.ts";
import { slotKey } from "./edits.ts";
import { listReaders, type Reader } from "./names.ts";
import { RULES, type Rule } from "./rules.ts";

/** A value that may be changed. `node` and `input` say where it is written, which may be a primitive. */
export interface Setting extends Reader {
  rule: Rule;
  /** An input that it reaches, and that the rule is about. */
  user: Reader;
  /** As in: the cfg of "Base pass". */
  phrase: string;
}

const RULES_BY_INPUT = new Map(RULES.flatMap((rule) => rule.inputs.map((input) => [input, rule])));

/** The input that a node hands on unchanged, if there is one. */
function carriedInput(graph: Graph, id: string): string | undefined {
  const { class_type = "", inputs = {} } = nodeAt(graph, id) ?? {};
  if (/^Primitive(Int|Float|Boolean|String|StringMultiline)$/.test(class_type)) return "value";
  if (class_type === "SeedNode") return "seed";
  if (class_type === "PreviewAny") return "source";
  const isOn = class_type === SWITCH ? resolve(graph, inputs.switch) : undefined;
  if (isOn === undefined) return undefined;
  return isOn ? "on_true" : "on_false";
}

/** Where the value that an input gets is written. Undefined where a node computes it. */
function findHolder(graph: Graph, user: Reader): Reader | undefined {
  const passed = new Set<string>();
  for (let place = user; !passed.has(place.node); ) {
    passed.add(place.node);
    const value = nodeAt(graph, place.node)?.inputs[place.input];
    if (!isLink(value)) return typeof value === "object" || value === undefined ? undefined : place;
    const input = carriedInput(graph, value[0]);
    if (!input) return undefined;
    place = { node: value[0], input };
  }
  return undefined;
}

/** The inputs that a written value reaches in the end. */
function listUsers(graph: Graph, readers: Map<string, Reader[]>, holder: Reader): Reader[] {
  const reached = new Set([holder]);
  const isCarried = ({ node, input }: Reader): boolean => carriedInput(graph, node) === input;
  for (const place of reached)
    if (isCarried(place)) for (const next of readers.get(place.node) ?? []) reached.add(next);
  return [...reached].filter((place) => !isCarried(place) && !place.input.startsWith("on_"));
}

/** Those that reach what the graph saves, that serve one purpose, and that a note can point to. */
export function listSettings(graph: Graph, live: Set<string>, names: Map<string, string>): Setting[] {
  const readers = listReaders(graph);
  const settings = new Map<string, Setting>();
  for (const [node, { class_type, inputs }] of Object.entries(graph)) {
    for (const input of Object.keys(inputs)) {
      const user = { node, input };
      const rule = RULES_BY_INPUT.get(input);
      const holder = rule?.classes.test(class_type) && live.has(slotKey(user)) && findHolder(graph, user);
      if (!rule || !holder) continue;
      const users = listUsers(graph, readers, holder);
      if (users.some((other) => !rule.inputs.includes(other.input))) continue;
      let phrase: string | undefined;
      if (holder === user) phrase = names.has(node) ? `the ${rule.label} of ${names.get(node)}` : undefined;
      else if (names.has(holder.node)) phrase = `the ${holder.input} of ${names.get(holder.node)}`;
      else if (users.length === 1 && names.has(node)) phrase = `the ${rule.label} that ${names.get(node)} gets`;
      if (phrase) settings.set(slotKey(holder), { ...holder, rule, user, phrase });
    }
  }
  return [...settings.values()];
}
