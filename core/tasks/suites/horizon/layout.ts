import { isObject } from "../../../record/json.ts";
import type { Graph, GraphNode, Input } from "../../../record/schema.ts";
import { FLIPS, TURNS } from "../../changes/rules.ts";
import { numberOf, resolve, sourceOf } from "../../graph/graph.ts";
import type { Box } from "../workshop/hand.ts";

// Reads from a graph what lies where in the picture that it saves. A share rests on this, and no verdict does.

type Point = [x: number, y: number];

/** A part of a picture that comes from one render or colour. */
interface Patch extends Box {
  source: Record<string, unknown>;
  /** The point of its source at its top left corner, and the steps in its source for a step across and one down. */
  origin: Point;
  across: Point;
  down: Point;
  isInverted: boolean;
}

interface Layout {
  width: number;
  height: number;
  patches: Patch[];
}

/** Each tile's traits, such as its seed, by the place of its top left corner. */
export type Traits = Map<string, Record<string, unknown>>;

const NOTHING: Layout = { width: 0, height: 0, patches: [] };
/** A few stitches can double a picture again and again. */
const MAX_PATCHES = 256;

function fill(width: number, height: number, source: Patch["source"]): Layout {
  const patch: Patch = {
    x: 0,
    y: 0,
    width,
    height,
    source,
    origin: [0, 0],
    across: [1, 0],
    down: [0, 1],
    isInverted: false,
  };
  return { width, height, patches: [patch] };
}

function pointAt({ origin, across, down }: Patch, x: number, y: number): Point {
  return [origin[0] + x * across[0] + y * down[0], origin[1] + x * across[1] + y * down[1]];
}

function shift({ patches }: Layout, x: number, y: number): Patch[] {
  return patches.map((patch) => ({ ...patch, x: patch.x + x, y: patch.y + y }));
}

function mirror(layout: Layout): Layout {
  const patches = layout.patches.map((patch): Patch => {
    const x = layout.width - patch.x - patch.width;
    return { ...patch, x, origin: pointAt(patch, patch.width, 0), across: [-patch.across[0], -patch.across[1]] };
  });
  return { ...layout, patches };
}

function transpose(layout: Layout): Layout {
  const patches = layout.patches.map((patch) => {
    const { x, y, width, height, across, down } = patch;
    return { ...patch, x: y, y: x, width: height, height: width, across: down, down: across };
  });
  return { width: layout.height, height: layout.width, patches };
}

function turn(layout: Layout, quarters: number): Layout {
  return quarters > 0 ? turn(mirror(transpose(layout)), quarters - 1) : layout;
}

function crop(layout: Layout, box: Box): Layout {
  const patches = shift(layout, -box.x, -box.y).map((patch) => {
    const [x, y] = [Math.max(0, patch.x), Math.max(0, patch.y)];
    const width = Math.min(box.width, patch.x + patch.width) - x;
    const height = Math.min(box.height, patch.y + patch.height) - y;
    return { ...patch, x, y, width, height, origin: pointAt(patch, x - patch.x, y - patch.y) };
  });
  return {
    width: box.width,
    height: box.height,
    patches: patches.filter(({ width, height }) => width > 0 && height > 0),
  };
}

function stitch(one: Layout, other: Layout, direction: unknown): Layout {
  const [first, second] = direction === "left" || direction === "up" ? [other, one] : [one, other];
  const [x, y] = direction === "left" || direction === "right" ? [first.width, 0] : [0, first.height];
  return {
    width: Math.max(first.width, x + second.width),
    height: Math.max(first.height, y + second.height),
    patches: [...first.patches, ...shift(second, x, y)],
  };
}

function readRender(graph: Graph, sampler: GraphNode | undefined): Layout {
  const latent = sourceOf(graph, sampler?.inputs.latent_image);
  if (!sampler || !latent) return NOTHING;
  const { inputs } = sampler;
  const readThrough = (input: string, name: string): unknown =>
    resolve(graph, sourceOf(graph, inputs[input])?.inputs[name]);
  const [width, height] = [numberOf(graph, latent, "width"), numberOf(graph, latent, "height")];
  return fill(width, height, {
    checkpoint: readThrough("model", "ckpt_name"),
    prompt: readThrough("positive", "text"),
    negative: readThrough("negative", "text"),
    seed: resolve(graph, inputs.seed ?? inputs.noise_seed),
    steps: resolve(graph, inputs.steps),
    cfg: resolve(graph, inputs.cfg),
    sampler: resolve(graph, inputs.sampler_name),
    scheduler: resolve(graph, inputs.scheduler),
    denoise: resolve(graph, inputs.denoise ?? 1),
    latentWidth: width,
    latentHeight: height,
  });
}

function readNode(graph: Graph, node: GraphNode, read: (input: Input | undefined) => Layout): Layout {
  const { inputs } = node;
  const region = isObject(inputs.crop_region) ? inputs.crop_region : inputs;
  const number = (name: string): number => Number(resolve(graph, region[name] as Input));
  const image = read(inputs.image);
  switch (node.class_type) {
    case "VAEDecode":
      return readRender(graph, sourceOf(graph, inputs.samples));
    case "EmptyImage":
      return fill(number("width"), number("height"), { colour: number("color") });
    case "ImageCrop":
    case "ImageCropV2":
      return crop(image, { x: number("x"), y: number("y"), width: number("width"), height: number("height") });
    case "ImageFlip":
      return turn(mirror(image), resolve(graph, inputs.flip_method) === FLIPS.mirror ? 0 : 2);
    case "ImageRotate":
      return turn(image, TURNS.indexOf(String(resolve(graph, inputs.rotation))) + 1);
    case "ImageInvert":
      return { ...image, patches: image.patches.map((patch) => ({ ...patch, isInverted: !patch.isInverted })) };
    case "ImageStitch":
      return stitch(read(inputs.image1), read(inputs.image2), resolve(graph, inputs.direction));
    case "ImageCompositeMasked": {
      const under = read(inputs.destination);
      return { ...under, patches: [...under.patches, ...shift(read(inputs.source), number("x"), number("y"))] };
    }
    default:
      return { ...image, patches: [] };
  }
}

function listTraits(patch: Patch): Record<string, unknown> {
  const { source, width, height, origin, across, down, isInverted } = patch;
  if ("colour" in source)
    return { colour: isInverted ? 0xffffff - Number(source.colour) : source.colour, width, height };
  const far = pointAt(patch, width, height);
  const [x, y] = [Math.min(origin[0], far[0]), Math.min(origin[1], far[1])];
  return { ...source, width, height, x, y, turn: `${across} ${down}`, isInverted };
}

/** Of the picture that the node `saver` gets. What passes through a class that is not known here has none. */
export function readTraits(graph: Graph, saver: GraphNode | undefined): Traits {
  const known = new Map<GraphNode, Layout>();
  const read = (input: Input | undefined): Layout => {
    const node = sourceOf(graph, input);
    if (node && !known.has(node)) {
      known.set(node, NOTHING);
      const layout = readNode(graph, node, read);
      if (layout.patches.length <= MAX_PATCHES) known.set(node, layout);
    }
    return (node && known.get(node)) ?? NOTHING;
  };
  // Of two patches in one place, the later lies on top.
  return new Map(read(saver?.inputs.images).patches.map((patch) => [`${patch.x},${patch.y}`, listTraits(patch)]));
}
