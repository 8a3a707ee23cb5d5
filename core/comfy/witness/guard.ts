import { z } from "zod";
import { isLink, linksOf, nodeAt, numberOf, resolve, sourceOf, trace } from "../../graph/graph.ts";
import { isSampler, scheduleOf } from "../../graph/sampling.ts";
import { describeIssues } from "../../record/json.ts";
import { type Graph, type GraphNode, Input, MAX_GRAPH_NODES } from "../../record/schema.ts";
import { type ClassLookup, inputSpecs } from "../classes.ts";
import type { NodeClass } from "../client.ts";

export const GRAPH_LIMITS = { side: 2048, batch: 4, steps: 100, outputs: 8, bytes: 16_000 };

/** The witness's own refusal of a request. The message tells the model what to change. */
export class Refused extends Error {}

export const IMAGE_LOADERS = ["LoadImage", "LoadImageMask", "LoadImageOutput"];
export const IMAGE_OUTPUTS = ["SaveImage", "PreviewImage"];
const READS_OTHER_FILES = /^(Load(?!Image(Mask|Output)?$)|Webcam|Train|Record)/;
const NOT_STILL_IMAGES = ["AUDIO", "VIDEO", "MESH", "VOXEL"];

/** Why a class may not run here, if it may not. */
export function objectionTo(name: string, nodeClass: NodeClass): string | undefined {
  if (nodeClass.api_node) return "is a paid API node";
  if (!/^(nodes$|comfy_extras\.)/.test(nodeClass.python_module)) return "is a custom node";
  if (nodeClass.output_node && !IMAGE_OUTPUTS.includes(name))
    return "is an output other than SaveImage or PreviewImage";
  if (READS_OTHER_FILES.test(name)) return "reads the server's own files or devices";
  if (nodeClass.output.some((type) => NOT_STILL_IMAGES.includes(String(type)))) return "does not work on still images";
  return undefined;
}

const Submitted = z.record(
  z.string().max(64),
  z.object({ class_type: z.string().max(100), inputs: z.record(z.string(), z.unknown()) }),
);

/** The graph with its links' types, and without the inputs that the server would ignore. */
export async function typeGraph(value: unknown, classOf: ClassLookup): Promise<Graph> {
  const parsed = Submitted.safeParse(value);
  if (!parsed.success) {
    throw new Refused(
      `Send an API-format graph, {"ID": {"class_type": ..., "inputs": {...}}} (${describeIssues(parsed.error)}).`,
    );
  }
  const nodes = Object.entries(parsed.data);
  if (nodes.length > MAX_GRAPH_NODES) throw new Refused(`A graph may have at most ${MAX_GRAPH_NODES} nodes.`);
  const graph: Graph = {};
  for (const [id, { class_type, inputs }] of nodes) {
    const nodeClass = await classOf(class_type);
    const objection = nodeClass && objectionTo(class_type, nodeClass);
    if (objection) throw new Refused(`Node ${id}: ${class_type} ${objection}. Use ComfyUI's core image nodes.`);
    const declared = nodeClass ? inputSpecs(nodeClass) : {};
    const node: GraphNode = {
      class_type,
      inputs: {},
      outputs: nodeClass?.output.map((type) => (typeof type === "string" ? type : "COMBO")) ?? [],
    };
    for (const [name, given] of Object.entries(inputs)) {
      // A dotted name is one slot of an input that grows.
      if (!Object.hasOwn(declared, name.split(".")[0] ?? "")) continue;
      const input = Input.safeParse(given);
      if (!input.success) {
        throw new Refused(
          `Node ${id}: ${name} must be a plain value or a link such as ["4", 0], with the node id in quotes.`,
        );
      }
      node.inputs[name] = input.data;
    }
    graph[id] = node;
  }
  return graph;
}

interface Extent {
  side: number;
  batch: number;
}

const SIDES = ["width", "height", "target_width", "target_height", "largest_size", "resolution"];
const SCALES = ["scale_by", "scale_ratio"];
const BATCHES = ["batch_size", "length", "video_frames"];
/** What the limits and the checks have to read, and so cannot leave to be computed while the job runs. */
const MUST_BE_KNOWN = [...SIDES, ...SCALES, ...BATCHES, "megapixels", "amount", "steps", "denoise", "text"];

