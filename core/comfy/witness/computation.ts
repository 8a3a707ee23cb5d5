import { hash } from "node:crypto";
import { canonical } from "../../record/json.ts";
import type { Input, Job } from "../../record/schema.ts";
import { isLink, nodeAt, pastSwitches } from "../../tasks/graph/graph.ts";

/** An undeclared input is ignored when a node runs, but it is a part of the node's key in ComfyUI's cache. */
export const UNCACHED = "uncached";
const UNCOUNTED_INPUTS = [UNCACHED, "filename_prefix"];
const PRIMITIVE = /^Primitive(Int|Float|Boolean|String|StringMultiline)$/;
const DIGEST_LENGTH = 32;

function digest(value: unknown): string {
  return hash("sha256", canonical(value)).slice(0, DIGEST_LENGTH);
}

/**
 * Gives a digest of all that goes into picture number `index` of a saver: classes, values, and the pixels of what is
 * loaded. Node ids, order, unused nodes, file prefixes, and the primitives and switches on a value's way do not count.
 * The graph must have no cycle, as one that ran has not.
 */
export function digestComputations({
  graph,
  loaded,
}: Pick<Job, "graph" | "loaded">): (saver: string, index: number) => string {
  const known = new Map<string, string>();

  function describeInput(given: Input | undefined): unknown {
    const input = pastSwitches(graph, given);
    if (!isLink(input)) return { value: input };
    const source = nodeAt(graph, input[0]);
    if (source && PRIMITIVE.test(source.class_type)) return describeInput(source.inputs.value);
    return { node: digestNode(input[0]), slot: input[1] };
  }

  function digestNode(id: string): string {
    const node = nodeAt(graph, id);
    const earlier = known.get(id);
    if (earlier || !node) return earlier ?? "";
    const pixels = Object.hasOwn(loaded, id) ? loaded[id]?.pixels : undefined;
    const inputs = Object.entries(node.inputs)
      .filter(([name]) => !UNCOUNTED_INPUTS.includes(name))
      .map(([name, input]) => [name, pixels && name === "image" ? { pixels } : describeInput(input)]);
    const result = digest([node.class_type, Object.fromEntries(inputs)]);
    known.set(id, result);
    return result;
  }

  return (saver, index) => digest([digestNode(saver), index]);
}
