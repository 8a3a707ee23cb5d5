import type { Graph, GraphNode, Input, Link } from "../record/schema.ts";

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

/** What an input really gets: a switch is a piece of wire to its chosen branch. */
export function pastSwitches(graph: Graph, input: Input | undefined): Input | undefined {
  const passed = new Set<string>();
  let current = input;
  while (isLink(current) && !passed.has(current[0])) {
    passed.add(current[0]);
    current = chosenBranch(graph, nodeAt(graph, current[0])) ?? current;
  }
  return current;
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

/** The nodes reached from `start` along the links that `next` picks, nearest first. Safe on cycles and bad links. */
export function trace(graph: Graph, start: Input | undefined, next: Follow): GraphNode[] {
  const pending: (Input | undefined)[] = [start];
  const visited = new Set<string>();
  const nodes = new Set<GraphNode>();
  for (const input of pending) {
    const link = pastSwitches(graph, input);
    const node = sourceOf(graph, link);
    if (!node || !isLink(link) || visited.has(String(link))) continue;
    visited.add(String(link));
    nodes.add(node);
    pending.push(...next(node, link[1]));
  }
  return [...nodes];
}
type Follow = (node: GraphNode, slot: number) => (Input | undefined)[];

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

/**
 * An input's value, through primitives, switches and simple string nodes. Undefined where only running the graph would
 * tell.
 */
export function resolve(graph: Graph, start: Input | undefined): Value | undefined {
  let linksLeft = MAX_VALUE_LINKS;
  const read = (input: Input | undefined): Value | undefined => {
    if (!isLink(input)) return typeof input === "object" ? undefined : input;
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
    const text = parts.join("");
    return parts.includes(undefined) || text.length > MAX_VALUE_LENGTH ? undefined : text;
  };
  return read(start);
}

/** NaN where the input is absent or unknown, so that every comparison with it is false. */
export function numberOf(graph: Graph, node: GraphNode, name: string): number {
  return Number(resolve(graph, node.inputs[name]));
}

/**
 * Numbers nodes so that two get the same number exactly when they compute the same thing, whatever their ids and
 * whichever graph they are in. Inputs named in `ignored` do not count, and linked values count as their value.
 */
export function createIdentifier(ignored: string[] = []): (graph: Graph, node: GraphNode) => number {
  const numbers = new Map<string, number>();
  const known = new Map<GraphNode, number>();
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
        return [name, resolve(graph, input) ?? (source && isLink(input) ? [identify(graph, source), input[1]] : null)];
      });
    const text = JSON.stringify([node.class_type, inputs]);
    const number = numbers.get(text) ?? numbers.size;
    numbers.set(text, number);
    known.set(node, number);
    return number;
  };
  return identify;
}
