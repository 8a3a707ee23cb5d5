import { estimate } from "../../core/comfy/witness/estimate.ts";

/** A node whose inputs may be other nodes. `slot` is the output that its user takes. */
export const n = (class_type, inputs = {}) => ({ class_type, inputs, slot: 0 });
export const at = (node, slot) => ({ ...node, slot });

/** The API graph of nested nodes. The first root has the id "0". */
export function flatten(...roots) {
  const graph = {};
  const ids = new Map();
  const add = ({ class_type, inputs }) => {
    if (ids.has(inputs)) return ids.get(inputs);
    const id = String(ids.size);
    ids.set(inputs, id);
    const linked = Object.entries(inputs).map(([name, input]) => [
      name,
      input?.class_type ? [add(input), input.slot] : input,
    ]);
    graph[id] = { class_type, inputs: Object.fromEntries(linked) };
    return id;
  };
  roots.forEach(add);
  return graph;
}

export const preview = (images) => n("PreviewImage", { images });

/** A graph for the limits, with no server to give its links their types. */
export function untyped(...roots) {
  return Object.fromEntries(
    Object.entries(flatten(...roots)).map(([id, node]) => [id, { ...node, outputs: ["*", "*", "*"] }]),
  );
}

/** The width, height and batch that node "0" is estimated to show. */
export function estimated(graph) {
  const shown = { ...graph, 0: { ...graph[0], outputs: ["IMAGE"] } };
  const all = [];
  estimate(shown, ["0"], { onNode: (node) => all.push(node) });
  const { extent } = all.at(-1).outputs[0];
  return [extent.width, extent.height, extent.batch];
}

export const image = (width, height, batch_size = 1) => n("EmptyImage", { width, height, batch_size, color: 99 });
export const mask = (width, height) => n("SolidMask", { value: 0.5, width, height });
export const latent = (width, height, batch_size = 1) => n("EmptySD3LatentImage", { width, height, batch_size });
export const choose = (isOn, on_true, on_false) => n("ComfySwitchNode", { switch: isOn, on_true, on_false });
export const scale = (from, width, height) =>
  n("ImageScale", { image: from, upscale_method: "area", width, height, crop: "disabled" });
export const stitch = (image1, image2, direction, more) =>
  n("ImageStitch", {
    image1,
    image2,
    direction,
    match_image_size: false,
    spacing_width: 0,
    spacing_color: "white",
    ...more,
  });

export function resize(input, resize_type, settings) {
  const dotted = Object.entries(settings).map(([name, value]) => [`resize_type.${name}`, value]);
  return n("ResizeImageMaskNode", { input, resize_type, scale_method: "area", ...Object.fromEntries(dotted) });
}

/** The parts of a text-to-image graph on one checkpoint. */
export function rig(ckpt_name) {
  const model = n("CheckpointLoaderSimple", { ckpt_name });
  const vae = at(model, 2);
  const text = (words) => n("CLIPTextEncode", { clip: at(model, 1), text: words });
  const pair = { positive: text("a boat"), negative: text("") };
  const common = { model, ...pair, cfg: 1, sampler_name: "euler", scheduler: "normal", latent_image: latent(64, 64) };
  return {
    model,
    vae,
    pair,
    text,
    decode: (samples) => n("VAEDecode", { samples, vae }),
    sample: (more) => n("KSampler", { ...common, seed: 1, steps: 1, denoise: 1, ...more }),
    advanced: (more) =>
      n("KSamplerAdvanced", {
        ...common,
        add_noise: "enable",
        noise_seed: 1,
        steps: 1,
        start_at_step: 0,
        end_at_step: 10_000,
        return_with_leftover_noise: "disable",
        ...more,
      }),
    custom: (sigmas) =>
      n("SamplerCustomAdvanced", {
        noise: n("RandomNoise", { noise_seed: 1 }),
        guider: n("BasicGuider", { model, conditioning: pair.positive }),
        sampler: n("KSamplerSelect", { sampler_name: "euler" }),
        sigmas,
        latent_image: latent(64, 64),
      }),
    schedule: (steps) => n("BasicScheduler", { model, scheduler: "normal", steps, denoise: 1 }),
  };
}

