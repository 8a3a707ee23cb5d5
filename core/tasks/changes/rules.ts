import type { Graph, GraphNode } from "../../record/schema.ts";
import { numberOf, resolve, SWITCH, sourceOf, type Value } from "../graph/graph.ts";
import { isSampler } from "../graph/sampling.ts";
import { between, drawColour, type Random, tidy } from "../random.ts";

// The inputs that may be changed, and the values that are sure to run and to move the picture.

/** An input of a node that uses it, with the value that it gets. */
interface Use {
  graph: Graph;
  node: GraphNode;
  input: string;
  value: Value;
}

export interface Rule {
  /** What a note calls it. */
  label: string;
  inputs: string[];
  classes: RegExp;
  /** A number may be raised or lowered by an amount. A text and a switch have changes of their own. */
  type: "number" | "choice" | "colour" | "switch" | "text";
  /** Any value of one node suits another. */
  isFree?: boolean;
  /** What it may become. None where a change might not show. */
  options(use: Use, random: Random): Value[];
}

const SAMPLERS = /^(KSampler|KSamplerAdvanced)$/;
const SCHEDULES = /^(KSampler|BasicScheduler|Flux2Scheduler|LTXVScheduler)$/;
const LATENT_MAKERS = /^(Empty.*Latent.*|WanImageToVideo|Wan22ImageToVideoLatent)$/;
/** These need sizes that agree with something else. */
const SIZE_BOUND = /Stitch|Composite|Crop|Concat|Batch|Mask|Blend|Guide$/;
/** Choices that give the picture of another, or nearly. */
const ALIKE: Record<string, string> = {
  ddim: "euler",
  res_multistep: "dpmpp_2m",
  normal: "simple",
  sgm_uniform: "simple",
  ddim_uniform: "simple",
};
const LABELS: Record<string, string> = { sampler_name: "sampler", strength_model: "model strength" };
/** With fewer steps, samplers and schedules are much the same. */
const FEWEST_STEPS = 3;

function moved({ value }: Use, amounts: number[], least: number): number[] {
  if (typeof value !== "number") return [];
  return amounts.map((amount) => tidy(value + amount)).filter((next) => next >= least);
}

function otherChoices({ graph, value }: Use, choices: string[]): string[] {
  const hasFewSteps = Object.values(graph).some((node) => numberOf(graph, node, "steps") < FEWEST_STEPS);
  return hasFewSteps ? [] : choices.filter((choice) => choice !== ALIKE[String(value)]);
}

/** Whether every input of this name is the same link, or this one is alone, so that sizes which must agree still will. */
function isSoleSize({ graph, node, input }: Use): boolean {
  const agrees = (other: GraphNode): boolean =>
    other === node ||
    !(input in other.inputs) ||
    (sourceOf(graph, other.inputs[input]) ?? other) === sourceOf(graph, node.inputs[input]);
  return Object.values(graph).every((other) => agrees(other) && !SIZE_BOUND.test(other.class_type));
}

/** Steps of 64 keep whatever multiple a model needs. A picture of real size only shrinks, so it fits the memory. */
function otherSides(use: Use): number[] {
  if (!isSoleSize(use)) return [];
  return Number(use.value) < 256 ? moved(use, [64, 128], 0) : moved(use, [-64, -128, -192], 192);
}

/** No further in than a crop of the same size already goes in the same picture. */
function otherOffsets({ graph, node, input }: Use): number[] {
  const side = input === "x" ? "width" : "height";
  const picture = sourceOf(graph, node.inputs.image);
  const peers = Object.values(graph).filter(
    ({ class_type, inputs }) =>
      class_type === node.class_type && inputs[side] === node.inputs[side] && sourceOf(graph, inputs.image) === picture,
  );
  const furthest = Math.min(16_384, Math.max(...peers.map((peer) => numberOf(graph, peer, input) || 0)));
  return Array.from({ length: Math.floor(furthest / 8) + 1 }, (_, step) => 8 * step);
}

function createRule(type: Rule["type"], input: string, classes: RegExp, options: Rule["options"] = () => []): Rule {
  return { label: LABELS[input] ?? input, inputs: [input], classes, type, options };
}

/** Two colours on this grid are far apart in some channel. */
export const COLOUR_STEP = 17;
export const FLIPS = { mirror: "y-axis: horizontally", upend: "x-axis: vertically" };
export const TURNS = ["90 degrees", "180 degrees", "270 degrees"];

