import { jsonBytes } from "../../record/fit.ts";
import type { Graph, GraphNode } from "../../record/schema.ts";
import {
  computedLength,
  isLink,
  MAX_COMPUTED_LENGTH,
  nodeAt,
  resolve,
  SWITCH,
  sourceOf,
} from "../../tasks/graph/graph.ts";
import { isSampler, scheduleOf } from "../../tasks/graph/sampling.ts";
import { CLIP_SAVERS, PREVIEWERS, SAVERS } from "../media-nodes.ts";
import { FRAME_INPUTS } from "../nodes/admitted.ts";
import { VIEWERS } from "../nodes/objections.ts";
import { type Extent, type Size, UNKNOWN_EXTENT } from "../nodes/rule.ts";
import { mayRun } from "../nodes/table.ts";
import { countClasses, NO_TASK_NODES, type TaskNodes } from "../nodes/task-nodes.ts";
import { type Estimate, estimate } from "./estimate.ts";
import { Refused } from "./guard.ts";

export interface GraphLimits {
  /** Pixels along a side of any image, mask or latent. */
  side: number;
  batch: number;
  /** In a graph that handles clips, this takes the place of `batch` if it is larger. */
  frames: number;
  /** Sampling steps, over all of a graph's samplers. */
  steps: number;
  /** Output nodes. */
  outputs: number;
  nodes: number;
  /** Of the typed graph's JSON. */
  bytes: number;
}

export const GRAPH_LIMITS: GraphLimits = {
  side: 2048,
  batch: 4,
  frames: 0,
  steps: 100,
  outputs: 8,
  nodes: 64,
  bytes: 16_000,
};

/** In one batch or clip: 13 GB as ComfyUI holds it, and about 500 frames of 1080p. */
const MAX_CLIP_PIXELS = 2 ** 30;
const FILE_OUTPUTS = [...PREVIEWERS, ...SAVERS];
/** A chain of one admitted class may double a size at each node, unseen. So many nodes of it always fit. */
const FEW_NODES = 8;
/** Prompts combined, or models merged, into one. */
const MAX_PARTS = 128;
/** The mask that a loader gives for a picture with no alpha channel. */
const BLANK_MASK = { width: 64, height: 64 };
/** What the ladder's checks read from a graph, and so cannot leave to be computed while the job runs. */
const READ_BY_CHECKS = ["text", "text_g", "text_l", "clip_g", "clip_l", "t5xxl", "prompt", "steps", "denoise"];

function sourceIds(node: GraphNode | undefined): string[] {
  return Object.values(node?.inputs ?? {})
    .filter(isLink)
    .map(([id]) => id);
}

function isOutput(name: string): boolean {
  return FILE_OUTPUTS.includes(name) || VIEWERS.includes(name);
}

/** The nodes that the server may run for their own sake. Any class that the owner allows could be an output node. */
function rootIds(graph: Graph, taskNodes: TaskNodes): string[] {
  const mayBeOutput = (name: string): boolean => isOutput(name) || !mayRun(name, [], taskNodes);
  return Object.entries(graph).flatMap(([id, { class_type }]) => (mayBeOutput(class_type) ? [id] : []));
}

/** A class that the owner allows is taken for an output if nothing links from it. */
function outputIds(graph: Graph, taskNodes: TaskNodes): string[] {
  const linked = new Set(Object.values(graph).flatMap(sourceIds));
  return rootIds(graph, taskNodes).filter((id) => isOutput(graph[id]?.class_type ?? "") || !linked.has(id));
}

/** The nodes that feed an output, in the graph's order. Both branches of a switch do: the server validates both. */
export function runningIds(graph: Graph, taskNodes = NO_TASK_NODES): string[] {
  const reached = new Set(outputIds(graph, taskNodes));
  for (const id of reached) for (const source of sourceIds(nodeAt(graph, id))) reached.add(source);
  return Object.keys(graph).filter((id) => reached.has(id));
}

/** Refuses a graph in which an output depends on a cycle. */
export function checkCycles(graph: Graph): void {
  const states = new Map<string, "open" | "done">();
  const visit = (id: string): void => {
    if (states.get(id) === "open") throw new Refused(`Node ${id} depends on itself. Remove the cycle.`);
    if (states.has(id)) return;
    states.set(id, "open");
    for (const source of sourceIds(nodeAt(graph, id))) visit(source);
    states.set(id, "done");
  };
  for (const id of rootIds(graph, NO_TASK_NODES)) visit(id);
}

function checkReadable(graph: Graph, id: string): void {
  const node = nodeAt(graph, id);
  if (!node) return;
  for (const name of node.class_type === SWITCH ? ["switch"] : READ_BY_CHECKS) {
    const input = node.inputs[name];
    if (sourceOf(graph, input) && resolve(graph, input) === undefined) {
      throw new Refused(`Node ${id}: give ${name} as a plain value, or link it to a Primitive node.`);
    }
  }
  if (isSampler(node) && sourceOf(graph, node.inputs.sigmas) && Number.isNaN(scheduleOf(graph, node).steps)) {
    throw new Refused(`Node ${id}: take sigmas straight from a scheduler, or through SplitSigmas.`);
  }
}

/** A measure that is not known counts for nothing. */
function longerSide({ width, height }: Extent): number {
  return Math.max(width || 0, height || 0);
}

function handlesClips(graph: Graph, taskNodes: TaskNodes): boolean {
  return Object.values(graph).some(({ class_type, inputs }) => {
    const takesFrames = taskNodes.classes.has(class_type) && FRAME_INPUTS.some((name) => name in inputs);
    return takesFrames || CLIP_SAVERS.includes(class_type) || class_type === "LoadVideo";
  });
}

