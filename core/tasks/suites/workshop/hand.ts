import { FLIPS } from "../../changes/rules.ts";
import { KIT } from "./kit.ts";
import { node, type Wire } from "./wires.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

export type Box = Size & Point;

/** An image in a graph, with the size that it will have. */
export interface Sheet extends Size {
  wire: Wire;
}

export interface Lora {
  /** Without its extension, as people say it. */
  name: string;
  strength: number;
}

/** All that decides a render. */
export interface Shot extends Size {
  prompt: string;
  negative: string;
  seed: number;
  steps: number;
  cfg: number;
  sampler: string;
  scheduler: string;
  loras: Lora[];
}

export const CHECKPOINT = node("CheckpointLoaderSimple", { ckpt_name: KIT.checkpoint });
export const VAE = CHECKPOINT.at(2);
export const WHITE = 0xffffff;

export const encodeText = (text: string): Wire => node("CLIPTextEncode", { text, clip: CHECKPOINT.at(1) });
export const encode = ({ wire }: Sheet): Wire => node("VAEEncode", { pixels: wire, vae: VAE });
export const sheet = (wire: Wire, { width, height }: Size): Sheet => ({ wire, width, height });
export const decode = (samples: Wire, size: Size): Sheet => sheet(node("VAEDecode", { samples, vae: VAE }), size);
export const load = (image: string, size: Size): Sheet => sheet(node("LoadImage", { image }), size);
export const solidMask = ({ width, height }: Size, value = 1): Wire => node("SolidMask", { value, width, height });

export function blank({ width, height }: Size, color: number): Sheet {
  return sheet(node("EmptyImage", { width, height, batch_size: 1, color }), { width, height });
}

export function paste(under: Sheet, over: Sheet, { x, y }: Point, mask?: Wire): Sheet {
  const inputs = { destination: under.wire, source: over.wire, x, y, resize_source: false, mask };
  return sheet(node("ImageCompositeMasked", inputs), under);
}

/** Clips at 0 and 1. */
export function combineMasks(
  destination: Wire,
  source: Wire,
  operation: string,
  { x, y }: Point = { x: 0, y: 0 },
): Wire {
  return node("MaskComposite", { destination, source, x, y, operation });
}

/** With a white gap. */
export function stitch(image1: Wire, image2: Wire, direction: string, gap: number): Wire {
  const spacing = { spacing_width: gap, spacing_color: "white" };
  return node("ImageStitch", { image1, direction, match_image_size: false, ...spacing, image2 });
}

export function framed(picture: Sheet, thickness: number, color: number): Sheet {
  const size = { width: picture.width + 2 * thickness, height: picture.height + 2 * thickness };
  return paste(blank(size, color), picture, { x: thickness, y: thickness });
}

/** Below a denoise of 1, ComfyUI runs the last `steps` of a longer schedule. */
export function scheduleLength(steps: number, denoise: number): number {
  return Math.floor(steps / denoise);
}

/** What KSampler and KSamplerAdvanced both take. */
function samplingInputs(shot: Shot, positive: Wire, latent_image: Wire): Record<string, unknown> {
  const { steps, cfg, sampler: sampler_name, scheduler } = shot;
  return { steps, cfg, sampler_name, scheduler, positive, negative: encodeText(shot.negative), latent_image };
}

/** The ways to build a graph. A reference is made the plain way, and the others must give the same pictures. */
export const WAYS = ["plain", "advanced", "custom"] as const;

/** The steps that tasks are made of, each with other nodes in each way. */
export class Hand {
  readonly way: (typeof WAYS)[number];

  constructor(way: Hand["way"]) {
    this.way = way;
  }

  model(loras: Lora[]): Wire {
    const patch = (model: Wire, { name, strength }: Lora): Wire => {
      const inputs = { model, lora_name: `${name}.safetensors`, strength_model: strength };
      if (this.way !== "advanced") return node("LoraLoaderModelOnly", inputs);
      return node("LoraLoader", { ...inputs, clip: CHECKPOINT.at(1), strength_clip: strength });
    };
    return (this.way === "plain" ? loras : loras.toReversed()).reduce(patch, CHECKPOINT);
  }

  empty({ width, height }: Size, batch_size = 1): Wire {
    return node(this.way === "plain" ? "EmptyLatentImage" : "EmptySD3LatentImage", { width, height, batch_size });
  }

