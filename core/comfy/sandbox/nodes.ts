import { hash } from "node:crypto";
import { MATCH_TYPE } from "../inputs.ts";
import { resized, round } from "../nodes/geometry.ts";
import { crop } from "./geometry.ts";
import { IMAGE_NODES } from "./image-nodes.ts";
import { digest, eighths, type Latent, nameLatent, type Pass, resizeLatent, sampled, withLora } from "./meaning.ts";
import { CROP, float, int, MAX_BATCH, MAX_SIDE, METHODS, type SandboxNode, type Values } from "./node-class.ts";
import { type Frame, inventFrame, mapBatch, toBytes } from "./pixels.ts";
import { readPrompt } from "./prompt.ts";
import { VIDEO_NODES } from "./video-nodes.ts";

export const SANDBOX_CHECKPOINT = "sandbox.safetensors";

const SEED = int(0, 0, 2 ** 64);
const STRENGTH = float(1, -100, 100);
const SWITCH = [["enable", "disable"]];
const LATENT_METHOD = [[...METHODS, "bislerp"]];
const BRANCH = [MATCH_TYPE, { lazy: true, template: { template_id: "switch", allowed_types: "*" } }];
const SAMPLERS = `euler euler_cfg_pp euler_ancestral euler_ancestral_cfg_pp heun heunpp2 exp_heun_2_x0
  exp_heun_2_x0_sde dpm_2 dpm_2_ancestral lms dpm_fast dpm_adaptive dpmpp_2s_ancestral
  dpmpp_2s_ancestral_cfg_pp dpmpp_sde dpmpp_sde_gpu dpmpp_2m dpmpp_2m_cfg_pp dpmpp_2m_sde
  dpmpp_2m_sde_gpu dpmpp_2m_sde_heun dpmpp_2m_sde_heun_gpu dpmpp_3m_sde dpmpp_3m_sde_gpu ddpm lcm
  ipndm ipndm_v deis res_multistep res_multistep_cfg_pp res_multistep_ancestral
  res_multistep_ancestral_cfg_pp gradient_estimation gradient_estimation_cfg_pp er_sde seeds_2 seeds_3
  sa_solver sa_solver_pece ddim uni_pc uni_pc_bh2`;
const SAMPLING = {
  steps: int(20, 1, 10_000),
  cfg: float(8, 0, 100),
  sampler_name: [SAMPLERS.split(/\s+/)],
  scheduler: ["simple sgm_uniform karras exponential ddim_uniform beta normal linear_quadratic kl_optimal".split(" ")],
  positive: ["CONDITIONING"],
  negative: ["CONDITIONING"],
  latent_image: ["LATENT"],
};

function sampleBatch(batch: Latent[], seed: number | undefined, pass: Omit<Pass, "noise">): Latent[] {
  return batch.map((latent, index) =>
    sampled(latent, { ...pass, noise: seed === undefined ? undefined : [seed, index] }),
  );
}

/** By the 8-bit pixels of the frame's middle, so a picture means the same after it is saved and loaded. */
function encodeFrame(frame: Frame, vae: string): Latent {
  const [width, height] = [eighths(frame.width), eighths(frame.height)];
  const middle = crop(frame, { x: (frame.width - width) >> 1, y: (frame.height - height) >> 1, width, height });
  return nameLatent([hash("sha256", toBytes(middle)), vae], width, height);
}

/** A side given as 0 keeps the picture's proportions. */
function upscaleTo(from: Latent, values: Values): Latent {
  const { width, height } = resized(from, values.width, values.height, Math.floor);
  return resizeLatent(from, eighths(width), eighths(height), values.upscale_method, values.crop === "center");
}

function upscaleBy(from: Latent, { scale_by, upscale_method }: Values): Latent {
  const scale = (side: number): number => round((side / 8) * scale_by) * 8;
  return resizeLatent(from, scale(from.width), scale(from.height), upscale_method, false);
}

function emptyLatent(side: number): SandboxNode {
  return {
    inputs: { width: int(side, 16, MAX_SIDE), height: int(side, 16, MAX_SIDE), batch_size: int(1, 1, MAX_BATCH) },
    outputs: ["LATENT"],
    run: ({ width, height, batch_size }) => [
      Array(batch_size).fill(nameLatent("empty", eighths(width), eighths(height))),
    ],
  };
}

function primitive(spec: unknown[]): SandboxNode {
  return {
    module: "nodes_primitive",
    inputs: { value: spec },
    outputs: [String(spec[0])],
    run: ({ value }) => [value],
  };
}

