import { hash } from "node:crypto";
import { canonical } from "../../record/json.ts";
import type { GraphNode, Input, Job } from "../../record/schema.ts";
import { isLink, nodeAt, pastSwitches, sourceOf } from "../../tasks/graph/graph.ts";
import { CLIP_SAVERS, FILE_INPUTS } from "../media-nodes.ts";

/** An undeclared input is ignored when a node runs, but it is a part of the node's key in ComfyUI's cache. */
export const UNCACHED = "uncached";
export const UNCOUNTED_INPUTS = [UNCACHED, "filename_prefix"];
const PRIMITIVE = /^Primitive(Int|Float|Boolean|String|StringMultiline)$/;
const TAKE_A_VIDEO = ["SaveVideo", "GetVideoComponents"];
const PASS_PARTS_ON = ["CreateVideo", "GetVideoComponents", ...CLIP_SAVERS];
const DIGEST_LENGTH = 32;

function digest(value: unknown): string {
  return hash("sha256", canonical(value)).slice(0, DIGEST_LENGTH);
}

type Ran = Pick<Job, "graph" | "loaded">;

/**
 * Gives a digest of all that goes into an input: classes, values, and the pixels of what is loaded. Node ids, order,
 * unused nodes, file prefixes, and the primitives and switches on a value's way do not count. The graph must have no
 * cycle, as one that ran has not.
 */
function createDigester({ graph, loaded }: Ran): {
  describeInput(input: Input | undefined): unknown;
  digestNode(id: string): string;
} {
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
    const fileInput = FILE_INPUTS.get(node.class_type) ?? "image";
    const inputs = Object.entries(node.inputs)
      .filter(([name]) => !UNCOUNTED_INPUTS.includes(name))
      .map(([name, input]) => [name, pixels && name === fileInput ? { pixels } : describeInput(input)]);
    const result = digest([node.class_type, Object.fromEntries(inputs)]);
    known.set(id, result);
    return result;
  }

  return { describeInput, digestNode };
}

/** Gives a digest of all that goes into picture number `index` of a saver. */
export function digestComputations(job: Ran): (saver: string, index: number) => string {
  const { digestNode } = createDigester(job);
  return (saver, index) => digest([digestNode(saver), index]);
}

/** Digests of what goes into the frames of a saver's clip, and into its sound. How it is encoded does not count. */
export function digestClip(job: Ran, saver: string): { frames: string; sound: string } {
  const { describeInput } = createDigester(job);

  /** Taking a video apart and putting it together again changes neither part. */
  function describePart(part: "images" | "audio", { class_type, inputs }: GraphNode): unknown {
    const input = TAKE_A_VIDEO.includes(class_type) ? inputs.video : inputs[part];
    const source = sourceOf(job.graph, input);
    return source && PASS_PARTS_ON.includes(source.class_type) ? describePart(part, source) : describeInput(input);
  }

  const node = nodeAt(job.graph, saver) as GraphNode;
  return { frames: digest(["frames", describePart("images", node)]), sound: digest(describePart("audio", node)) };
}
