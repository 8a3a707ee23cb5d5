import { batched, cropped, floorTo, paired, picked, repeated, resized, scaled, turned } from "./geometry.ts";
import { blank, readBox } from "./images.ts";
import { type Extent, each, like, type NodeInputs, type Rule, type Rules, sized } from "./rule.ts";

/** ComfyUI's latent nodes take 8 pixels for one cell, whatever the model's own scale. */
const CELL = 8;
const MIN_SIDE = 64;
const MIN_TILE_STRIDE = 16;

/** A latent that is measured as ComfyUI's nodes measure it, changed, and measured in real pixels again. */
function reshaped(from: Extent, change: (nominal: Extent) => Extent): Extent {
  const ratio = (from.cell ?? CELL) / CELL;
  return scaled(wholeCells(change(scaled(from, 1 / ratio))), ratio);
}

function wholeCells(from: Extent, cell = CELL): Extent {
  const side = (length: number): number => Math.max(cell, floorTo(length, cell));
  return { ...from, width: side(from.width), height: side(from.height) };
}

function empty(cell: number): Rule {
  return sized((node) => wholeCells({ ...blank(node), cell }, cell));
}

function encoded(node: NodeInputs): Extent {
  return wholeCells(node.extent("pixels"));
}

function decoded(node: NodeInputs): Extent {
  return { ...node.extent("samples"), cell: undefined };
}

function encodedInTiles(node: NodeInputs): Extent {
  const stride = node.int("tile_size") - node.int("overlap");
  if (stride < MIN_TILE_STRIDE) node.refuse(`tile_size must be at least ${MIN_TILE_STRIDE} more than overlap.`);
  return encoded(node);
}

function upscale(node: NodeInputs): Extent {
  const asked = (name: string): number => (node.int(name) === 0 ? 0 : Math.max(MIN_SIDE, node.int(name)));
  const [width, height] = [asked("width"), asked("height")];
  if (width === 0 && height === 0) return node.extent("samples");
  return reshaped(node.extent("samples"), (from) => {
    const to = resized(from, width, height);
    return { ...to, width: Math.max(MIN_SIDE, to.width), height: Math.max(MIN_SIDE, to.height) };
  });
}

function crop(node: NodeInputs): Extent {
  const box = readBox(node);
  const onCells = { ...box, x: floorTo(box.x, CELL), y: floorTo(box.y, CELL) };
  return reshaped(node.extent("samples"), (from) => cropped(from, onCells, MIN_SIDE));
}

function readAxis(node: NodeInputs): "width" | "height" | "batch" {
  const dim = node.text("dim");
  if (!dim.endsWith("t")) return dim.endsWith("x") ? "width" : "height";
  node.refuseUnlessUsed("dim", "dim must be x or y: t is for video.");
  return "batch";
}

function concat(node: NodeInputs): Extent {
  const [first, second, side] = [node.extent("samples1"), node.extent("samples2"), readAxis(node)];
  if (side === "batch") return batched([first, second]);
  const added = (second[side] / (second.cell ?? CELL)) * (first.cell ?? CELL);
  return { ...first, [side]: first[side] + added };
}

function cut(node: NodeInputs): Extent {
  const [from, side, index] = [node.extent("samples"), readAxis(node), node.signed("index")];
  // At most: how many frames a cell stands for is in the model.
  if (side === "batch") return from;
  const cell = from.cell ?? CELL;
  const left = index < 0 ? Math.min(from[side], -index * cell) : Math.max(cell, from[side] - index * cell);
  return { ...from, [side]: Math.min(left, node.int("amount") * cell) };
}

export const LATENT_RULES: Rules = {
  ...each(["EmptyLatentImage", "EmptySD3LatentImage"], empty(CELL)),
  EmptyFlux2LatentImage: empty(16),
  EmptyHunyuanImageLatent: empty(32),

  ...each(["VAEEncode", "InpaintModelConditioning", "InstructPixToPixConditioning"], sized(encoded)),
  VAEEncodeForInpaint: { ...sized(encoded), ranges: { grow_mask_by: [0, 64] } },
  VAEEncodeTiled: { ...sized(encodedInTiles), ranges: { tile_size: [64, 4096] } },
  VAEDecode: sized(decoded),
  VAEDecodeTiled: { ...sized(decoded), ranges: { tile_size: [64, 4096], overlap: [0, 4096] } },

  LatentUpscale: sized(upscale),
  LatentUpscaleBy: sized((node) =>
    reshaped(node.extent("samples"), (from) => scaled(from, node.float("scale_by"), CELL)),
  ),
  LatentCrop: sized(crop),
  LatentRotate: sized((node) => turned(node.extent("samples"), node.text("rotation"))),
  LatentConcat: sized(concat),
  LatentCut: sized(cut),

  LatentBatch: sized((node) => batched([node.extent("samples1"), node.extent("samples2")])),
  BatchLatentsNode: sized((node) => batched(node.extents("latents"))),
  RepeatLatentBatch: sized((node) => repeated(node.extent("samples"), node.int("amount"))),
  LatentFromBatch: sized((node) => picked(node.extent("samples"), node.signed("batch_index"), node.int("length"))),

  ...each(
    ["SetLatentNoiseMask", "LatentFlip", "LatentMultiply", "LatentBatchSeedBehavior", "LatentApplyOperation"],
    like("samples"),
  ),
  ...each(["LatentAdd", "LatentSubtract", "LatentInterpolate"], like("samples1")),
  LatentBlend: sized((node) => paired(node.extent("samples1"), node.extent("samples2"))),
  LatentComposite: { ...like("samples_to"), ranges: { feather: [0, 16_384] } },
  LatentCompositeMasked: like("destination"),
  LatentOperationTonemapReinhard: {},
  LatentOperationSharpen: { ranges: { sharpen_radius: [0, 31] } },
};
