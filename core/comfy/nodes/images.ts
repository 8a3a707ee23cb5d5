import { isObject } from "../../record/json.ts";
import {
  type Box,
  batched,
  cropped,
  floorTo,
  paired,
  picked,
  repeated,
  resized,
  scaled,
  turned,
  withEdge,
  withMegapixels,
} from "./geometry.ts";
import { type Extent, each, like, type NodeInputs, type Rules, sized, UNKNOWN_EXTENT, valued } from "./rule.ts";

/** Morphology holds a copy of the picture for each cell of its kernel. */
const MAX_KERNEL_PIXELS = 2 ** 29;

/** The sizes that FluxKontextImageScale chooses from, upright. */
const KONTEXT_SIZES = [
  [672, 1568],
  [688, 1504],
  [720, 1456],
  [752, 1392],
  [800, 1328],
  [832, 1248],
  [880, 1184],
  [944, 1104],
  [1024, 1024],
] as const;

export function readBox(node: NodeInputs): Box {
  return { x: node.int("x"), y: node.int("y"), width: node.int("width"), height: node.int("height") };
}

export function blank(node: NodeInputs): Extent {
  return { width: node.int("width"), height: node.int("height"), batch: node.int("batch_size", 1) };
}

function resizeByType(node: NodeInputs): Extent {
  const from = node.extent("input");
  const int = (name: string): number => node.int(`resize_type.${name}`);
  switch (node.value("resize_type")) {
    case "scale dimensions":
      return resized(from, int("width"), int("height"));
    case "scale by multiplier":
      return scaled(from, node.float("resize_type.multiplier"));
    case "scale longer dimension":
      return withEdge(from, "longer", int("longer_size"));
    case "scale shorter dimension":
      return withEdge(from, "shorter", int("shorter_size"));
    case "scale width":
      return resized(from, int("width"), 0);
    case "scale height":
      return resized(from, 0, int("height"));
    case "scale total pixels":
      return withMegapixels(from, node.float("resize_type.megapixels"));
    case "match size":
      return { ...node.extent("resize_type.match"), batch: from.batch };
    case "scale to multiple": {
      const multiple = Math.max(1, int("multiple"));
      if (multiple > Math.min(from.width, from.height)) return from;
      return { ...from, width: floorTo(from.width, multiple), height: floorTo(from.height, multiple) };
    }
    default:
      // A later ComfyUI may have a mode that nothing here can measure.
      return node.has("resize_type")
        ? node.refuse('resize_type must be a mode such as "scale dimensions" or "scale by multiplier".')
        : UNKNOWN_EXTENT;
  }
}

function stitch(node: NodeInputs): Extent {
  const first = node.extent("image1");
  if (!node.has("image2")) return first;
  const second = node.extent("image2");
  const isRow = ["left", "right"].includes(node.text("direction"));
  const [along, across] = isRow ? (["width", "height"] as const) : (["height", "width"] as const);
  const gap = Math.ceil(node.int("spacing_width", 0) / 2) * 2;
  const isMatched = node.flag("match_image_size");
  const added = isMatched ? Math.floor((first[across] * second[along]) / second[across]) : second[along];
  return {
    ...paired(first, second),
    [along]: first[along] + gap + added,
    [across]: isMatched ? first[across] : Math.max(first[across], second[across]),
  };
}

function cropToRegion(node: NodeInputs): Extent {
  const from = node.extent("image");
  const region = node.value("crop_region");
  if (!isObject(region)) return from;
  const read = (name: string, absent: number): number => {
    const value = region[name] ?? absent;
    // The server checks nothing inside a box.
    if (typeof value === "number" && !(value < 0)) return value;
    return node.refuse(`crop_region's ${name} must be a number, 0 or more.`);
  };
  return cropped(from, { x: read("x", 0), y: read("y", 0), width: read("width", 512), height: read("height", 512) });
}

function kontextSize(node: NodeInputs): Extent {
  const from = node.extent("image");
  const sizes = KONTEXT_SIZES.flatMap(([short, long]) => [
    { width: short, height: long },
    { width: long, height: short },
  ]);
  const miss = (size: { width: number; height: number }): number =>
    Math.abs(size.width / size.height - from.width / from.height);
  return { ...from, ...sizes.reduce((best, size) => (miss(size) < miss(best) ? size : best)) };
}

/** The factor is in the weights, which the arena cannot read. By custom it is in the name too: "4x-Sharp", "net_x2". */
function upscaleFactor(node: NodeInputs): number {
  const named = [...node.text("model_name").matchAll(/(?<!\d)(16|[1-8])x(?!\d)|(?<!\d)x(16|[1-8])(?!\d)/gi)];
  return named.length > 0 ? Math.max(...named.map(([, before, after]) => Number(before ?? after))) : 4;
}

function morphology(node: NodeInputs): Extent {
  const from = node.extent("image");
  const most = Math.floor(Math.sqrt(MAX_KERNEL_PIXELS / (from.width * from.height * from.batch)));
  return node.int("kernel_size") > most ? node.refuse(`kernel_size may be at most ${most} at this size.`) : from;
}

