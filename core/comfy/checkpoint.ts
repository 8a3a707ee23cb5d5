import { seededRandom } from "../scenarios/random.ts";

// The smallest SD3 that ComfyUI loads: it infers the model's size from these shapes, takes TAESD as the VAE, and
// conditions on zeros when there is no text encoder. The picture is noise that changes with the seed, not the text.

type Tensor = [name: string, shape: number[]];

const WIDTH = 64;
const LATENT_CHANNELS = 16;

function layer(name: string, shape: number[]): Tensor[] {
  return [
    [`${name}.weight`, shape],
    [`${name}.bias`, shape.slice(0, 1)],
  ];
}

function diffusionModel(): Tensor[] {
  const linear = (name: string, outputs: number, inputs = WIDTH): Tensor[] => layer(name, [outputs, inputs]);
  return [
    ["pos_embed", [1, 128 * 128, WIDTH]],
    ...layer("x_embedder.proj", [WIDTH, LATENT_CHANNELS, 2, 2]),
    ...linear("t_embedder.mlp.0", WIDTH, 256),
    ...linear("t_embedder.mlp.2", WIDTH),
    ...linear("y_embedder.mlp.0", WIDTH, 2048),
    ...linear("y_embedder.mlp.2", WIDTH),
    ...linear("context_embedder", WIDTH, 4096),
    ...linear("joint_blocks.0.context_block.attn.qkv", 3 * WIDTH),
    ...linear("joint_blocks.0.context_block.adaLN_modulation.1", 2 * WIDTH),
    ...linear("joint_blocks.0.x_block.attn.qkv", 3 * WIDTH),
    ...linear("joint_blocks.0.x_block.attn.proj", WIDTH),
    ...linear("joint_blocks.0.x_block.mlp.fc1", 4 * WIDTH),
    ...linear("joint_blocks.0.x_block.mlp.fc2", WIDTH, 4 * WIDTH),
    ...linear("joint_blocks.0.x_block.adaLN_modulation.1", 6 * WIDTH),
    ...linear("final_layer.linear", 4 * LATENT_CHANNELS),
    ...linear("final_layer.adaLN_modulation.1", 2 * WIDTH),
  ];
}

function autoencoder(): Tensor[] {
  const conv = (name: string, outputs = WIDTH, inputs = WIDTH): Tensor[] => layer(name, [outputs, inputs, 3, 3]);
  const blocks = (part: string, places: number[]): Tensor[] =>
    places.flatMap((place) => [0, 2, 4].flatMap((inner) => conv(`${part}.${place}.conv.${inner}`)));
  const resizers = (part: string, places: number[]): Tensor[] =>
    places.map((place) => [`${part}.${place}.weight`, [WIDTH, WIDTH, 3, 3]]);
  return [
    ["vae_scale", []],
    ["vae_shift", []],
    ...conv("taesd_encoder.0", WIDTH, 3),
    ...blocks("taesd_encoder", [1, 3, 4, 5, 7, 8, 9, 11, 12, 13]),
    ...resizers("taesd_encoder", [2, 6, 10]),
    ...conv("taesd_encoder.14", LATENT_CHANNELS),
    ...conv("taesd_decoder.1", WIDTH, LATENT_CHANNELS),
    ...blocks("taesd_decoder", [3, 4, 5, 8, 9, 10, 13, 14, 15, 18]),
    ...resizers("taesd_decoder", [7, 12, 17]),
    ...conv("taesd_decoder.19", 3),
  ];
}

const CONSTANTS: Record<string, number> = {
  "first_stage_model.vae_scale": 1,
  "first_stage_model.taesd_decoder.19.bias": 0.5,
};

/** IEEE half precision for small finite values; Node 20 has no Float16Array. */
function half(value: number): number {
  const size = Math.abs(value);
  const exponent = Math.max(-14, Math.floor(Math.log2(size)));
  return (value < 0 ? 0x8000 : 0) | (((exponent + 14) << 10) + Math.round((size / 2 ** exponent) * 1024));
}

/** The tiny checkpoint as a safetensors file. */
export function tinyCheckpoint(): Buffer {
  const under = (prefix: string, tensors: Tensor[]): Tensor[] => tensors.map(([name, shape]) => [prefix + name, shape]);
  const tensors: Tensor[] = [
    ...under("model.diffusion_model.", diffusionModel()),
    ...under("first_stage_model.", autoencoder()),
    ["text_encoders.placeholder", [1]],
  ];
  const random = seededRandom(1);
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const header: Record<string, unknown> = {};
  let offset = 0;
  const data = tensors.map(([name, shape]) => {
    const size = shape.reduce((product, side) => product * side, 1);
    const scale = 0.8 / Math.sqrt(size / (shape[0] ?? 1));
    const bytes = Buffer.alloc(size * 2);
    for (let index = 0; index < size; index++) {
      bytes.writeUInt16LE(half(shape.length > 1 ? normal() * scale : (CONSTANTS[name] ?? 0)), index * 2);
    }
    header[name] = { dtype: "F16", shape, data_offsets: [offset, offset + bytes.length] };
    offset += bytes.length;
    return bytes;
  });
  const json = JSON.stringify(header);
  const padded = Buffer.from(json.padEnd(Math.ceil(json.length / 8) * 8));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(padded.length));
  return Buffer.concat([length, padded, ...data]);
}
