import type { Graph, GraphNode, Input } from "../record/schema.ts";
import { linksOf, numberOf, pastSwitches, resolve, sourceOf, trace } from "./graph.ts";

export const PIXEL_TYPES = ["IMAGE", "LATENT"];

export interface Schedule {
  /** The steps that really ran. */
  steps: number;
  /** The share of the noise schedule that it starts from: 1 keeps nothing of the starting image. */
  denoise: number;
}

export function isSampler(node: GraphNode): boolean {
  return "latent_image" in node.inputs && ("positive" in node.inputs || "guider" in node.inputs);
}

function window(whole: Schedule, start: number, end: number): Schedule {
  const steps = Math.max(0, Math.min(end, whole.steps) - start);
  return { steps, denoise: whole.denoise * Math.max(0, 1 - start / whole.steps) };
}

/** The schedule of a node with a `steps` input: a KSampler, or a scheduler. */
function ownSchedule(graph: Graph, node: GraphNode): Schedule {
  const number = (name: string, absent: number): number => (name in node.inputs ? numberOf(graph, node, name) : absent);
  const denoise = number("denoise", 1);
  const steps = denoise === 0 ? 0 : numberOf(graph, node, "steps");
  return steps
    ? window({ steps, denoise }, number("start_at_step", 0), number("end_at_step", steps))
    : { steps, denoise };
}

function sigmasSchedule(graph: Graph, given: Input | undefined, depth: number): Schedule {
  const input = pastSwitches(graph, given);
  const node = sourceOf(graph, input);
  if (!node || !Array.isArray(input) || depth > 8) return { steps: Number.NaN, denoise: Number.NaN };
  if (!("sigmas" in node.inputs)) return ownSchedule(graph, node);
  const whole = sigmasSchedule(graph, node.inputs.sigmas, depth + 1);
  if (!node.class_type.startsWith("SplitSigmas")) return { steps: Number.NaN, denoise: Number.NaN };
  const at =
    "step" in node.inputs
      ? numberOf(graph, node, "step")
      : whole.steps - Math.round(whole.steps * numberOf(graph, node, "denoise"));
  return input[1] === 0 ? window(whole, 0, at) : window(whole, at, whole.steps);
}

export function scheduleOf(graph: Graph, sampler: GraphNode): Schedule {
  return "sigmas" in sampler.inputs ? sigmasSchedule(graph, sampler.inputs.sigmas, 0) : ownSchedule(graph, sampler);
}

/** The pixel inputs of a node that leave a mark on its result. */
function pixelInputs(graph: Graph, node: GraphNode): (Input | undefined)[] {
  const { inputs } = node;
  const number = (name: string): number => numberOf(graph, node, name);
  if (isSampler(node)) {
    const { steps, denoise } = scheduleOf(graph, node);
    return steps > 0 && denoise >= 1 ? [] : [inputs.latent_image];
  }
  if (node.class_type === "ImageBlend") {
    if (number("blend_factor") === 0) return [inputs.image1];
    if (number("blend_factor") === 1 && resolve(graph, inputs.blend_mode) === "normal") return [inputs.image2];
  }
  if (node.class_type === "LatentBlend" || node.class_type === "LatentInterpolate") {
    const weight = number(node.class_type === "LatentBlend" ? "blend_factor" : "ratio");
    if (weight === 0 || weight === 1) return [weight === 1 ? inputs.samples1 : inputs.samples2];
  }
  if (node.class_type === "LatentMultiply" && number("multiplier") === 0) return [];
  // A picture that is matched lends its size alone.
  if (node.class_type === "ResizeImageMaskNode") return [inputs.input];
  return linksOf(graph, node, PIXEL_TYPES);
}

/** The nodes whose pixels reach `input`, nearest first. */
export function lineage(graph: Graph, input: Input | undefined): GraphNode[] {
  return trace(graph, input, (node) => pixelInputs(graph, node));
}

function conditioningInputs(graph: Graph, node: GraphNode, slot: number): (Input | undefined)[] {
  const { inputs } = node;
  if (node.class_type === "ConditioningZeroOut") return [];
  if (node.class_type === "ConditioningAverage") {
    const weight = numberOf(graph, node, "conditioning_to_strength");
    if (weight === 0 || weight === 1) return [weight === 1 ? inputs.conditioning_to : inputs.conditioning_from];
  }
  if (node.outputs[slot] === "GUIDER") return [inputs.positive ?? inputs.conditioning ?? inputs.cond1];
  // Nodes that take and give a pair keep it in order: positive, then negative.
  if ("positive" in inputs && "negative" in inputs) return [slot === 0 ? inputs.positive : inputs.negative];
  return linksOf(graph, node, ["CONDITIONING"]);
}

/** The texts that steer a sampler towards something. */
export function positiveTexts(graph: Graph, sampler: GraphNode): string[] {
  return trace(graph, sampler.inputs.guider ?? sampler.inputs.positive, (node, slot) =>
    conditioningInputs(graph, node, slot),
  )
    .filter((node) => linksOf(graph, node, ["CLIP"]).length > 0)
    .flatMap((node) => Object.values(node.inputs).map((input) => resolve(graph, input)))
    .filter((value) => typeof value === "string");
}

/** The files that a sampler's model was loaded from. */
export function checkpointsOf(graph: Graph, sampler: GraphNode): string[] {
  return trace(graph, sampler.inputs.guider ?? sampler.inputs.model, (node) => linksOf(graph, node, ["MODEL"]))
    .map((node) => resolve(graph, node.inputs.ckpt_name ?? node.inputs.unet_name))
    .filter((name) => typeof name === "string");
}