export function sandboxNodes(checkpoints: string[], loras: string[] = []): Map<string, SandboxNode> {
  const nodes: Record<string, SandboxNode> = {
    CheckpointLoaderSimple: {
      inputs: { ckpt_name: [checkpoints] },
      outputs: ["MODEL", "CLIP", "VAE"],
      run: ({ ckpt_name }) => [[ckpt_name], ckpt_name, ckpt_name],
    },
    LoraLoader: {
      inputs: {
        model: ["MODEL"],
        clip: ["CLIP"],
        lora_name: [loras],
        strength_model: STRENGTH,
        strength_clip: STRENGTH,
      },
      outputs: ["MODEL", "CLIP"],
      // As in the kit, a LoRA patches no text encoder.
      run: ({ model, clip, lora_name, strength_model }) => [withLora(model, lora_name, strength_model), clip],
    },
    LoraLoaderModelOnly: {
      inputs: { model: ["MODEL"], lora_name: [loras], strength_model: STRENGTH },
      outputs: ["MODEL"],
      run: ({ model, lora_name, strength_model }) => [withLora(model, lora_name, strength_model)],
    },
    CLIPTextEncode: {
      inputs: { text: ["STRING", { multiline: true }], clip: ["CLIP"] },
      outputs: ["CONDITIONING"],
      run: ({ text, clip }) => [digest([readPrompt(String(text)), clip])],
    },
    EmptyLatentImage: emptyLatent(512),
    EmptySD3LatentImage: emptyLatent(1024),
    KSampler: {
      inputs: { model: ["MODEL"], seed: SEED, ...SAMPLING, denoise: float(1, 0, 1) },
      outputs: ["LATENT"],
      run({ latent_image, seed, steps, denoise, ...settings }) {
        // The last `steps` of a longer schedule.
        const length = Math.floor(steps / (denoise || 1));
        const start = denoise ? length - steps : length;
        return [sampleBatch(latent_image, seed, { settings, length, start, end: length, leavesNoise: false })];
      },
    },
    KSamplerAdvanced: {
      inputs: {
        model: ["MODEL"],
        add_noise: SWITCH,
        noise_seed: SEED,
        ...SAMPLING,
        start_at_step: int(0, 0, 10_000),
        end_at_step: int(10_000, 0, 10_000),
        return_with_leftover_noise: SWITCH,
      },
      outputs: ["LATENT"],
      run(values) {
        const { latent_image, add_noise, noise_seed, steps, start_at_step, end_at_step, ...rest } = values;
        const { return_with_leftover_noise, ...settings } = rest;
        const pass = {
          settings,
          length: steps,
          start: start_at_step,
          end: Math.min(end_at_step, steps),
          leavesNoise: return_with_leftover_noise === "enable" && end_at_step < steps,
        };
        return [sampleBatch(latent_image, add_noise === "enable" ? noise_seed : undefined, pass)];
      },
    },
    VAEDecode: {
      inputs: { samples: ["LATENT"], vae: ["VAE"] },
      outputs: ["IMAGE"],
      run: ({ samples, vae }) => [
        mapBatch(samples, ({ width, height, source }: Latent) => inventFrame(width, height, digest([source, vae]))),
      ],
    },
    VAEEncode: {
      inputs: { pixels: ["IMAGE"], vae: ["VAE"] },
      outputs: ["LATENT"],
      run: ({ pixels, vae }) => [pixels.map((frame: Frame) => encodeFrame(frame, vae))],
    },
    LatentUpscale: {
      inputs: {
        samples: ["LATENT"],
        upscale_method: LATENT_METHOD,
        width: int(512, 0, MAX_SIDE),
        height: int(512, 0, MAX_SIDE),
        crop: CROP,
      },
      outputs: ["LATENT"],
      run: (values) => [values.samples.map((latent: Latent) => upscaleTo(latent, values))],
    },
    LatentUpscaleBy: {
      inputs: { samples: ["LATENT"], upscale_method: LATENT_METHOD, scale_by: float(1.5, 0.01, 8) },
      outputs: ["LATENT"],
      run: (values) => [values.samples.map((latent: Latent) => upscaleBy(latent, values))],
    },
    ...IMAGE_NODES,
    ...VIDEO_NODES,
    PrimitiveInt: primitive(int(0, -(2 ** 63), 2 ** 63)),
    PrimitiveFloat: primitive(float(0, -(2 ** 63), 2 ** 63)),
    PrimitiveString: primitive(["STRING", {}]),
    PrimitiveStringMultiline: primitive(["STRING", { multiline: true }]),
    PrimitiveBoolean: primitive(["BOOLEAN", {}]),
    ComfySwitchNode: {
      title: "If/Else Switch",
      module: "nodes_logic",
      inputs: { switch: ["BOOLEAN", {}], on_false: BRANCH, on_true: BRANCH },
      outputs: [MATCH_TYPE],
      outputNames: ["output"],
      skips: (name, read) => name === (read("switch") ? "on_false" : "on_true"),
      run: (values) => [values.switch ? values.on_true : values.on_false],
    },
  };
  return new Map(Object.entries(nodes));
}
