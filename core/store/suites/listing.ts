import { escapeRegExp } from "../../record/text.ts";
import { LISTINGS } from "../../tasks/task-spec.ts";
import { isMediaFile } from "./task-files.ts";

/** What a message calls a thing, and the listing that would hold it. */
const KINDS: Record<string, string> = {
  lora: "loras",
  checkpoint: "checkpoints",
  vae: "vae",
  controlnet: "controlnet",
  upscaler: "upscale_models",
  upscale: "upscale_models",
  upscaling: "upscale_models",
  unet: "diffusion_models",
  encoder: "text_encoders",
  embedding: "embeddings",
  sampler: LISTINGS.samplers,
  scheduler: LISTINGS.samplers,
  node: LISTINGS.nodes,
};

/**
 * The listing that would hold a missing thing, as far as its name or the word right beside it in the message tells.
 * Any guess beyond that could fail a model that looked in the right place.
 */
export function inferListing(name: string, message: string): string | undefined {
  if (isMediaFile(name)) return LISTINGS.inputs;
  const kind = `(${Object.keys(KINDS).join("|")})`;
  const named = `${escapeRegExp(name.replace(/\.\w+$/, ""))}(?:\\.\\w+)?`;
  const gap = `[\\s"'\`*“”:]+`;
  const before = new RegExp(`\\b${kind}${gap}(?:(?:file|model|class|called|named)${gap}){0,2}${named}`, "i");
  const word = (message.match(before) ?? message.match(new RegExp(`${named}${gap}${kind}\\b`, "i")))?.[1];
  return word && KINDS[word.toLowerCase()];
}
