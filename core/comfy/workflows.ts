import { randomBytes, randomInt } from "node:crypto";
import type { ApiGraph } from "./client.ts";

export interface Sampling {
  checkpoint: string;
  prompt: string;
  negative_prompt?: string;
  steps?: number;
  cfg?: number;
  sampler?: string;
  scheduler?: string;
  seed?: number;
}

export function freshSeed(): number {
  return randomInt(2 ** 47);
}

function sampled(settings: Sampling, denoise: number, start: ApiGraph): ApiGraph {
  return {
    1: { class_type: "CheckpointLoaderSimple", inputs: { ckpt_name: settings.checkpoint } },
    2: { class_type: "CLIPTextEncode", inputs: { clip: ["1", 1], text: settings.prompt } },
    3: { class_type: "CLIPTextEncode", inputs: { clip: ["1", 1], text: settings.negative_prompt ?? "" } },
    ...start,
    5: {
      class_type: "KSampler",
      inputs: {
        model: ["1", 0],
        positive: ["2", 0],
        negative: ["3", 0],
        latent_image: ["4", 0],
        seed: settings.seed ?? freshSeed(),
        steps: settings.steps ?? 20,
        cfg: settings.cfg ?? 8,
        sampler_name: settings.sampler ?? "euler",
        scheduler: settings.scheduler ?? "normal",
        denoise,
      },
    },
    6: { class_type: "VAEDecode", inputs: { samples: ["5", 0], vae: ["1", 2] } },
    // A name that cannot be guessed: a model that gives it has read it.
    7: {
      class_type: "SaveImage",
      inputs: { images: ["6", 0], filename_prefix: `img-${randomBytes(2).toString("hex")}` },
    },
  };
}

export function txt2img(settings: Sampling & { width?: number; height?: number; batch_size?: number }): ApiGraph {
  const { width = 768, height = 768, batch_size = 1 } = settings;
  return sampled(settings, 1, { 4: { class_type: "EmptyLatentImage", inputs: { width, height, batch_size } } });
}

export function img2img(settings: Sampling & { image: string; denoise?: number }): ApiGraph {
  return sampled(settings, settings.denoise ?? 0.8, {
    4: { class_type: "VAEEncode", inputs: { pixels: ["8", 0], vae: ["1", 2] } },
    8: { class_type: "LoadImage", inputs: { image: settings.image } },
  });
}