export const RULES: Rule[] = [
  {
    label: "seed",
    inputs: ["seed", "noise_seed"],
    classes: /^(KSampler|KSamplerAdvanced|SamplerCustom|RandomNoise)$/,
    type: "number",
    isFree: true,
    options({ graph, node }, random) {
      const addsNoise = resolve(graph, node.inputs.add_noise ?? true);
      return addsNoise === true || addsNoise === "enable" ? [between(random, 1_000, 999_999)] : [];
    },
  },
  createRule("number", "steps", SCHEDULES, (use) => moved(use, Number(use.value) < 12 ? [2, 3, 4] : [4, 5, 8], 1)),
  createRule("number", "cfg", /^(KSampler|KSamplerAdvanced|SamplerCustom|CFGGuider)$/, (use) => {
    const isGuided = Number(use.value) > 1 && String(use.node.inputs.positive) !== String(use.node.inputs.negative);
    return isGuided ? moved(use, [-2, -1.5, 1.5, 2], 2) : [];
  }),
  // ComfyUI runs the end of a schedule of steps / denoise steps, rounded down, so a small change can be none.
  createRule("number", "denoise", SCHEDULES, (use) => {
    const [denoise, steps] = [Number(use.value), numberOf(use.graph, use.node, "steps")];
    const lower = denoise < 1 ? moved(use, [-0.1, -0.15, -0.2], 0.1) : [];
    return lower.filter((next) => steps / next - steps / denoise > 1);
  }),
  createRule("choice", "sampler_name", /^KSampler(Advanced|Select)?$/, (use) =>
    otherChoices(use, ["euler", "dpmpp_2m", "heun", "euler_ancestral"]),
  ),
  createRule("choice", "scheduler", /^(KSampler|KSamplerAdvanced|BasicScheduler)$/, (use) =>
    otherChoices(use, ["simple", "beta"]),
  ),
  createRule("number", "guidance", /^FluxGuidance$/, (use) => moved(use, [-1.5, -1, 1, 1.5], 1)),
  // A shift works through the schedule, and a custom sampler may take that from elsewhere.
  createRule("number", "shift", /^ModelSampling(SD3|AuraFlow)$/, (use) => {
    const samplers = Object.values(use.graph).filter(isSampler);
    const shifts = Object.values(use.graph).filter((node) => node.class_type === use.node.class_type);
    const isPlain = samplers.every((node) => SAMPLERS.test(node.class_type)) && shifts.length <= samplers.length;
    return isPlain ? moved({ ...use, value: Math.round(Number(use.value)) }, [-2, 2, 3], 1) : [];
  }),
  createRule("number", "strength_model", /^LoraLoader(ModelOnly)?$/, (use) => moved(use, [-0.4, -0.3, -0.2, 0.2], 0.1)),
  createRule("number", "strength", /^(ControlNet.*Apply.*|QwenImageDiffsynthControlnet)$/, (use) =>
    moved(use, [-0.4, -0.3, -0.2], 0.1),
  ),
  createRule("number", "width", LATENT_MAKERS, otherSides),
  createRule("number", "height", LATENT_MAKERS, otherSides),
  // Video models need a multiple of 4 or 8 frames, and one more.
  createRule("number", "length", LATENT_MAKERS, (use) => (isSoleSize(use) ? moved(use, [-8, -16, -24], 9) : [])),
  createRule("number", "x", /^ImageCrop$/, otherOffsets),
  createRule("number", "y", /^ImageCrop$/, otherOffsets),
  createRule("choice", "flip_method", /^ImageFlip$/, () => Object.values(FLIPS)),
  // A quarter turn changes the shape of any picture but a square.
  createRule("choice", "rotation", /^ImageRotate$/, ({ graph, node, value }) => {
    const { width, height } = sourceOf(graph, node.inputs.image)?.inputs ?? {};
    if (typeof width === "number" && width === height) return TURNS;
    const quarters = ["90 degrees", "270 degrees"];
    return quarters.includes(String(value)) ? quarters : ["180 degrees"];
  }),
  {
    ...createRule("colour", "color", /^EmptyImage$/, (_use, random) => [drawColour(random, COLOUR_STEP)]),
    isFree: true,
  },
  createRule("switch", "switch", new RegExp(`^${SWITCH}$`)),
  createRule("text", "text", /^CLIPTextEncode$/),
  createRule("text", "prompt", /^TextEncode.*Edit/),
];