/** Graphs, each with the width, height and batch that a real ComfyUI makes of it. The live test holds them to that. */
export function sizeCases(checkpoint) {
  const { model, vae, pair, decode, sample, advanced, custom, schedule } = rig(checkpoint);
  const [wide, tall, two] = [image(100, 60), image(30, 70), image(100, 60, 2)];
  const [field, block] = [latent(128, 96), latent(64, 80, 2)];
  const shown = (from) => n("MaskToImage", { mask: from });
  const sizeOf = n("GetImageSize", { image: image(40, 50, 3) });
  const chosen = n("ResolutionSelector", { aspect_ratio: "16:9 (Widescreen)", megapixels: 0.1, multiple: 8 });
  const tile = image(128, 96);
  const row = stitch(stitch(tile, tile, "right"), tile, "right");
  const padded = n("ImagePadForOutpaint", { image: two, left: 8, top: 0, right: 16, bottom: 24, feathering: 0 });
  const tiles = { tile_size: 128, overlap: 32, temporal_size: 64, temporal_overlap: 8 };
  const upscale = (width, height) =>
    decode(n("LatentUpscale", { samples: field, upscale_method: "area", width, height, crop: "disabled" }));
  const place = { x: 8, y: 8, resize_source: false };
  const pipe = (start, input, steps) =>
    Object.entries(steps).reduce((from, [name, more]) => n(name, { [input]: from, ...more }), start);
  return [
    ["a width of 0", scale(wide, 0, 45), [75, 45, 1]],
    ["a height of 0", scale(wide, 33, 0), [33, 20, 1]],
    ["both sides 0", scale(wide, 0, 0), [100, 60, 1]],
    ["numbers as Python reads them", scale(wide, "50", 20.9), [50, 20, 1]],
    [
      "a half that rounds to even",
      n("ImageScaleBy", { image: image(25, 35), upscale_method: "area", scale_by: 0.5 }),
      [12, 18, 1],
    ],
    [
      "megapixels",
      n("ImageScaleToTotalPixels", { image: wide, upscale_method: "area", megapixels: 0.02, resolution_steps: 16 }),
      [192, 112, 1],
    ],
    [
      "the largest side",
      n("ImageScaleToMaxDimension", { image: tall, upscale_method: "area", largest_size: 100 }),
      [43, 100, 1],
    ],
    ["resize to dimensions", resize(two, "scale dimensions", { width: 0, height: 30, crop: "center" }), [50, 30, 2]],
    ["resize by a multiplier", resize(wide, "scale by multiplier", { multiplier: 1.5 }), [150, 90, 1]],
    ["resize the longer side", resize(wide, "scale longer dimension", { longer_size: 50 }), [50, 30, 1]],
    ["resize the shorter side", resize(tall, "scale shorter dimension", { shorter_size: 50 }), [50, 117, 1]],
    ["resize the width", resize(tall, "scale width", { width: 60 }), [60, 140, 1]],
    ["resize a mask's height", shown(resize(mask(30, 70), "scale height", { height: 35 })), [15, 35, 1]],
    ["resize to megapixels", resize(wide, "scale total pixels", { megapixels: 0.02 }), [187, 112, 1]],
    ["resize to match", resize(two, "match size", { match: mask(31, 17), crop: "center" }), [31, 17, 2]],
    ["resize to a multiple", resize(wide, "scale to multiple", { multiple: 16 }), [96, 48, 1]],
    ["the shorter edge", n("ResizeImagesByShorterEdge", { images: two, shorter_edge: 40 }), [66, 40, 2]],
    ["the longer edge", n("ResizeImagesByLongerEdge", { images: tall, longer_edge: 100 }), [42, 100, 1]],
    [
      "resize and pad",
      n("ResizeAndPadImage", {
        image: wide,
        target_width: 40,
        target_height: 90,
        padding_color: "black",
        interpolation: "area",
      }),
      [40, 90, 1],
    ],
    ["Kontext's sizes", n("FluxKontextImageScale", { image: wide }), [1328, 800, 1]],
    ["a crop past the edge", n("ImageCrop", { image: wide, width: 512, height: 20, x: 70, y: 10 }), [30, 20, 1]],
    ["a crop by a box", n("ImageCropV2", { image: wide, crop_region: { x: 10, y: 500, width: 25 } }), [25, 1, 1]],
    [
      "a crop by a linked box",
      n("ImageCropV2", { image: wide, crop_region: n("PrimitiveBoundingBox", { x: 90, y: 0, width: 40, height: 40 }) }),
      [10, 40, 1],
    ],
    ["a centre crop", n("CenterCropImages", { images: wide, width: 40, height: 90 }), [40, 60, 1]],
    ["a cropped mask", shown(n("CropMask", { mask: mask(50, 50), x: 30, y: 0, width: 40, height: 10 })), [20, 10, 1]],
    ["padding", padded, [124, 84, 2]],
    ["padding's mask", shown(at(padded, 1)), [124, 84, 1]],
    ["six tiles", stitch(row, row, "down"), [384, 192, 1]],
    ["a stitch with an odd gap", stitch(two, tall, "left", { spacing_width: 3 }), [134, 70, 2]],
    ["a matched stitch", stitch(wide, tall, "down", { match_image_size: true }), [100, 293, 1]],
    ['a stitch matched by the text "false"', stitch(wide, tall, "right", { match_image_size: "false" }), [125, 60, 1]],
    ["a stitch of one", stitch(wide, null, "right"), [100, 60, 1]],
    [
      "a direction by link",
      stitch(wide, tall, choose(n("PrimitiveBoolean", { value: true }), "up", "left")),
      [100, 130, 1],
    ],
    ["a rotation", n("ImageRotate", { image: wide, rotation: "270 degrees" }), [60, 100, 1]],
    ["a pair", n("ImageBatch", { image1: tall, image2: two }), [30, 70, 3]],
    [
      "a batch, in the order of its slots",
      n("BatchImagesNode", { "images.image10": two, "images.image0": tall, "images.image2": wide }),
      [30, 70, 4],
    ],
    [
      "a batch of masks",
      shown(n("BatchMasksNode", { "masks.mask0": mask(20, 10), "masks.mask1": mask(5, 5) })),
      [20, 10, 2],
    ],
    ["a repeat", n("RepeatImageBatch", { image: two, amount: 2 }), [100, 60, 4]],
    ["the end of a batch", n("ImageFromBatch", { image: image(8, 8, 4), batch_index: -3, length: 64 }), [8, 8, 3]],
    ["a size by link", image(at(sizeOf, 1), sizeOf, at(sizeOf, 2)), [50, 40, 3]],
    ["a size from a ratio", image(chosen, at(chosen, 1)), [432, 240, 1]],
    ["a switch", choose(false, wide, tall), [30, 70, 1]],
    ["a blend", n("ImageBlend", { image1: tall, image2: two, blend_factor: 0.5, blend_mode: "normal" }), [30, 70, 2]],
    ["a composite", n("ImageCompositeMasked", { destination: tall, source: two, ...place }), [30, 70, 1]],
    [
      "an alpha channel",
      n("SplitImageWithAlpha", { image: n("JoinImageWithAlpha", { image: two, alpha: mask(9, 9) }) }),
      [100, 60, 2],
    ],
    [
      "Porter-Duff",
      n("PorterDuffImageComposite", {
        source: two,
        source_alpha: mask(9, 9),
        destination: tall,
        destination_alpha: mask(9, 9),
        mode: "SRC_OVER",
      }),
      [30, 70, 1],
    ],
    [
      "filters",
      pipe(two, "image", {
        ImageFlip: { flip_method: "y-axis: horizontally" },
        ImageInvert: {},
        ImageAddNoise: { seed: 1, strength: 0.5 },
        ImageQuantize: { colors: 8, dither: "none" },
        ImageBlur: { blur_radius: 2, sigma: 1 },
        ImageSharpen: { sharpen_radius: 2, sigma: 1, alpha: 1 },
        Morphology: { operation: "erode", kernel_size: 4 },
        ImageRGBToYUV: {},
        Canny: { low_threshold: 0.4, high_threshold: 0.8 },
      }),
      [100, 60, 2],
    ],
    [
      "adjustments",
      pipe(two, "images", {
        AdjustBrightness: { factor: 1.1 },
        AdjustContrast: { factor: 1.1 },
        NormalizeImages: { mean: 0.5, std: 0.5 },
      }),
      [100, 60, 2],
    ],
    [
      "colours",
      n("ColorTransfer", {
        image_target: n("ImageYUVToRGB", { Y: tall, U: tall, V: tall }),
        image_ref: two,
        method: "reinhard_lab",
        source_stats: "per_frame",
        strength: 1,
      }),
      [30, 70, 1],
    ],
    [
      "mask filters",
      shown(
        pipe(n("ImageToMask", { image: two, channel: "red" }), "mask", {
          InvertMask: {},
          FeatherMask: { left: 4, top: 4, right: 4, bottom: 4 },
          ThresholdMask: { value: 0.5 },
          GrowMask: { expand: -2, tapered_corners: true },
        }),
      ),
      [100, 60, 2],
    ],
    [
      "a mask composite",
      shown(
        n("MaskComposite", {
          destination: n("ImageColorToMask", { image: tall, color: 99 }),
          source: mask(90, 90),
          x: 0,
          y: 0,
          operation: "add",
        }),
      ),
      [30, 70, 1],
    ],

    [
      "a latent in whole cells",
      decode(sample({ latent_image: n("EmptyLatentImage", { width: 100, height: 70, batch_size: 2 }) })),
      [96, 64, 2],
    ],
    ["other samplers", decode(advanced({ latent_image: custom(schedule(1)) })), [64, 64, 1]],
    [
      "SamplerCustom",
      decode(
        n("SamplerCustom", {
          model,
          ...pair,
          add_noise: true,
          noise_seed: 1,
          cfg: 1,
          sampler: n("KSamplerSelect", { sampler_name: "euler" }),
          sigmas: schedule(1),
          latent_image: n("AddNoise", {
            model,
            noise: n("RandomNoise", { noise_seed: 1 }),
            sigmas: schedule(1),
            latent_image: block,
          }),
        }),
      ),
      [64, 80, 2],
    ],
    ["encoding", decode(n("VAEEncode", { pixels: two, vae })), [96, 56, 2]],
    [
      "tiles",
      n("VAEDecodeTiled", { samples: n("VAEEncodeTiled", { pixels: wide, vae, ...tiles }), vae, ...tiles }),
      [96, 56, 1],
    ],
    [
      "encoding to inpaint",
      decode(n("VAEEncodeForInpaint", { pixels: wide, vae, mask: mask(9, 9), grow_mask_by: 6 })),
      [96, 56, 1],
    ],
    [
      "inpaint conditioning",
      decode(at(n("InpaintModelConditioning", { ...pair, pixels: wide, vae, mask: mask(9, 9), noise_mask: true }), 2)),
      [96, 56, 1],
    ],
    [
      "edit conditioning",
      decode(at(n("InstructPixToPixConditioning", { ...pair, pixels: wide, vae }), 2)),
      [96, 56, 1],
    ],
    ["a latent's width of 0", upscale(0, 150), [200, 144, 1]],
    ["a latent's least size", upscale(8, 0), [64, 64, 1]],
    [
      "a latent by a factor",
      decode(n("LatentUpscaleBy", { samples: field, upscale_method: "area", scale_by: 1.3 })),
      [168, 128, 1],
    ],
    ["a latent's crop", decode(n("LatentCrop", { samples: field, width: 512, height: 72, x: 120, y: 0 })), [64, 72, 1]],
    ["a latent's rotation", decode(n("LatentRotate", { samples: field, rotation: "90 degrees" })), [96, 128, 1]],
    ["latents side by side", decode(n("LatentConcat", { samples1: field, samples2: field, dim: "-y" })), [128, 192, 1]],
    ["a latent's cut", decode(n("LatentCut", { samples: field, dim: "x", index: -5, amount: 9 })), [40, 96, 1]],
    ["a pair of latents", decode(n("LatentBatch", { samples1: field, samples2: block })), [128, 96, 3]],
    [
      "a batch of latents",
      decode(n("BatchLatentsNode", { "latents.latent0": block, "latents.latent1": field })),
      [64, 80, 3],
    ],
    [
      "part of a repeated latent",
      decode(
        pipe(block, "samples", { RepeatLatentBatch: { amount: 2 }, LatentFromBatch: { batch_index: 1, length: 9 } }),
      ),
      [64, 80, 3],
    ],
    [
      "latent filters",
      decode(
        pipe(block, "samples", {
          SetLatentNoiseMask: { mask: mask(9, 9) },
          LatentFlip: { flip_method: "x-axis: vertically" },
          LatentMultiply: { multiplier: 2 },
          LatentBatchSeedBehavior: { seed_behavior: "fixed" },
          LatentApplyOperation: { operation: n("LatentOperationTonemapReinhard", { multiplier: 1 }) },
        }),
      ),
      [64, 80, 2],
    ],
    [
      "latent sums",
      decode(
        pipe(field, "samples1", {
          LatentAdd: { samples2: block },
          LatentSubtract: { samples2: block },
          LatentInterpolate: { samples2: block, ratio: 0.5 },
        }),
      ),
      [128, 96, 1],
    ],
    ["a latent blend", decode(n("LatentBlend", { samples1: field, samples2: block, blend_factor: 0.5 })), [128, 96, 2]],
    [
      "latent composites",
      decode(
        n("LatentCompositeMasked", {
          destination: n("LatentComposite", {
            samples_to: field,
            samples_from: latent(64, 64),
            x: 8,
            y: 8,
            feather: 0,
          }),
          source: block,
          ...place,
        }),
      ),
      [128, 96, 1],
    ],
  ];
}
