import { createHash } from "node:crypto";

// The sandbox computes nothing. It names what each node would compute, so that graphs that mean the same get the same
// name, and with it the same pixels, and all others get different ones.

/** A stretch of a sampler's schedule. One with no seed adds no noise. */
export interface Pass {
  settings: Record<string, unknown>;
  seed: number | undefined;
  length: number;
  start: number;
  end: number;
  leavesNoise: boolean;
}

/** An image or a latent. Its pixels follow from `source`, unless it is a file's. */
export interface Raster {
  width: number;
  height: number;
  batch: number;
  source: string;
  /** It is one colour, at any size and all through its batch. */
  isFlat?: boolean;
  png?: Uint8Array;
  /** For a latent that a sampler left unfinished: how it began. */
  begun?: { from: Raster; pass: Pass };
}

/** The first picture of a batch is what it would be alone. */
const NO_PART_OF_MEANING = ["png", "begun", "batch"];

export function digest(value: unknown): string {
  const text = JSON.stringify(value, (key, item: unknown) => (NO_PART_OF_MEANING.includes(key) ? undefined : item));
  return createHash("sha256").update(text).digest("hex");
}

export const eighths = (side: number): number => Math.floor(side / 8) * 8;

export function raster(meaning: unknown, width: number, height: number, batch: number): Raster {
  if (!(width >= 1 && height >= 1)) throw new Error("Input and output sizes should be greater than 0");
  return { width, height, batch, source: digest(meaning) };
}

export function resized(from: Raster, width: number, height: number, method: string, crops: boolean): Raster {
  if (width === from.width && height === from.height) return from;
  const isCut = crops && width * from.height !== height * from.width;
  const made = raster([from, width, height, method, isCut], width, height, from.batch);
  return from.isFlat ? { ...made, source: from.source, isFlat: true } : made;
}

/** A model is its checkpoint and its LoRAs, in no order. */
export function withLora(model: string[], name: string, strength: number): string[] {
  return strength === 0 ? model : [...model, `${name}:${strength}`].sort();
}

export function sampled(latent: Raster, pass: Pass): Raster {
  if (pass.start >= pass.end) return latent;
  const { begun } = latent;
  const planOf = ({ settings, length }: Pass): string => digest([settings, length]);
  // Euler remembers no earlier step, so it can be stopped and taken up again.
  const goesOn = pass.seed === undefined && pass.settings.sampler_name === "euler" && begun?.pass.end === pass.start;
  if (goesOn && planOf(begun.pass) === planOf(pass))
    return sampled(begun.from, { ...begun.pass, end: pass.end, leavesNoise: pass.leavesNoise });
  const { seed, start, end, leavesNoise } = pass;
  const kept = start === 0 && seed !== undefined ? null : latent.source;
  const { width, height, batch } = latent;
  const made = raster([planOf(pass), seed, start, end, leavesNoise, kept, width, height], width, height, batch);
  return leavesNoise ? { ...made, begun: { from: latent, pass } } : made;
}
