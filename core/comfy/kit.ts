import { checkpointTensors, loraTensors } from "./kit-weights.ts";
import { safetensors } from "./safetensors.ts";

export interface KitFile {
  /** Relative to ComfyUI's models folder. */
  path: string;
  make(): Buffer;
}

/** A checkpoint that listens to its prompt and two LoRAs for it, with the same bytes on every machine. */
export function kitFiles(): KitFile[] {
  return [
    { path: "checkpoints/arena-kit.safetensors", make: () => safetensors(checkpointTensors()) },
    { path: "loras/arena-ink.safetensors", make: () => safetensors(loraTensors("ink")) },
    { path: "loras/arena-clay.safetensors", make: () => safetensors(loraTensors("clay")) },
  ];
}
