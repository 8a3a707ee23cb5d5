import { between, pick, type Random, shuffled } from "../../random.ts";
import type { Source } from "../../task-spec.ts";
import { type Lora, PLAIN, type Sheet, type Shot, type Size, sheet, solidMask } from "./hand.ts";
import { assemble, node, saved } from "./wires.ts";

// A change to these lists changes what a stored seed means.

const COLOURS = ["red", "blue", "green", "yellow", "purple", "silver", "white", "black", "pink", "golden"];
const THINGS = ["teapot", "lantern", "violin", "sailboat", "tractor", "helmet", "kettle", "balloon", "clock", "canoe"];
const PLACES = ["on a beach", "in a forest", "in the snow", "on a rooftop", "in a desert", "by a river", "in a garden"];
const NEGATIVES = ["blurry", "watermark, text", "low contrast", "grainy, dull", "cropped, noisy"];
const SIZES: Size[] = [
  { width: 192, height: 128 },
  { width: 128, height: 192 },
  { width: 160, height: 128 },
  { width: 128, height: 96 },
  { width: 96, height: 160 },
];
export const LORAS = ["arena-ink", "arena-clay"];
/** Named like the kit's own, so that a message gives nothing away. */
export const ABSENT_LORAS = ["arena-neon", "arena-oil", "arena-chalk", "arena-felt", "arena-wax", "arena-glass"];

/** Prompts that share no colour and no thing. */
export function drawPrompts(random: Random, count: number): string[] {
  const [colours, things] = [shuffled(random, COLOURS), shuffled(random, THINGS)];
  return Array.from({ length: count }, (_, index) => `a ${colours[index]} ${things[index]} ${pick(random, PLACES)}`);
}

/** A prompt's colour, another, and the prompt with that one. */
export function recoloured(random: Random, prompt: string): { from: string; to: string; prompt: string } {
  const [, from = ""] = prompt.split(" ");
  const to = pick(
    random,
    COLOURS.filter((colour) => colour !== from),
  );
  return { from, to, prompt: prompt.replace(from, to) };
}

/** Its sampler adds no noise on the way, so a picture is the same alone and in a batch. */
export function drawShot(random: Random, fixed: Partial<Shot> = {}): Shot {
  return {
    prompt: drawPrompts(random, 1).join(),
    negative: pick(random, NEGATIVES),
    ...pick(random, SIZES),
    seed: between(random, 1_000, 999_999),
    steps: between(random, 5, 8),
    cfg: between(random, 3, 5.5, 0.5),
    sampler: pick(random, ["euler", "dpmpp_2m", "heun"]),
    scheduler: pick(random, ["simple", "sgm_uniform", "beta", "normal"]),
    loras: [],
    ...fixed,
  };
}

/** Both of the kit's LoRAs, in either order. Past a strength of 1, pictures begin to clip. */
export function drawLoras(random: Random): [Lora, Lora] {
  return shuffled(random, LORAS).map((name) => ({ name, strength: between(random, 0.4, 0.8, 0.1) })) as [Lora, Lora];
}

export function sourceOf({ wire }: Sheet): Source {
  return { graph: assemble([saved(wire)]) };
}

/** A picture to stand for a user's photo. */
export function drawPhoto(random: Random, size: Size): Sheet {
  return PLAIN.render(drawShot(random, { ...size, steps: 4, sampler: "euler" }));
}

/** A picture that fades to transparent at its edges, by another width on each side. */
export function drawLogo(random: Random, size: Size): Sheet {
  const [left, top, right, bottom] = [size.width / 4, size.height / 8, size.width / 8, size.height / 4];
  const opacity = node("FeatherMask", { mask: solidMask(size), left, top, right, bottom });
  const alpha = node("InvertMask", { mask: opacity });
  return sheet(node("JoinImageWithAlpha", { image: drawPhoto(random, size).wire, alpha }), size);
}
