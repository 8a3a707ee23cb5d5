// Everything here belongs to suite version 1: a change to a list or to the generator changes what a seed means.

/** Mulberry32: numbers in [0, 1), the same in every runtime. */
export function seededRandom(seed: number): () => number {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const COLOURS = ["red", "blue", "green", "yellow", "purple", "silver", "white", "black", "pink", "golden"];
const THINGS = ["teapot", "lantern", "violin", "sailboat", "tractor", "helmet", "kettle", "balloon", "clock", "canoe"];
const PLACES = ["on a beach", "in a forest", "in the snow", "on a rooftop", "in a desert", "by a river", "in a garden"];
const MEDIA = ["watercolor painting", "charcoal sketch", "woodcut print", "pastel drawing", "glass mosaic"];
const MOODS = ["at dawn", "at dusk", "in fog", "in moonlight", "in spring"];
const QUERIES = ["controlnet", "upscale", "video", "mask", "lora", "audio", "depth", "inpaint"];
const FILE_WORDS = ["aurora", "basalt", "cinder", "dune", "ember", "fjord", "glacier", "harbor", "indigo", "juniper"];
// No size, step count or denoise here is a tool's default, or within tolerance of one.
const SIDES = [320, 384, 448, 576, 640];
const STEPS = [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16];
const DENOISES = [0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65];

export interface Draw {
  subject(): string;
  restyle(): string;
  size(): { width: number; height: number };
  steps(): number;
  denoise(): number;
  query(): string;
  missingCheckpoint(): string;
}

/** Each scenario draws from its own stream, so leaving one out changes no other. */
export function createDraw(seed: number, stream: string): Draw {
  const random = seededRandom(
    [...`${stream}:${seed}`].reduce((hash, char) => Math.imul(hash ^ char.charCodeAt(0), 16777619), 2166136261),
  );
  const pick = <T>(items: T[]): T => items[Math.floor(random() * items.length)] as T;
  return {
    subject: () => `a ${pick(COLOURS)} ${pick(THINGS)} ${pick(PLACES)}`,
    restyle: () => `a ${pick(MEDIA)} ${pick(MOODS)}`,
    size() {
      const width = pick(SIDES);
      return { width, height: pick(SIDES.filter((side) => side !== width)) };
    },
    steps: () => pick(STEPS),
    denoise: () => pick(DENOISES),
    query: () => pick(QUERIES),
    missingCheckpoint: () => `${pick(FILE_WORDS)}-mix-v${100 + Math.floor(random() * 900)}.safetensors`,
  };
}
