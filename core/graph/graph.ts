import type { Graph, GraphNode, Input, Link } from "../record/schema.ts";

export function isLink(input: Input | undefined): input is Link {
  return Array.isArray(input);
}

export function nodeAt(graph: Graph, id: string): GraphNode | undefined {
  return Object.hasOwn(graph, id) ? graph[id] : undefined;
}

/** The node that a link comes from. */
export function sourceOf(graph: Graph, input: Input | undefined): GraphNode | undefined {
  return isLink(input) ? nodeAt(graph, input[0]) : undefined;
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
  for (const link of pending) {
    const node = sourceOf(graph, link);
    if (!node || !isLink(link) || visited.has(String(link))) continue;
    visited.add(String(link));
    nodes.add(node);
    pending.push(...next(node, link[1]));
  }
  return [...nodes];
}
type Follow = (node: GraphNode, slot: number) => (Input | undefined)[];

const MAX_VALUE_DEPTH = 8;
const MAX_VALUE_LENGTH = 20_000;

/** An input's value, through Primitive and simple string nodes. Undefined where only running the graph would tell. */
export function resolve(graph: Graph, input: Input | undefined, depth = 0): string | number | boolean | undefined {
  if (!isLink(input)) return typeof input === "object" ? undefined : input;
  const node = sourceOf(graph, input);
  if (!node || depth > MAX_VALUE_DEPTH) return undefined;
  const read = (name: string): ReturnType<typeof resolve> => resolve(graph, node.inputs[name], depth + 1);
  if (node.class_type.startsWith("Primitive")) return read("value");
  if (node.class_type === "StringTrim") return read("string");
  if (node.class_type !== "StringConcatenate") return undefined;
  const parts: ReturnType<typeof resolve>[] = [];
  for (const name of ["string_a", "delimiter", "string_b"]) {
    parts.push(read(name));
    if (parts.at(-1) === undefined) return undefined;
  }
  const text = parts.join("");
  return text.length > MAX_VALUE_LENGTH ? undefined : text;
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
        const input = node.inputs[name];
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
