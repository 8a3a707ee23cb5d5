import { type Random, streamOf } from "../tasks/random.ts";
import { countValues, half, type Tensor } from "./safetensors.ts";
import {
  autoencoder,
  diffusionModel,
  GRID,
  LATENT_CHANNELS,
  type Slot,
  textEncoder,
  under,
  WIDTH,
} from "./sd3-layout.ts";

// The gains are tuned so that a small change of any setting moves the picture by several 8-bit values, while rounding
// errors do not grow. Only exactly rounded arithmetic is used: Math.log, cos and pow may differ between engines.

const SEED = 1;

type Pattern = (index: number) => number;

/** A tensor is seeded noise, plus a pattern where noise alone would give a grey picture. */
interface Recipe {
  /** How much the noise amplifies the layer's input: its deviation times the square root of the fan-in. */
  gain?: number;
  pattern?: Pattern;
}

/** The first rule whose expression matches a tensor's name applies. */
type Rule = [name: RegExp, recipe: Recipe];

const constant = (value: number): Recipe => ({ pattern: () => value });

/** Uniform, with a deviation of 1. */
const noiseAt = (fraction: number): number => (fraction - 0.5) * Math.sqrt(12);

const signOfBit = (value: number, bit: number): number => ((value >> bit) & 1 ? -1 : 1);

function textEncoderRules(): Rule[] {
  return [
    [/bias$/, constant(0)],
    [/layer_norm/, constant(1)],
    [/token_embedding/, { gain: 28 }],
    [/position_embedding/, { gain: 10 }],
    // Strong attention carries each word, and its place, to the last token, from which the pooled vector is read.
    [/[qk]_proj/, { gain: 1.1 }],
    [/v_proj/, { gain: 1.5 }],
    [/mlp/, { gain: 0.8 }],
    [/weight$/, { gain: 1 }],
  ];
}

/** A triangle wave across the picture in each channel, which gives it shapes larger than a patch. */
function waves(random: Random): Recipe {
  const slope = (): number => (random() - 0.5) * 0.4;
  const channels = Array.from({ length: WIDTH }, () => ({ across: slope(), down: slope(), phase: random() }));
  return {
    pattern: (index) => {
      const { across, down, phase } = channels[index % WIDTH] as (typeof channels)[number];
      const patch = Math.floor(index / WIDTH);
      const turns = phase + across * (patch % GRID) + down * Math.floor(patch / GRID);
      return 2 * noiseAt(2 * Math.abs(turns - Math.round(turns)));
    },
  };
}

/** The same weights for a patch's four latent pixels, which would otherwise draw a chequerboard. */
function evenPatches(random: Random, gain: number): Pattern {
  const weights = Array.from({ length: LATENT_CHANNELS * WIDTH }, () => noiseAt(random()));
  return (index) => (gain / Math.sqrt(WIDTH)) * (weights[index % weights.length] as number);
}

function diffusionRules(): Rule[] {
  const isGate = (index: number): boolean => Math.floor(index / WIDTH) % 3 === 2;
  return [
    // Gates that start open let the attention and the MLP count at every step.
    [/x_block.adaLN_modulation.1.bias/, { pattern: (index) => (isGate(index) ? 1 : 0) }],
    [/bias$/, constant(0)],
    [/pos_embed/, waves(streamOf(SEED, "waves"))],
    [/x_embedder/, { gain: 1.3 }],
    // A strong timestep tells apart schedulers whose sigmas are close.
    [/t_embedder.mlp.2/, { gain: 2 }],
    [/y_embedder.mlp.2/, { gain: 1.1 }],
    // CLIP-L fills only 768 of these layers' inputs.
    [/y_embedder.mlp.0/, { gain: 1.6 }],
    [/context_embedder/, { gain: 2.3 }],
    [/context_block.attn.qkv/, { gain: 1.5 }],
    [/x_block.attn.qkv/, { gain: 1.3 }],
    [/attn.proj/, { gain: 0.8 }],
    [/mlp.fc2/, { gain: 2 }],
    [/final_layer.adaLN/, { gain: 0.2 }],
    [/adaLN/, { gain: 0.8 }],
    [/final_layer.linear/, { gain: 0.7, pattern: evenPatches(streamOf(SEED, "patches"), 2) }],
    [/weight$/, { gain: 1 }],
  ];
}

/** A pattern for a 3 x 3 convolution, whose taps are numbered 0 to 8. */
function kernel(inputs: number, weight: (output: number, input: number, tap: number) => number): Pattern {
  return (index) => weight(Math.floor(index / 9 / inputs), Math.floor(index / 9) % inputs, index % 9);
}

/**
 * Beneath its noise, the VAE is a blurry but true autoencoder, so a source picture shows through. Each latent channel
 * is carried with both signs, to get past the ReLUs, and its three lowest bits say which colours it adds or removes.
 */
