import { type Box, resized, round } from "../nodes/geometry.ts";
import { pictureOfFile } from "../picture-file.ts";
import { bitmapOf } from "../png.ts";
import {
  crop,
  flip,
  maskPadding,
  overlay,
  type Padding,
  pad,
  resizeToCover,
  SPACING_COLOURS,
  type Stitching,
  stitch,
  turnClockwise,
} from "./geometry.ts";
import { CROP, combo, float, int, MAX_BATCH, MAX_SIDE, METHODS, type SandboxNode, type Values } from "./node-class.ts";
import { blackFrame, type Frame, inventFrame, mapBatch, mapValues, readBitmap, solidFrame } from "./pixels.ts";
import { resize } from "./resize.ts";

const IMAGE = ["IMAGE"];
const SIDE = int(512, 1, MAX_SIDE);
const PLACE = int(0, 0, MAX_SIDE);
const METHOD = [[...METHODS, "lanczos"]];
const ROTATIONS = ["none", "90 degrees", "180 degrees", "270 degrees"];
const FLIPS = ["x-axis: vertically", "y-axis: horizontally"];
const WHOLE_BOX = { x: 0, y: 0, width: 512, height: 512 };

const invert = (frame: Frame): Frame => mapValues(frame, (value) => 1 - value);

/** A class that changes each frame of its `image` alone. */
function filter(inputs: SandboxNode["inputs"], change: (frame: Frame, values: Values) => Frame): SandboxNode {
  return {
    inputs: { image: IMAGE, ...inputs },
    outputs: IMAGE,
    run: (values) => [mapBatch(values.image, (frame: Frame) => change(frame, values))],
  };
}

/** Only a PNG is decoded. Another picture gets made-up pixels, which follow from its bytes. */
function loadImage(bytes: Uint8Array | undefined, name: string): [Frame[], Frame[]] {
  const picture = bytes && pictureOfFile(bytes);
  if (!picture) throw new Error(`cannot identify image file ${name}`);
  const bitmap = bitmapOf(bytes);
  const frame = bitmap ? readBitmap(bitmap) : inventFrame(picture.width, picture.height, picture.pixels);
  const isOpaque = !bitmap?.data.some((value, index) => value < 255 && index % 4 === 3);
  return [[frame], [bitmap && !isOpaque ? invert(readBitmap(bitmap, [3, 3, 3])) : blackFrame(64, 64)]];
}

/** A side given as 0 keeps the picture's proportions. */
function scaleTo(frame: Frame, values: Values): Frame {
  if (!values.width && !values.height) return frame;
  const { width, height } = resized(frame, values.width, values.height, (side) => Math.max(1, round(side)));
  return (values.crop === "center" ? resizeToCover : resize)(frame, width, height, values.upscale_method);
}

function joinBatches(batches: Frame[][]): Frame[] {
  const frames = batches.flat();
  const { width, height } = frames[0] as Frame;
  const fit = (frame: Frame): Frame =>
    frame.width === width && frame.height === height ? frame : resizeToCover(frame, width, height, "bilinear");
  return mapBatch(frames, fit);
}