/** An upper estimate of the images or latents that a node makes. */
function extentOf(graph: Graph, node: GraphNode, sources: Extent[], loaded: number): Extent {
  const given = (names: string[]): number[] =>
    names.map((name) => numberOf(graph, node, name)).filter((value) => value > 0);
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  const product = (values: number[]): number => values.reduce((total, value) => total * value, 1);
  const sides = sources.map((source) => source.side);
  const batches = sources.map((source) => source.batch);
  const inherited = /Stitch|Concat/.test(node.class_type) ? sum(sides) : Math.max(loaded, ...sides);
  const set = [...given(SIDES), ...given(["megapixels"]).map((megapixels) => Math.sqrt(megapixels) * 1024)];
  const scale = product(given(SCALES)) * (node.class_type === "ImageUpscaleWithModel" ? 4 : 1);
  const padding = Math.max(sum(given(["left", "right"])), sum(given(["top", "bottom"])), ...given(["spacing_width"]));
  const carried = /^(Image|Latent)Batch$/.test(node.class_type) ? sum(batches) : Math.max(1, ...batches);
  return {
    side: (set.length > 0 ? Math.max(...set) : inherited * scale) + padding,
    batch: Math.max(carried * product(given(["amount"])), product(given(BATCHES))),
  };
}

/** Refuses a graph past the limits, and gives its largest extent. `sideOf` is the size of the image a loader reads. */
export function checkLimits(graph: Graph, sideOf: (node: GraphNode) => number): Extent {
  const outputs = Object.keys(graph).filter((id) => IMAGE_OUTPUTS.includes(graph[id]?.class_type ?? ""));
  if (outputs.length > GRAPH_LIMITS.outputs)
    throw new Refused(`A graph may have at most ${GRAPH_LIMITS.outputs} outputs.`);
  const running = new Set(outputs.flatMap((id) => trace(graph, [id, 0], (node) => Object.values(node.inputs))));
  const extents = new Map<string, Extent | "open">();
  let steps = 0;

  const visit = (id: string): Extent => {
    const node = nodeAt(graph, id);
    const known = extents.get(id);
    if (known === "open") throw new Refused(`Node ${id} depends on itself. Remove the cycle.`);
    if (known || !node) return known ?? { side: 0, batch: 1 };
    extents.set(id, "open");
    for (const [name, input] of Object.entries(node.inputs)) {
      if (isLink(input)) visit(input[0]);
      const value = resolve(graph, input);
      if (MUST_BE_KNOWN.includes(name) && sourceOf(graph, input) && value === undefined) {
        throw new Refused(`Node ${id}: give ${name} as a plain value, or link it to a Primitive node.`);
      }
      // Python reads "1_000" as a number; the limits could not.
      if (MUST_BE_KNOWN.includes(name) && name !== "text" && typeof value === "string" && Number.isNaN(Number(value))) {
        throw new Refused(`Node ${id}: ${name} must be a number.`);
      }
    }
    const sources = linksOf(graph, node, ["IMAGE", "LATENT", "MASK"]).map(([source]) => visit(source));
    const makesPixels = node.outputs.some((type) => ["IMAGE", "LATENT", "MASK"].includes(type));
    const extent = makesPixels ? extentOf(graph, node, sources, sideOf(node)) : { side: 0, batch: 1 };
    if (extent.side > GRAPH_LIMITS.side) {
      throw new Refused(
        `Node ${id} makes an image of ${Math.round(extent.side)} pixels a side. The limit is ${GRAPH_LIMITS.side}.`,
      );
    }
    if (extent.batch > GRAPH_LIMITS.batch) {
      throw new Refused(`Node ${id} makes a batch of ${extent.batch}. The limit is ${GRAPH_LIMITS.batch}.`);
    }
    if (isSampler(node)) {
      const schedule = scheduleOf(graph, node);
      if (Number.isNaN(schedule.steps) && sourceOf(graph, node.inputs.sigmas)) {
        throw new Refused(`Node ${id}: take sigmas straight from a scheduler, or through SplitSigmas.`);
      }
      steps += schedule.steps || 0;
    }
    extents.set(id, extent);
    return extent;
  };

  const all = Object.keys(graph).flatMap((id) => (running.has(graph[id] as GraphNode) ? [visit(id)] : []));
  if (steps > GRAPH_LIMITS.steps)
    throw new Refused(`The graph samples ${steps} steps. The limit is ${GRAPH_LIMITS.steps}.`);
  return { side: Math.max(0, ...all.map(({ side }) => side)), batch: Math.max(1, ...all.map(({ batch }) => batch)) };
}
