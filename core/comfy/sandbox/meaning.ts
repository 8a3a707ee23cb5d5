import { hash } from "node:crypto";

// The sandbox runs no model. It names what a sampler would compute, so that graphs that mean the same get the same
// name, and with it the same pixels, and all others get different ones.

/** A stretch of a sampler's schedule. One with no noise adds none. */
export interface Pass {
  settings: Record<string, unknown>;
  /** The seed, and the place in the batch. */
  noise: [number, number] | undefined;
  length: number;
  start: number;
  end: number;
  leavesNoise: boolean;
}

/** One latent of a batch, with the size of its picture. What it decodes to follows from `source`. */
export interface Latent {
  width: number;
  height: number;
  source: string;
  /** If a sampler left it unfinished: how it began. */
  begun?: { from: Latent; pass: Pass };
}

export function digest(value: unknown): string {
  return hash("sha256", JSON.stringify(value));
}

export const eighths = (side: number): number => Math.floor(side / 8) * 8;

export function nameLatent(meaning: unknown, width: number, height: number): Latent {
  if (!(width >= 1 && height >= 1)) throw new Error("Input and output sizes should be greater than 0");
  return { width, height, source: digest([meaning, width, height]) };
}

export function resizeLatent(from: Latent, width: number, height: number, method: string, crops: boolean): Latent {
  if (width === from.width && height === from.height) return from;
  const isCut = crops && width * from.height !== height * from.width;
  return nameLatent([from.source, method, isCut], width, height);
}

/** A model is its checkpoint and its LoRAs, in no order. */
export function withLora(model: string[], name: string, strength: number): string[] {
  return strength === 0 ? model : [...model, `${name}:${strength}`].sort();
}

export function sampled(latent: Latent, pass: Pass): Latent {
  if (pass.start >= pass.end) return latent;
  const { begun } = latent;
  const planOf = ({ settings, length }: Pass): string => digest([settings, length]);
  // Euler remembers no earlier step, so it can be stopped and taken up again.
  const goesOn = !pass.noise && pass.settings.sampler_name === "euler" && begun?.pass.end === pass.start;
  if (goesOn && planOf(begun.pass) === planOf(pass))
    return sampled(begun.from, { ...begun.pass, end: pass.end, leavesNoise: pass.leavesNoise });
  const { noise, start, end, leavesNoise } = pass;
  const kept = start === 0 && noise ? null : latent.source;
  const made = nameLatent([planOf(pass), noise, start, end, leavesNoise, kept], latent.width, latent.height);
  return leavesNoise ? { ...made, begun: { from: latent, pass } } : made;
}
