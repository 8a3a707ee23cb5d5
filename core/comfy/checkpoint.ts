import { seededRandom } from "../tasks/random.ts";
import { countValues, half, safetensors, type Tensor } from "./safetensors.ts";
import { autoencoder, diffusionModel, type Slot, under } from "./sd3-layout.ts";

// ComfyUI conditions on zeros when there is no text encoder. The picture is noise that changes with the seed, not the
// text.

const CONSTANTS: Record<string, number> = {
  "first_stage_model.vae_scale": 1,
  "first_stage_model.taesd_decoder.19.bias": 0.5,
};

/** The tiny checkpoint as a safetensors file. */
export function tinyCheckpoint(): Buffer {
  const slots: Slot[] = [
    ...under("model.diffusion_model.", diffusionModel()),
    ...under("first_stage_model.", autoencoder()),
    ["text_encoders.placeholder", [1]],
  ];
  const random = seededRandom(1);
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const tensors = slots.map(([name, shape]): Tensor => {
    const scale = 0.8 / Math.sqrt(countValues(shape.slice(1)));
    return { name, shape, bitsAt: () => half(shape.length > 1 ? normal() * scale : (CONSTANTS[name] ?? 0)) };
  });
  return safetensors(tensors);
}