function checkCounts(graph: Graph, { classes, usage }: TaskNodes): void {
  for (const [name, count] of countClasses(graph)) {
    const most = Math.max(FEW_NODES, 2 ** Math.ceil(Math.log2(2 * (usage.counts.get(name) ?? 1))));
    if (classes.has(name) && count > most) throw new Refused(`A graph may have at most ${most} ${name} nodes.`);
  }
}

/** `limits.frames` is 0 unless the graph handles clips. */
function checkNode({ id, outputs }: Estimate, limits: GraphLimits): void {
  for (const { extent = UNKNOWN_EXTENT, parts = 1 } of outputs) {
    const side = longerSide(extent);
    if (side > limits.side) {
      throw new Refused(`Node ${id} makes an image of ${side} pixels a side. The limit is ${limits.side}.`);
    }
    if (limits.frames > 0) {
      const { width, height, batch } = extent;
      if (batch > limits.frames) throw new Refused(`Node ${id} makes ${batch} frames. The limit is ${limits.frames}.`);
      if (width * height * batch > MAX_CLIP_PIXELS)
        throw new Refused(
          `Node ${id} makes ${batch} frames of ${width}x${height}. The limit is ${MAX_CLIP_PIXELS} pixels in all.`,
        );
    } else if (extent.batch > limits.batch) {
      throw new Refused(`Node ${id} makes a batch of ${extent.batch}. The limit is ${limits.batch}.`);
    }
    if (parts > MAX_PARTS) throw new Refused(`Node ${id} joins ${parts} prompts or models. The limit is ${MAX_PARTS}.`);
  }
}

/** The size of the file that an image loader reads. An animated one loads as a batch of its frames. */
type SizeOf = (node: GraphNode) => (Size & { frames?: number }) | undefined;

function estimateWithin(
  graph: Graph,
  limits: GraphLimits,
  sizeOf: SizeOf,
  taskNodes: TaskNodes,
  maskOf: (image: Size) => Size,
): Estimate[] {
  const estimates: Estimate[] = [];
  estimate(graph, rootIds(graph, taskNodes), {
    taskNodes,
    fileOf(node) {
      const usualFrames = node.class_type === "LoadVideo" ? Number.NaN : 1;
      const { width, height, frames = usualFrames } = sizeOf(node) ?? { ...UNKNOWN_EXTENT, frames: usualFrames };
      return { image: { width, height, batch: frames }, mask: { ...maskOf({ width, height }), batch: frames } };
    },
    onNode(result) {
      checkNode(result, limits);
      estimates.push(result);
    },
  });
  return estimates;
}

interface LimitOptions {
  limits?: GraphLimits;
  readable?: boolean;
  taskNodes?: TaskNodes;
}

/**
 * Refuses a graph past the limits. Gives what it demands of each, and the number of pictures that it will save or
 * preview. `readable` also refuses a graph whose texts and schedules a check could not read from it.
 */
export function checkLimits(
  graph: Graph,
  sizeOf: SizeOf,
  { limits = GRAPH_LIMITS, readable = true, taskNodes = NO_TASK_NODES }: LimitOptions = {},
): GraphLimits & { images: number } {
  const nodes = Object.keys(graph).length;
  if (nodes > limits.nodes) throw new Refused(`A graph may have at most ${limits.nodes} nodes.`);
  const bytes = jsonBytes(graph);
  if (bytes > limits.bytes) throw new Refused(`A graph may take at most ${limits.bytes} bytes of JSON.`);
  const outputs = Object.values(graph).filter(({ class_type }) => FILE_OUTPUTS.includes(class_type)).length;
  if (outputs > limits.outputs) throw new Refused(`A graph may have at most ${limits.outputs} outputs.`);
  checkCounts(graph, taskNodes);
  checkCycles(graph);

  const hasClips = handlesClips(graph, taskNodes);
  const applied = { ...limits, frames: hasClips ? Math.max(limits.frames, limits.batch) : 0 };
  const estimates = estimateWithin(graph, applied, sizeOf, taskNodes, ({ width, height }) => ({
    width: Math.max(width, BLANK_MASK.width),
    height: Math.max(height, BLANK_MASK.height),
  }));
  // A blank mask is square, which a resize by one side can turn into far more than the picture's own shape would give.
  // Whether a file has alpha is not known here, so this case gets room: it stops a runaway, and no honest graph.
  estimateWithin(graph, { ...applied, side: 2 * limits.side }, sizeOf, taskNodes, () => BLANK_MASK);
  if (readable) for (const { id } of estimates) checkReadable(graph, id);
  if (readable && computedLength(graph) > MAX_COMPUTED_LENGTH)
    throw new Refused(`A graph's nodes may compute at most ${MAX_COMPUTED_LENGTH} characters of text in all.`);

  const steps = estimates.reduce((sum, node) => sum + (node.steps || 0), 0);
  if (steps > limits.steps) throw new Refused(`The graph samples ${steps} steps. The limit is ${limits.steps}.`);
  const extents = estimates.flatMap((node) => node.outputs.flatMap(({ extent }) => extent ?? []));
  const batch = Math.max(1, ...extents.map((extent) => extent.batch || 0));
  const clips = Object.values(graph).filter(({ class_type }) => CLIP_SAVERS.includes(class_type)).length;
  return {
    side: Math.max(0, ...extents.map(longerSide)),
    batch: hasClips ? 1 : batch,
    frames: hasClips ? batch : 0,
    steps,
    outputs,
    nodes,
    bytes,
    images: estimates.reduce((sum, { images }) => sum + (Number.isNaN(images) ? limits.batch : images), clips),
  };
}