function autoencoderRules(): Rule[] {
  const carries = (hidden: number, latent: number): number =>
    hidden % LATENT_CHANNELS === latent ? signOfBit(hidden, 4) : 0;
  const tint = (hidden: number, colour: number): number => signOfBit(hidden, 4) * signOfBit(hidden, colour);
  const pointwise = (inputs: number, weight: (output: number, input: number) => number): Pattern =>
    kernel(inputs, (output, input, tap) => (tap === 4 ? weight(output, input) : 0));
  const blur = (sixteenths: number[]): Pattern =>
    kernel(WIDTH, (output, input, tap) => (output === input ? (sixteenths[tap] as number) / 16 : 0));
  const midGrey = (hidden: number): number => (tint(hidden, 0) + tint(hidden, 1) + tint(hidden, 2)) / 2;
  return [
    [/vae_scale/, constant(0.4)],
    [/encoder.0.bias/, { pattern: (hidden) => -midGrey(hidden) }],
    [/decoder.19.bias/, constant(0.5)],
    [/bias$|vae_shift/, constant(0)],
    [/encoder.0.weight/, { gain: 0.3, pattern: pointwise(3, tint) }],
    [/encoder.14.weight/, { gain: 1.6, pattern: pointwise(WIDTH, (latent, hidden) => carries(hidden, latent)) }],
    [/decoder.1.weight/, { gain: 0.4, pattern: pointwise(LATENT_CHANNELS, carries) }],
    [/decoder.19.weight/, { gain: 0.05, pattern: pointwise(WIDTH, (colour, hidden) => tint(hidden, colour) * 0.033) }],
    [/conv/, { gain: 0.6 }],
    // What is left halves or doubles the picture's size.
    [/encoder/, { gain: 0.4, pattern: blur([0, 0, 0, 0, 4, 4, 0, 4, 4]) }],
    [/decoder/, { gain: 0.25, pattern: blur([1, 2, 1, 2, 4, 2, 1, 2, 1]) }],
  ];
}

/** As many as a byte can choose from. */
const LEVELS = 256;

function makeTensor([name, shape]: Slot, { gain = 0, pattern }: Recipe): Tensor {
  const random = streamOf(SEED, name);
  const deviation = gain / Math.sqrt(countValues(shape.slice(1)));
  if (pattern) return { name, shape, bitsAt: (index) => half(pattern(index) + deviation * noiseAt(random())) };
  // Rounding the text encoder's 124 million values one by one would be slow, so they are drawn from a table.
  const levels = Uint16Array.from({ length: LEVELS }, (_, level) => half(deviation * noiseAt((level + 0.5) / LEVELS)));
  let fourLevels = 0;
  const bitsAt = (index: number): number => {
    fourLevels = index % 4 === 0 ? (random() * 0x1_0000_0000) | 0 : fourLevels >> 8;
    return levels[fourLevels & 0xff] as number;
  };
  return { name, shape, bitsAt };
}

function makeTensors(slots: Slot[], rules: Rule[]): Tensor[] {
  return slots.map((slot) => {
    const rule = rules.find(([name]) => name.test(slot[0]));
    if (!rule) throw new Error(`No rule gives the values of ${slot[0]}`);
    return makeTensor(slot, rule[1]);
  });
}

export function checkpointTensors(): Tensor[] {
  return [
    ...makeTensors(under("model.diffusion_model.", diffusionModel()), diffusionRules()),
    ...makeTensors(under("first_stage_model.", autoencoder()), autoencoderRules()),
    ...makeTensors(under("text_encoders.clip_l.transformer.", textEncoder()), textEncoderRules()),
  ];
}

const RANK = 16;

/** The gain that each LoRA adds to a layer. They share no layer, so their order cannot change how a weight rounds. */
const LORAS: Record<"ink" | "clay", Record<string, number>> = {
  ink: { "t_embedder.mlp.2": 2.5, "joint_blocks.0.x_block.mlp.fc1": 2, "joint_blocks.0.x_block.attn.proj": 1.2 },
  clay: { "t_embedder.mlp.0": 1.3, "joint_blocks.0.x_block.mlp.fc2": 4, "final_layer.linear": 1.2 },
};

export function loraTensors(lora: keyof typeof LORAS): Tensor[] {
  return diffusionModel().flatMap(([name, [outputs = 0, inputs = 0]]) => {
    const layer = name.replace(/\.weight$/, "");
    const gain = LORAS[lora][layer];
    if (gain === undefined) return [];
    return [
      makeTensor([`diffusion_model.${layer}.lora_up.weight`, [outputs, RANK]], { gain }),
      makeTensor([`diffusion_model.${layer}.lora_down.weight`, [RANK, inputs]], { gain: 1 }),
    ];
  });
}
