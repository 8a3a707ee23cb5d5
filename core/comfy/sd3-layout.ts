// The tensors of the smallest SD3 that ComfyUI loads: it infers the model's size from these shapes.

export type Slot = [name: string, shape: number[]];

export const WIDTH = 64;
export const LATENT_CHANNELS = 16;
/** The side of the square of position embeddings, in patches of 16 pixels. */
export const GRID = 128;

function layer(name: string, shape: number[]): Slot[] {
  return [
    [`${name}.weight`, shape],
    [`${name}.bias`, shape.slice(0, 1)],
  ];
}

export function diffusionModel(): Slot[] {
  const linear = (name: string, outputs: number, inputs = WIDTH): Slot[] => layer(name, [outputs, inputs]);
  return [
    ["pos_embed", [1, GRID * GRID, WIDTH]],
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

/** TAESD, which ComfyUI takes as a checkpoint's VAE. */
export function autoencoder(): Slot[] {
  const conv = (name: string, outputs = WIDTH, inputs = WIDTH): Slot[] => layer(name, [outputs, inputs, 3, 3]);
  const blocks = (part: string, places: number[]): Slot[] =>
    places.flatMap((place) => [0, 2, 4].flatMap((inner) => conv(`${part}.${place}.conv.${inner}`)));
  const resizers = (part: string, places: number[]): Slot[] =>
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

/** CLIP-L, whose size ComfyUI does not infer: it has to be whole. */
export function textEncoder(): Slot[] {
  const width = 768;
  const block = (name: string): Slot[] => [
    ...["q", "k", "v", "out"].flatMap((part) => layer(`${name}.self_attn.${part}_proj`, [width, width])),
    ...layer(`${name}.mlp.fc1`, [4 * width, width]),
    ...layer(`${name}.mlp.fc2`, [width, 4 * width]),
    ...layer(`${name}.layer_norm1`, [width]),
    ...layer(`${name}.layer_norm2`, [width]),
  ];
  return [
    ["text_model.embeddings.token_embedding.weight", [49408, width]],
    ["text_model.embeddings.position_embedding.weight", [77, width]],
    ...Array.from({ length: 12 }, (_, depth) => block(`text_model.encoder.layers.${depth}`)).flat(),
    ...layer("text_model.final_layer_norm", [width]),
    ["text_projection.weight", [width, width]],
  ];
}

export function under(prefix: string, slots: Slot[]): Slot[] {
  return slots.map(([name, shape]) => [prefix + name, shape]);
}
