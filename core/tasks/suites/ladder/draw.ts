import { pick, type Random } from "../../random.ts";
import type { Size } from "../../renders.ts";

// Every version of the ladder draws from these lists: a change to one changes what a stored seed means.

const COLOURS = ["red", "blue", "green", "yellow", "purple", "silver", "white", "black", "pink", "golden"];
const THINGS = ["teapot", "lantern", "violin", "sailboat", "tractor", "helmet", "kettle", "balloon", "clock", "canoe"];
const PLACES = ["on a beach", "in a forest", "in the snow", "on a rooftop", "in a desert", "by a river", "in a garden"];
const MEDIA = ["watercolor painting", "charcoal sketch", "woodcut print", "pastel drawing", "glass mosaic"];
const MOODS = ["at dawn", "at dusk", "in fog", "in moonlight", "in spring"];
export const QUERIES = ["controlnet", "upscale", "video", "mask", "lora", "audio", "depth", "inpaint"];
const FILE_WORDS = ["aurora", "basalt", "cinder", "dune", "ember", "fjord", "glacier", "harbor", "indigo", "juniper"];
// No size, step count or denoise here is a tool's default, or within tolerance of one.
const SIDES = [320, 384, 448, 576, 640];
export const STEPS = [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16];
export const DENOISES = [0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65];

export function drawSubject(random: Random): string {
  return `a ${pick(random, COLOURS)} ${pick(random, THINGS)} ${pick(random, PLACES)}`;
}

export function drawRestyle(random: Random): string {
  return `a ${pick(random, MEDIA)} ${pick(random, MOODS)}`;
}

export function drawSize(random: Random): Size {
  const width = pick(random, SIDES);
  const others = SIDES.filter((side) => side !== width);
  return { width, height: pick(random, others) };
}

export function drawMissingCheckpoint(random: Random): string {
  return `${pick(random, FILE_WORDS)}-mix-v${100 + Math.floor(random() * 900)}.safetensors`;
}