  /** Steps `start` to `end` of a schedule of `shot.steps`. With no noise added, it takes up what another has left. */
  stretch(
    shot: Shot,
    latent_image: Wire,
    start: number,
    end: number,
    addsNoise: boolean,
    positive = encodeText(shot.prompt),
  ): Wire {
    const { seed: noise_seed, steps, cfg, sampler: sampler_name, scheduler } = shot;
    const [model, negative] = [this.model(shot.loras), encodeText(shot.negative)];
    if (this.way !== "custom") {
      const choice = (isOn: boolean): string => (isOn ? "enable" : "disable");
      return node("KSamplerAdvanced", {
        model,
        add_noise: choice(addsNoise),
        noise_seed,
        ...samplingInputs(shot, positive, latent_image),
        start_at_step: start,
        end_at_step: end,
        return_with_leftover_noise: choice(end < steps),
      });
    }
    const whole = node("BasicScheduler", { model, scheduler, steps, denoise: 1 });
    const head = end < steps ? node("SplitSigmas", { sigmas: whole, step: end }) : whole;
    return node("SamplerCustomAdvanced", {
      noise: addsNoise ? node("RandomNoise", { noise_seed }) : node("DisableNoise", {}),
      guider: node("CFGGuider", { model, positive, negative, cfg }),
      sampler: node("KSamplerSelect", { sampler_name }),
      sigmas: start > 0 ? node("SplitSigmas", { sigmas: head, step: start }).at(1) : head,
      latent_image,
    });
  }

  sample(shot: Shot, latent_image = this.empty(shot), denoise = 1, positive = encodeText(shot.prompt)): Wire {
    const { seed, steps } = shot;
    const length = scheduleLength(steps, denoise);
    if (this.way !== "plain")
      return this.stretch({ ...shot, steps: length }, latent_image, length - steps, length, true, positive);
    const model = this.model(shot.loras);
    return node("KSampler", { model, seed, ...samplingInputs(shot, positive, latent_image), denoise });
  }

  render(shot: Shot): Sheet {
    return decode(this.sample(shot), shot);
  }

  /** Image to image. */
  repaint(shot: Shot, picture: Sheet, denoise: number): Sheet {
    return decode(this.sample(shot, encode(picture), denoise), picture);
  }

  enlargeLatent(samples: Wire, { width, height }: Size, scale_by: number, upscale_method: string): Wire {
    if (this.way === "plain") return node("LatentUpscaleBy", { samples, upscale_method, scale_by });
    const size = { width: width * scale_by, height: height * scale_by };
    return node("LatentUpscale", { samples, upscale_method, ...size, crop: "disabled" });
  }

  scale(picture: Sheet, { width, height }: Size, method: string): Sheet {
    const [image, size] = [picture.wire, { width, height }];
    if (this.way === "custom") {
      const dotted = { "resize_type.width": width, "resize_type.height": height, "resize_type.crop": "disabled" };
      const inputs = { input: image, resize_type: "scale dimensions", ...dotted, scale_method: method };
      return sheet(node("ResizeImageMaskNode", inputs), size);
    }
    if (this.way === "advanced" && width * picture.height === height * picture.width)
      return sheet(node("ImageScaleBy", { image, upscale_method: method, scale_by: width / picture.width }), size);
    return sheet(node("ImageScale", { image, upscale_method: method, ...size, crop: "disabled" }), size);
  }

  crop({ wire: image }: Sheet, { x, y, width, height }: Box): Sheet {
    const box = { x, y, width, height };
    if (this.way === "plain") return sheet(node("ImageCrop", { image, ...box }), box);
    const crop_region = this.way === "advanced" ? box : node("PrimitiveBoundingBox", box);
    return sheet(node("ImageCropV2", { image, crop_region }), box);
  }

  /** Left to right. */
  mirror(picture: Sheet): Sheet {
    if (this.way === "plain")
      return sheet(node("ImageFlip", { image: picture.wire, flip_method: FLIPS.mirror }), picture);
    const image = node("ImageRotate", { image: picture.wire, rotation: "180 degrees" });
    return sheet(node("ImageFlip", { image, flip_method: FLIPS.upend }), picture);
  }

  /** By a quarter. */
  turn({ wire, width, height }: Sheet, isClockwise: boolean): Sheet {
    const rotated = (image: Wire, degrees: number): Wire =>
      node("ImageRotate", { image, rotation: `${degrees} degrees` });
    const degrees = isClockwise ? 90 : 270;
    const turned = this.way === "plain" ? rotated(wire, degrees) : rotated(rotated(wire, 180), 360 - degrees);
    return sheet(turned, { width: height, height: width });
  }

  /** Rows of tiles of one size, with gutters between them and none around. */
  grid(rows: Sheet[][], gutter: number, color: number): Sheet {
    const [{ width, height }, columns] = [rows[0]?.[0] as Sheet, rows[0]?.length ?? 0];
    const size = { width: columns * (width + gutter) - gutter, height: rows.length * (height + gutter) - gutter };
    // ImageStitch has a few colours, and rounds an odd gap up.
    if (this.way === "plain" && color === WHITE && gutter % 2 === 0) {
      const join = (direction: string) => (one: Wire, other: Wire) => stitch(one, other, direction, gutter);
      return sheet(rows.map((row) => row.map(({ wire }) => wire).reduce(join("right"))).reduce(join("down")), size);
    }
    const tiles = rows.flatMap((row, y) =>
      row.map((tile, x) => ({ tile, x: x * (width + gutter), y: y * (height + gutter) })),
    );
    return tiles.reduce((under, { tile, ...at }) => paste(under, tile, at), blank(size, color));
  }
}

export const PLAIN = new Hand("plain");