export const IMAGE_RULES: Rules = {
  ...each(["LoadImage", "LoadImageOutput"], {
    makes: (node) => [{ extent: node.file().image }, { extent: node.file().mask }],
  }),
  LoadImageMask: sized((node) => (node.text("channel") === "alpha" ? node.file().mask : node.file().image)),
  ...each(["SaveImage", "PreviewImage"], { ...like("images"), shows: true }),
  MaskPreview: { ...like("mask"), shows: true },
  ...each(["EmptyImage", "SolidMask"], sized(blank)),
  GetImageSize: {
    makes(node) {
      const { width, height, batch } = node.extent("image");
      return [{ value: width }, { value: height }, { value: batch }];
    },
  },

  ImageScale: sized((node) => resized(node.extent("image"), node.int("width"), node.int("height"))),
  ImageScaleBy: sized((node) => scaled(node.extent("image"), node.float("scale_by"))),
  ImageScaleToTotalPixels: {
    ...sized((node) => withMegapixels(node.extent("image"), node.float("megapixels"), node.int("resolution_steps", 1))),
    ranges: { resolution_steps: [1, 256] },
  },
  ImageScaleToMaxDimension: sized((node) => withEdge(node.extent("image"), "longer", node.int("largest_size"))),
  ResizeImageMaskNode: sized(resizeByType),
  ResizeImagesByShorterEdge: sized((node) =>
    withEdge(node.extent("images"), "shorter", node.int("shorter_edge"), Math.floor),
  ),
  ResizeImagesByLongerEdge: sized((node) =>
    withEdge(node.extent("images"), "longer", node.int("longer_edge"), Math.floor),
  ),
  ResizeAndPadImage: sized((node) =>
    resized(node.extent("image"), node.int("target_width"), node.int("target_height")),
  ),
  FluxKontextImageScale: sized(kontextSize),
  UpscaleModelLoader: valued(upscaleFactor),
  ImageUpscaleWithModel: sized((node) => scaled(node.extent("image"), Number(node.value("upscale_model") ?? 4))),

  ImageCrop: sized((node) => cropped(node.extent("image"), readBox(node))),
  // It previews its result, though it is no output node.
  ImageCropV2: { ...sized(cropToRegion), shows: true },
  PrimitiveBoundingBox: valued(readBox),
  CenterCropImages: sized((node) =>
    cropped(node.extent("images"), { x: 0, y: 0, width: node.int("width"), height: node.int("height") }),
  ),
  CropMask: sized((node) => cropped(node.extent("mask"), readBox(node))),
  ImagePadForOutpaint: {
    makes(node) {
      const from = node.extent("image");
      const width = from.width + node.int("left") + node.int("right");
      const height = from.height + node.int("top") + node.int("bottom");
      return [{ extent: { width, height, batch: from.batch } }, { extent: { width, height, batch: 1 } }];
    },
  },
  ImageStitch: sized(stitch),
  ImageRotate: sized((node) => turned(node.extent("image"), node.text("rotation"))),

  ImageBatch: sized((node) => batched([node.extent("image1"), node.extent("image2")])),
  BatchImagesNode: sized((node) => batched(node.extents("images"))),
  BatchMasksNode: sized((node) => batched(node.extents("masks"))),
  RepeatImageBatch: sized((node) => repeated(node.extent("image"), node.int("amount"))),
  ImageFromBatch: sized((node) => picked(node.extent("image"), node.signed("batch_index"), node.int("length"))),

  ...each(["ImageFlip", "ImageInvert", "ImageAddNoise", "ImageQuantize", "ImageRGBToYUV", "Canny"], like("image")),
  ...each(["ImageToMask", "ImageColorToMask", "SplitImageWithAlpha"], like("image")),
  ...each(["AdjustBrightness", "AdjustContrast", "NormalizeImages"], like("images")),
  ImageYUVToRGB: like("Y"),
  ColorTransfer: like("image_target"),
  ImageBlur: { ...like("image"), ranges: { blur_radius: [0, 31] } },
  ImageSharpen: { ...like("image"), ranges: { sharpen_radius: [0, 31] } },
  Morphology: sized(morphology),

  ImageBlend: sized((node) => paired(node.extent("image1"), node.extent("image2"))),
  JoinImageWithAlpha: sized((node) => paired(node.extent("image"), node.extent("alpha"))),
  ...each(["ImageCompositeMasked", "MaskComposite"], like("destination")),
  PorterDuffImageComposite: sized((node) => {
    const batches = ["source", "source_alpha", "destination", "destination_alpha"].map(
      (name) => node.extent(name).batch,
    );
    return { ...node.extent("destination"), batch: Math.min(...batches) };
  }),
  ...each(["MaskToImage", "InvertMask", "FeatherMask", "ThresholdMask"], like("mask")),
  // One pass over the mask for each pixel of growth.
  GrowMask: { ...like("mask"), ranges: { expand: [-512, 512] } },
};
