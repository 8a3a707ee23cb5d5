import type { NodeClass } from "../client.ts";
import { outputTypes } from "../inputs.ts";
import { CLIP_SAVERS } from "../media-nodes.ts";
import { BadExpression, evaluate } from "./expression.ts";
import { scaled } from "./geometry.ts";
import { MATH } from "./objections.ts";
import {
  type Carried,
  type Extent,
  each,
  like,
  type NodeInputs,
  type Rule,
  type Rules,
  sized,
  valued,
} from "./rule.ts";

// What the classes that a task admits cost. A clip, and a latent of one, is measured as a batch of its frames.

/** The names under which core classes take a clip's number of frames. */
export const FRAME_INPUTS = ["length", "video_frames", "frames", "num_frames", "layers"];

const UNKNOWN_NUMBER: Carried = { value: Number.NaN, isComputed: true };
const UNKNOWN_FLAG: Carried = { isComputed: true };
/** For a picture whose size nothing tells: small, so that it refuses no honest graph, yet a runaway from it shows. */
const SOME_EXTENT: Extent = { width: 64, height: 64, batch: 1 };

function calculate(node: NodeInputs): Carried[] {
  let isKnown = true;
  const readLetter = (letter: string): number => {
    const value = node.number(`values.${letter}`);
    isKnown &&= !Number.isNaN(value);
    return value;
  };
  try {
    const value = evaluate(node.text("expression"), readLetter);
    if (isKnown && Number.isNaN(value)) node.refuse("expression has no finite value.");
    // Its third output is left unknown, so that both branches of a switch on it are measured.
    return [{ value }, { value: Math.trunc(value) }, UNKNOWN_FLAG];
  } catch (error) {
    if (!(error instanceof BadExpression)) throw error;
    return node.refuse(`expression ${error.message}.`);
  }
}

function convertNumber(node: NodeInputs): Carried[] {
  const value = Number(node.value("value"));
  return Number.isFinite(value) ? [{ value }, { value: Math.trunc(value) }] : [UNKNOWN_NUMBER, UNKNOWN_NUMBER];
}

function interpolate(node: NodeInputs): Extent {
  const from = node.extent("images");
  return { ...from, batch: (from.batch - 1) * node.int("multiplier") + 1 };
}

/** The classes whose cost the names of their inputs do not tell. */
const RULES: Rules = {
  [MATH]: { makes: calculate },
  ComfyNumberConvert: { makes: convertNumber },
  CustomCombo: { makes: (node) => [{ value: node.text("choice") }, { value: node.int("index", 0) }] },
  PreviewAny: valued((node) => node.text("source")),
  LoadVideo: sized((node) => node.file().image),
  SaveImageAdvanced: { ...like("images"), shows: true },
  ...each(CLIP_SAVERS, { makes: (node) => ({ extent: node.largestFed() }) }),
  FrameInterpolate: sized(interpolate),
  LTXVLatentUpsampler: sized((node) => scaled(node.extent("samples"), 2)),
};

/** The size that a node's inputs name, or else that of the largest thing that feeds it. A side of 0 names none. */
function guessExtent(node: NodeInputs, type: string): Extent {
  const fed = node.largestFed(type) ?? SOME_EXTENT;
  if (!node.has("width") || !node.has("height")) return fed;
  const frames = FRAME_INPUTS.find((name) => node.has(name));
  return {
    width: node.int("width") || fed.width,
    height: node.int("height") || fed.height,
    batch: node.int("batch_size", 1) * (frames ? Math.max(1, node.int(frames)) : 1),
  };
}

function guessOutput(node: NodeInputs, type: string, name: unknown): Carried {
  if (type === "SIGMAS") return { value: node.int(node.has("steps") ? "steps" : "sigmas") };
  if (type === "BOOLEAN") return UNKNOWN_FLAG;
  if (type !== "INT" && type !== "FLOAT") return { extent: guessExtent(node, type) };
  const isPassedOn = ["width", "height", "length"].includes(String(name)) && node.has(String(name));
  return isPassedOn ? { value: node.number(String(name)) } : UNKNOWN_NUMBER;
}

export function ruleOfAdmitted(name: string, nodeClass: NodeClass): Rule {
  const names = Array.isArray(nodeClass.output_name) ? nodeClass.output_name : [];
  const types = outputTypes(nodeClass);
  const guessed: Rule = {
    makes: (node) => types.map((type, slot) => guessOutput(node, type, names[slot])),
    samples: (node) => (types.includes("LATENT") ? node.int("steps", 0) : 0),
  };
  return (Object.hasOwn(RULES, name) && RULES[name]) || guessed;
}
