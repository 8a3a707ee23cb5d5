import { memoized } from "../../record/memo.ts";
import type { Graph, GraphNode, Input } from "../../record/schema.ts";
import { linksOf, numberOf, pastSwitches, resolve, type Source, sourceOf, sourcesOf, trace } from "./graph.ts";
import { perGraph } from "./memory.ts";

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

export const scheduleOf = perGraph(
  (graph, sampler: GraphNode): Schedule =>
    "sigmas" in sampler.inputs ? sigmasSchedule(graph, sampler.inputs.sigmas, 0) : ownSchedule(graph, sampler),
);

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

/** Each node once, where it does not matter which of its outputs is meant. */
function nodesOf(sources: Source[]): Source[] {
  return [...new Set(sources.map(({ node }) => node))].map((node) => ({ node, slot: 0 }));
}

const pixelSources = perGraph((graph, node: GraphNode) => nodesOf(sourcesOf(graph, pixelInputs(graph, node))));

const lineageFrom = perGraph((graph, last: GraphNode): readonly GraphNode[] =>
  trace([{ node: last, slot: 0 }], ({ node }) => pixelSources(graph, node)),
);

/** The nodes whose pixels reach `input`, nearest first. */
export function lineage(graph: Graph, input: Input | undefined): readonly GraphNode[] {
  const last = sourceOf(graph, input);
  return last ? lineageFrom(graph, last) : [];
}

/** The parts that a node's output can play. */
type Part = "guider" | "positive" | "negative";

function conditioningInputs(graph: Graph, node: GraphNode, part: Part): (Input | undefined)[] {
  const { inputs } = node;
  if (node.class_type === "ConditioningZeroOut") return [];
  if (node.class_type === "ConditioningAverage") {
    const weight = numberOf(graph, node, "conditioning_to_strength");
    if (weight === 0 || weight === 1) return [weight === 1 ? inputs.conditioning_to : inputs.conditioning_from];
  }
  if (part === "guider") return [inputs.positive ?? inputs.conditioning ?? inputs.cond1];
  if ("positive" in inputs && "negative" in inputs) return [inputs[part]];
  return linksOf(graph, node, ["CONDITIONING"]);
}

function partOf({ node, slot }: Source): Part {
  if (node.outputs[slot] === "GUIDER") return "guider";
  // Nodes that take and give a pair keep it in order: positive, then negative.
  return slot === 0 ? "positive" : "negative";
}

/** Of a node's outputs that play one part, the first stands for all. */
function oneForEachPart(sources: Source[]): Source[] {
  const partsOf = memoized((_node: GraphNode) => new Set<Part>());
  return sources.filter((source) => {
    const parts = partsOf(source.node);
    const isNew = !parts.has(partOf(source));
    parts.add(partOf(source));
    return isNew;
  });
}

const conditioningSources = perGraph((graph, node: GraphNode) =>
  memoized((part: Part) => oneForEachPart(sourcesOf(graph, conditioningInputs(graph, node, part)))),
);

/** The texts of a node that takes a text encoder. */
const encodedTexts = perGraph((graph, node: GraphNode): string[] => {
  if (linksOf(graph, node, ["CLIP"]).length === 0) return [];
  const values = Object.values(node.inputs).map((input) => resolve(graph, input));
  return [...new Set(values.filter((value) => typeof value === "string"))];
});

/** The texts that steer a sampler towards something, node by node. */
export const positiveTexts = perGraph((graph, sampler: GraphNode): readonly string[][] => {
  const start = sourcesOf(graph, [sampler.inputs.guider ?? sampler.inputs.positive]);
  const nodes = trace(start, (source) => conditioningSources(graph, source.node)(partOf(source)));
  return nodes.map((node) => encodedTexts(graph, node));
});

const modelSources = perGraph((graph, node: GraphNode) => nodesOf(sourcesOf(graph, linksOf(graph, node, ["MODEL"]))));

/** The files that a sampler's model was loaded from. */
export const checkpointsOf = perGraph((graph, sampler: GraphNode): readonly string[] => {
  const start = sourcesOf(graph, [sampler.inputs.guider ?? sampler.inputs.model]);
  return trace(start, ({ node }) => modelSources(graph, node))
    .map((node) => resolve(graph, node.inputs.ckpt_name ?? node.inputs.unet_name))
    .filter((name) => typeof name === "string");
});
