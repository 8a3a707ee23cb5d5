import type { NodeClass } from "../client.ts";
import { digest, eighths, type Raster, raster, resized, sampled, withLora } from "./meaning.ts";
import { readPrompt } from "./prompt.ts";

export const SANDBOX_CHECKPOINT = "sandbox.safetensors";

// biome-ignore lint/suspicious/noExplicitAny: validation has given each input the type that its spec names
type Values = Record<string, any>;

export interface SandboxNode {
  inputs: Record<string, unknown[]>;
  outputs: string[];
  /** The kind of file that an output node saves. */
  saves?: "output" | "temp";
  run?(values: Values, load: (name: string) => Raster): unknown[];
}

const int = (initial: number, min: number, max: number): unknown[] => ["INT", { default: initial, min, max }];
const float = (initial: number, min: number, max: number): unknown[] => ["FLOAT", { default: initial, min, max }];
const SEED = int(0, 0, 2 ** 64);
const STRENGTH = float(1, -100, 100);
const SWITCH = [["enable", "disable"]];
const CROP = [["disabled", "center"]];
const METHODS = ["nearest-exact", "bilinear", "area", "bicubic"];
const SAMPLING = {
  model: ["MODEL"],
  steps: int(20, 1, 10_000),
  cfg: float(8, 0, 100),
  sampler_name: [
    [
      "euler",
      "euler_ancestral",
      "heun",
      "lms",
      "dpm_2",
      "dpmpp_2m",
      "dpmpp_2m_sde",
      "dpmpp_sde",
      "ddim",
      "lcm",
      "uni_pc",
    ],
  ],
  scheduler: [["simple", "sgm_uniform", "karras", "exponential", "ddim_uniform", "beta", "normal"]],
  positive: ["CONDITIONING"],
  negative: ["CONDITIONING"],
  latent_image: ["LATENT"],
};

function like(name: string): SandboxNode["run"] {
  return (values) => [raster(values, eighths(values[name].width), eighths(values[name].height), values[name].batch)];
}

/** A side given as 0 keeps the picture's proportions. */
function resizeTo(name: string, round: (side: number) => number): SandboxNode["run"] {
  return (values) => {
    const from: Raster = values[name];
    const width = values.width || (values.height ? (from.width * values.height) / from.height : from.width);
    const height = values.height || (from.height * width) / from.width;
    return [resized(from, round(width), round(height), values.upscale_method, values.crop === "center")];
  };
}

function resizeBy(name: string, unit: number): SandboxNode["run"] {
  return (values) => {
    const from: Raster = values[name];
    const scale = (side: number): number => Math.round((side / unit) * values.scale_by) * unit;
    return [resized(from, scale(from.width), scale(from.height), values.upscale_method, false)];
  };
}

function emptyLatent(side: number): SandboxNode {
  return {
    inputs: { width: int(side, 16, 16_384), height: int(side, 16, 16_384), batch_size: int(1, 1, 4096) },
    outputs: ["LATENT"],
    run: (values) => [raster("empty", eighths(values.width), eighths(values.height), values.batch_size)],
  };
}

function primitive(spec: unknown[]): SandboxNode {
  return { inputs: { value: spec }, outputs: [String(spec[0])], run: ({ value }) => [value] };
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
      inputs: { ...SAMPLING, seed: SEED, denoise: float(1, 0, 1) },
      outputs: ["LATENT"],
      run({ latent_image, seed, steps, denoise, ...settings }) {
        // The last `steps` of a longer schedule.
        const length = Math.floor(steps / (denoise || 1));
        const start = denoise ? length - steps : length;
        return [sampled(latent_image, { settings, seed, length, start, end: length, leavesNoise: false })];
      },
    },
    KSamplerAdvanced: {
      inputs: {
        ...SAMPLING,
        add_noise: SWITCH,
        noise_seed: SEED,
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
          seed: add_noise === "enable" ? noise_seed : undefined,
          length: steps,
          start: start_at_step,
          end: Math.min(end_at_step, steps),
          leavesNoise: return_with_leftover_noise === "enable" && end_at_step < steps,
        };
        return [sampled(latent_image, pass)];
      },
    },
    VAEDecode: { inputs: { samples: ["LATENT"], vae: ["VAE"] }, outputs: ["IMAGE"], run: like("samples") },
    VAEEncode: { inputs: { pixels: ["IMAGE"], vae: ["VAE"] }, outputs: ["LATENT"], run: like("pixels") },
    LoadImage: {
      inputs: { image: [[], { image_upload: true }] },
      outputs: ["IMAGE", "MASK"],
      run: ({ image }, load) => [load(image), null],
    },
    SaveImage: {
      inputs: { images: ["IMAGE"], filename_prefix: ["STRING", { default: "ComfyUI" }] },
      outputs: [],
      saves: "output",
    },
    PreviewImage: { inputs: { images: ["IMAGE"] }, outputs: [], saves: "temp" },
    ImageScale: {
      inputs: {
        image: ["IMAGE"],
        upscale_method: [[...METHODS, "lanczos"]],
        width: int(512, 0, 16_384),
        height: int(512, 0, 16_384),
        crop: CROP,
      },
      outputs: ["IMAGE"],
      run: resizeTo("image", Math.round),
    },
    ImageScaleBy: {
      inputs: { image: ["IMAGE"], upscale_method: [[...METHODS, "lanczos"]], scale_by: float(1, 0.01, 8) },
      outputs: ["IMAGE"],
      run: resizeBy("image", 1),
    },
    LatentUpscale: {
      inputs: {
        samples: ["LATENT"],
        upscale_method: [[...METHODS, "bislerp"]],
        width: int(512, 0, 16_384),
        height: int(512, 0, 16_384),
        crop: CROP,
      },
      outputs: ["LATENT"],
      run: resizeTo("samples", eighths),
    },
    LatentUpscaleBy: {
      inputs: { samples: ["LATENT"], upscale_method: [[...METHODS, "bislerp"]], scale_by: float(1.5, 0.01, 8) },
      outputs: ["LATENT"],
      run: resizeBy("samples", 8),
    },
    EmptyImage: {
      inputs: {
        width: int(512, 1, 16_384),
        height: int(512, 1, 16_384),
        batch_size: int(1, 1, 4096),
        color: int(0, 0, 0xffffff),
      },
      outputs: ["IMAGE"],
      run: ({ width, height, batch_size, color }) => [{ ...raster(color, width, height, batch_size), isFlat: true }],
    },
    PrimitiveInt: primitive(int(0, -(2 ** 63), 2 ** 63)),
    PrimitiveFloat: primitive(float(0, -(2 ** 63), 2 ** 63)),
    PrimitiveString: primitive(["STRING", {}]),
  };
  return new Map(Object.entries(nodes));
}

export function describeNode(name: string, node: SandboxNode): NodeClass {
  return {
    name,
    display_name: name,
    category: "sandbox",
    description: "",
    input: { required: node.inputs },
    output: node.outputs,
    output_name: node.outputs,
    output_node: Boolean(node.saves),
    python_module: name.startsWith("Primitive") ? "comfy_extras.nodes_primitive" : "nodes",
  };
}