/** The classes whose pixels are computed as ComfyUI computes them. */
export const IMAGE_NODES: Record<string, SandboxNode> = {
  LoadImage: {
    inputs: { image: [[], { image_upload: true }] },
    outputs: ["IMAGE", "MASK"],
    loads: "image",
    run: ({ image }, readFile) => loadImage(readFile(image), image),
  },
  SaveImage: {
    inputs: { images: IMAGE, filename_prefix: ["STRING", { default: "ComfyUI" }] },
    outputs: [],
    saves: "output",
  },
  PreviewImage: { inputs: { images: IMAGE }, outputs: [], saves: "temp" },
  EmptyImage: {
    inputs: { width: SIDE, height: SIDE, batch_size: int(1, 1, MAX_BATCH), color: int(0, 0, 0xffffff) },
    outputs: IMAGE,
    run({ width, height, batch_size, color }) {
      const channel = (shift: number): number => ((color >> shift) & 255) / 255;
      return [Array(batch_size).fill(solidFrame(width, height, [channel(16), channel(8), channel(0)]))];
    },
  },
  ImageScale: filter(
    { upscale_method: METHOD, width: int(512, 0, MAX_SIDE), height: int(512, 0, MAX_SIDE), crop: CROP },
    scaleTo,
  ),
  ImageScaleBy: filter({ upscale_method: METHOD, scale_by: float(1, 0.01, 8) }, (frame, { upscale_method, scale_by }) =>
    resize(frame, round(frame.width * scale_by), round(frame.height * scale_by), upscale_method),
  ),
  ImageInvert: { title: "Invert Image Colors", ...filter({}, invert) },
  ImageFlip: {
    title: "Flip Image",
    module: "nodes_images",
    ...filter({ flip_method: combo(FLIPS) }, (frame, { flip_method }) => flip(frame, flip_method === FLIPS[0])),
  },
  ImageRotate: {
    title: "Rotate Image",
    module: "nodes_images",
    ...filter({ rotation: combo(ROTATIONS) }, (frame, { rotation }) =>
      turnClockwise(frame, Math.max(0, ROTATIONS.indexOf(rotation))),
    ),
  },
  ImageCrop: {
    module: "nodes_images",
    ...filter({ width: SIDE, height: SIDE, x: PLACE, y: PLACE }, (frame, values) => crop(frame, values as Box)),
  },
  ImageCropV2: {
    title: "Crop Image",
    module: "nodes_images",
    ...filter({ crop_region: ["BOUNDING_BOX", { default: WHOLE_BOX }] }, (frame, { crop_region }) =>
      crop(frame, { ...WHOLE_BOX, ...crop_region }),
    ),
  },
  ImagePadForOutpaint: {
    title: "Pad Image for Outpainting",
    inputs: { image: IMAGE, left: PLACE, top: PLACE, right: PLACE, bottom: PLACE, feathering: int(40, 0, MAX_SIDE) },
    outputs: ["IMAGE", "MASK"],
    run: (values) => [
      mapBatch(values.image, (frame: Frame) => pad(frame, values as Padding, 0.5)),
      [maskPadding(values.image[0], values as Padding)],
    ],
  },
  ImageStitch: {
    title: "Stitch Images",
    module: "nodes_images",
    inputs: {
      image1: IMAGE,
      direction: combo(["right", "down", "left", "up"], "right"),
      match_image_size: ["BOOLEAN", { default: true }],
      spacing_width: int(0, 0, 1024),
      spacing_color: combo(Object.keys(SPACING_COLOURS), "white"),
    },
    optional: { image2: IMAGE },
    outputs: IMAGE,
    run(values) {
      const { image1, image2 } = values;
      if (!image2) return [image1];
      // The shorter batch repeats its last frame.
      const stitchAt = (_: Frame, index: number): Frame =>
        stitch(image1[index] ?? image1.at(-1), image2[index] ?? image2.at(-1), values as Stitching);
      return [mapBatch(image1.length < image2.length ? image2 : image1, stitchAt)];
    },
  },
  ImageCompositeMasked: {
    module: "nodes_mask",
    inputs: { destination: IMAGE, source: IMAGE, x: PLACE, y: PLACE, resize_source: ["BOOLEAN", { default: false }] },
    optional: { mask: ["MASK"] },
    outputs: IMAGE,
    run: ({ destination, source, x, y, resize_source, mask }) => [
      mapBatch(destination, (base: Frame, index) => {
        const given = source[index % source.length];
        const top = resize_source ? resize(given, base.width, base.height, "bilinear") : given;
        return overlay(base, top, x, y, mask?.[index % mask.length]);
      }),
    ],
  },
  ImageBatch: {
    inputs: { image1: IMAGE, image2: IMAGE },
    outputs: IMAGE,
    run: ({ image1, image2 }) => [joinBatches([image1, image2])],
  },
  RepeatImageBatch: {
    module: "nodes_images",
    inputs: { image: IMAGE, amount: int(1, 1, MAX_BATCH) },
    outputs: IMAGE,
    run: ({ image, amount }) => [joinBatches(Array(amount).fill(image))],
  },
  ImageFromBatch: {
    module: "nodes_images",
    inputs: { image: IMAGE, batch_index: int(0, -MAX_SIDE, MAX_SIDE), length: int(1, 1, MAX_BATCH) },
    outputs: IMAGE,
    run: ({ image, batch_index, length }) => [image.slice(Math.min(batch_index, image.length - 1)).slice(0, length)],
  },
  GetImageSize: {
    module: "nodes_images",
    inputs: { image: IMAGE },
    outputs: ["INT", "INT", "INT"],
    outputNames: ["width", "height", "batch_size"],
    run: ({ image }) => [image[0].width, image[0].height, image.length],
  },
};
