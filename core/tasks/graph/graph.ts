import { memoized } from "../../record/memo.ts";
import type { Graph, GraphNode, Input, Link } from "../../record/schema.ts";
import { perGraph } from "./memory.ts";

export function isLink(input: Input | undefined): input is Link {
  return Array.isArray(input);
}

export function nodeAt(graph: Graph, id: string): GraphNode | undefined {
  return Object.hasOwn(graph, id) ? graph[id] : undefined;
}

export const SWITCH = "ComfySwitchNode";

/** The input that a switch passes on. Undefined for any other node, and where only running the graph would tell. */
function chosenBranch(graph: Graph, node: GraphNode | undefined): Input | undefined {
  const isOn = node?.class_type === SWITCH ? resolve(graph, node.inputs.switch) : undefined;
  return isOn === undefined ? undefined : node?.inputs[isOn ? "on_true" : "on_false"];
}

/** Where the switches from node `id` on lead. Undefined if it is no switch with a known branch. */
const endOfSwitches = perGraph((graph, id: string): Input | undefined => {
  const passed = new Set([id]);
  let current = chosenBranch(graph, nodeAt(graph, id)) ?? undefined;
  while (isLink(current) && !passed.has(current[0])) {
    passed.add(current[0]);
    current = chosenBranch(graph, nodeAt(graph, current[0])) ?? current;
  }
  return current;
});

/** What an input really gets: a switch is a piece of wire to its chosen branch. */
export function pastSwitches(graph: Graph, input: Input | undefined): Input | undefined {
  return (isLink(input) ? endOfSwitches(graph, input[0]) : undefined) ?? input;
}

/** The node that a link comes from, past any switches. */
export function sourceOf(graph: Graph, input: Input | undefined): GraphNode | undefined {
  const link = pastSwitches(graph, input);
  return isLink(link) ? nodeAt(graph, link[0]) : undefined;
}

/** A node's incoming links that carry one of `types`. */
export function linksOf(graph: Graph, node: GraphNode, types: string[]): Link[] {
  return Object.values(node.inputs)
    .filter(isLink)
    .filter(([id, slot]) => types.includes(nodeAt(graph, id)?.outputs[slot] ?? ""));
}

/** One of a node's outputs. */
export interface Source {
  node: GraphNode;
  slot: number;
}

/** Where inputs come from, past any switches. A plain value and a bad link come from nowhere. */
export function sourcesOf(graph: Graph, inputs: (Input | undefined)[]): Source[] {
  return inputs.flatMap((input) => {
    const link = pastSwitches(graph, input);
    const node = sourceOf(graph, link);
    return node && isLink(link) ? [{ node, slot: link[1] }] : [];
  });
}

/**
 * The nodes reached from `start` along the links that `next` picks, nearest first. Safe on cycles. A list that `next`
 * gives again, as for another slot of one node, is not read again.
 */
export function trace(start: Source[], next: (source: Source) => Source[]): GraphNode[] {
  const pending = new Set([start]);
  const visitedSlots = new Map<GraphNode, Set<number>>();
  for (const sources of pending) {
    for (const source of sources) {
      const slots = visitedSlots.get(source.node) ?? new Set();
      if (slots.has(source.slot)) continue;
      visitedSlots.set(source.node, slots.add(source.slot));
      pending.add(next(source));
    }
  }
  return [...visitedSlots.keys()];
}

/** Ends a cycle, and a value that doubles at every node. */
const MAX_VALUE_LINKS = 200;
const MAX_VALUE_LENGTH = 20_000;

export type Value = string | number | boolean;

/** The nodes that hand on one input, and its name. */
const CARRIERS = new Map([
  ["PrimitiveInt", "value"],
  ["PrimitiveFloat", "value"],
  ["PrimitiveString", "value"],
  ["PrimitiveStringMultiline", "value"],
  ["SeedNode", "seed"],
  ["StringTrim", "string"],
]);

function plainValue(input: Input | undefined): Value | undefined {
  return typeof input === "object" ? undefined : input;
}

const resultOf = perGraph((graph, id: string): Value | undefined => {
  let linksLeft = MAX_VALUE_LINKS;
  const read = (input: Input | undefined): Value | undefined => {
    if (!isLink(input)) return plainValue(input);
    const node = nodeAt(graph, input[0]);
    if (!node || linksLeft-- <= 0) return undefined;
    const { class_type, inputs } = node;
    const carried = CARRIERS.get(class_type);
    if (carried) return read(inputs[carried]);
    if (class_type === "PrimitiveBoolean") {
      const value = read(inputs.value);
      return value === undefined ? undefined : Boolean(value);
    }
    if (class_type === SWITCH) {
      const isOn = read(inputs.switch);
      return isOn === undefined ? undefined : read(isOn ? inputs.on_true : inputs.on_false);
    }
    if (class_type !== "StringConcatenate") return undefined;
    const parts = [inputs.string_a, inputs.delimiter, inputs.string_b].map(read);
    if (parts.includes(undefined)) return undefined;
    // Unlike a join, this copies no text until somebody reads it.
    const text = `${parts[0]}${parts[1]}${parts[2]}`;
    return text.length > MAX_VALUE_LENGTH ? undefined : text;
  };
  return read([id, 0]);
});

/**
 * An input's value, through primitives, switches and simple string nodes. Undefined where only running the graph would
 * tell.
 */
export function resolve(graph: Graph, input: Input | undefined): Value | undefined {
  return isLink(input) ? resultOf(graph, input[0]) : plainValue(input);
}

/** In a graph that a check walks. A few small nodes can compute texts that are far longer than the graph. */
export const MAX_COMPUTED_LENGTH = 100_000;

/** The length of the texts that a graph's nodes give, all together. */
export function computedLength(graph: Graph): number {
  const results = Object.keys(graph).map((id) => resultOf(graph, id));
  return results.reduce((sum: number, result) => sum + (typeof result === "string" ? result.length : 0), 0);
}

/** A long text is slow to read as a number. */
const numberIn = perGraph((_graph, text: string) => Number(text));

/** NaN where the input is absent or unknown, so that every comparison with it is false. */
export function numberOf(graph: Graph, node: GraphNode, name: string): number {
  const value = resolve(graph, node.inputs[name]);
  return typeof value === "string" ? numberIn(graph, value) : Number(value);
}

/**
 * Numbers nodes so that two get the same number exactly when they compute the same thing, whatever their ids and
 * whichever graph they are in. Inputs named in `ignored` do not count, and linked values count as their value.
 */
export function createIdentifier(ignored: string[] = []): (graph: Graph, node: GraphNode) => number {
  const numbers = new Map<string, number>();
  const known = new Map<GraphNode, number>();
  // Many inputs may link to one long text, so a node's description holds a number for it.
  let texts = 0;
  const markOf = memoized((_text: string) => ({ text: texts++ }));
  const identify = (graph: Graph, node: GraphNode): number => {
    const earlier = known.get(node);
    if (earlier !== undefined) return earlier;
    known.set(node, -1);
    const inputs = Object.keys(node.inputs)
      .filter((name) => !ignored.includes(name))
      .sort()
      .map((name) => {
        const input = pastSwitches(graph, node.inputs[name]);
        const source = sourceOf(graph, input);
        const value = resolve(graph, input);
        if (typeof value === "string") return [name, markOf(value)];
        return [name, value ?? (source && isLink(input) ? [identify(graph, source), input[1]] : null)];
      });
    const text = JSON.stringify([node.class_type, inputs]);
    const number = numbers.get(text) ?? numbers.size;
    numbers.set(text, number);
    known.set(node, number);
    return number;
  };
  return identify;
}
