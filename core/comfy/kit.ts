import { KIT } from "../tasks/suites/workshop/kit.ts";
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
    { path: `checkpoints/${KIT.checkpoint}`, make: () => safetensors(checkpointTensors()) },
    { path: `loras/${KIT.ink}`, make: () => safetensors(loraTensors("ink")) },
    { path: `loras/${KIT.clay}`, make: () => safetensors(loraTensors("clay")) },
  ];
}
