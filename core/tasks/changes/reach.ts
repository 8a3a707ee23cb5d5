import type { Graph, GraphNode, Input } from "../../record/schema.ts";
import { isLink, nodeAt, numberOf, pastSwitches, resolve, SWITCH, sourceOf } from "../graph/graph.ts";
import { isSampler, scheduleOf } from "../graph/sampling.ts";
import { slotKey } from "./edits.ts";

// Which inputs leave a mark on what a graph saves. Where that is in doubt, an input is taken to leave none.

const SAVER = /^Save(Image|Video|WEBM|Animated)/;
/** These pass on nothing, or a size alone, or choose by a rule that is not known here. */
const OPAQUE = /^(ConditioningZeroOut|GetImageSize)$|switch/i;
/** A node with one of these at 0 adds nothing of its own. */
const STRENGTHS = ["strength", "strength_model", "blend_factor"];
const PASSED_AT_NO_STRENGTH = ["model", "positive", "negative", "conditioning", "image1"];

function branchInputs(graph: Graph, { inputs }: GraphNode): string[] {
  const isOn = resolve(graph, inputs.switch);
  if (isOn === undefined) return [];
  const [on, off] = [inputs.on_true, inputs.on_false].map((input) =>
    JSON.stringify(resolve(graph, input) ?? pastSwitches(graph, input)),
  );
  const chosen = isOn ? "on_true" : "on_false";
  return on && off && on !== off ? [chosen, "switch"] : [chosen];
}

/** The inputs of a node that its output `slot` does not depend on. */
function idleInputs(graph: Graph, node: GraphNode, slot: number): string[] {
  const { class_type, inputs } = node;
  const idle = class_type === "CreateVideo" ? ["audio"] : [];
  if (class_type === "ResizeImageMaskNode") idle.push("resize_type.match");
  if (class_type === "ImageBlend" && numberOf(graph, node, "blend_factor") === 1) idle.push("image1");
  const scale = Object.keys(inputs).find((name) => /^(video_)?cfg/.test(name));
  if (scale) {
    if (!(numberOf(graph, node, scale) > 1)) idle.push("negative");
  } else if ("positive" in inputs && "negative" in inputs) {
    // Nodes that take and give a pair keep it in order: positive, then negative.
    idle.push(...["positive", "negative"].filter((_name, place) => place !== slot));
  }
  if (isSampler(node) && scheduleOf(graph, node).denoise >= 1) {
    const isMade = /^Empty|Video/.test(sourceOf(graph, inputs.latent_image)?.class_type ?? "");
    if (!isMade) idle.push("latent_image");
  }
  return idle;
}

function activeInputs(graph: Graph, node: GraphNode, slot: number): string[] {
  if (node.class_type === SWITCH) return branchInputs(graph, node);
  if (OPAQUE.test(node.class_type)) return [];
  const idle = idleInputs(graph, node, slot);
  const isOff = STRENGTHS.some((name) => name in node.inputs && numberOf(graph, node, name) === 0);
  return Object.keys(node.inputs).filter(
    (name) => !idle.includes(name) && (!isOff || PASSED_AT_NO_STRENGTH.includes(name)),
  );
}

/** By their `slotKey`. */
export function findLiveSlots(graph: Graph): Set<string> {
  const live = new Set<string>();
  const visited = new Set<string>();
  const pending: Input[] = Object.entries(graph)
    .filter(([, { class_type }]) => SAVER.test(class_type))
    .map(([id]) => [id, 0]);
  for (const link of pending) {
    if (!isLink(link) || visited.has(link.join())) continue;
    visited.add(link.join());
    const [id, slot] = link;
    const node = nodeAt(graph, id);
    for (const input of node ? activeInputs(graph, node, slot) : []) {
      live.add(slotKey({ node: id, input }));
      pending.push(node?.inputs[input] ?? null);
    }
  }
  return live;
}
