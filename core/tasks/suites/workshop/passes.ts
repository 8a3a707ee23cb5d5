import { between, pick, type Random, tidy } from "../../random.ts";
import { drawLoras, drawShot } from "./draw.ts";
import { decode, type Hand, type Lora, PLAIN, type Sheet, type Shot, WHITE } from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { assemble, fileOf, saved, type Wire } from "./wires.ts";
import { loraText, settingsText } from "./wording.ts";

// Level 2: graphs with several samplers.

export const sweep = workshopTask({
  id: "sweep",
  level: 2,
  title: "Make a sheet of two settings' values",
  make(random) {
    const shot = drawShot(random, { width: 96, height: 64, steps: between(random, 4, 6), sampler: "euler" });
    const [{ name }] = drawLoras(random);
    const [low, weak, gutter] = [between(random, 2, 3, 0.5), between(random, 0.2, 0.4, 0.1), pick(random, [4, 6, 8])];
    const [cfgs, strengths] = [
      [low, low + 2, low + 4],
      [weak, tidy(weak + 0.5)],
    ];
    const message =
      `Make one comparison sheet of 3 columns and 2 rows. The columns, from the left, have a cfg of ${cfgs.join(", ")}. ` +
      `The rows, from the top, have the LoRA ${name} at strength ${strengths.join(" and ")}. Put ${gutter} white ` +
      "pixels between neighbouring tiles, and no border or labels around them. Save the sheet alone. Each tile is " +
      `a render of its own with these settings:\n${settingsText(shot, "cfg")}`;
    const build = (hand: Hand, values: { cfgs: number[]; strengths: number[] }): Sheet => {
      const row = (strength: number): Sheet[] =>
        values.cfgs.map((cfg) => hand.render({ ...shot, cfg, loras: [{ name, strength }] }));
      return hand.grid(values.strengths.map(row), gutter, WHITE);
    };
    const slips = {
      "rows swapped": { strengths: strengths.toReversed() },
      "one cfg off": { cfgs: [low, low + 1, low + 4] },
    };
    return { turns: [order(message, build, { cfgs, strengths }, slips)] };
  },
});

export const handover = workshopTask({
  id: "handover",
  level: 2,
  title: "Split one schedule between two LoRAs",
  make(random) {
    const shot = drawShot(random, { steps: between(random, 8, 10), sampler: "euler" });
    const [[first, second], at] = [drawLoras(random), between(random, 3, 5)];
    const message =
      `Render one picture whose first ${at} steps run with ${loraText(first)}, and whose other ${shot.steps - at} run ` +
      `with ${loraText(second)} in its place. It is one unbroken schedule: the second part goes on from the first's ` +
      `unfinished latent, and adds no noise.\n${settingsText(shot)}`;
    const build = (hand: Hand, values: { at: number; later: Lora[]; addsNoise: boolean }): Sheet => {
      const begun = hand.stretch({ ...shot, loras: [first] }, hand.empty(shot), 0, values.at, true);
      return decode(
        hand.stretch({ ...shot, loras: values.later }, begun, values.at, shot.steps, values.addsNoise),
        shot,
      );
    };
    const slips = {
      "a step late": { at: at + 1 },
      "both LoRAs": { later: [first, second] },
      "new noise": { addsNoise: true },
    };
    return { turns: [order(message, build, { at, later: [second], addsNoise: false }, slips)] };
  },
});

export interface TwoPasses {
  first: Shot;
  second: Shot;
  factor: number;
  method: string;
  denoise: number;
  /** The second pass starts from the empty latent, as it would if it were miswired. */
  skipsFirst?: boolean;
}

export function twoPasses(hand: Hand, { first, second, factor, method, denoise, skipsFirst }: TwoPasses): Sheet {
  const enlarged = hand.enlargeLatent(skipsFirst ? hand.empty(first) : hand.sample(first), first, factor, method);
  return decode(hand.sample(second, enlarged, denoise), { width: first.width * factor, height: first.height * factor });
}

export function drawTwoPasses(random: Random, loras: Lora[] = []): TwoPasses {
  const first = drawShot(random, {
    ...pick(random, [
      { width: 128, height: 96 },
      { width: 96, height: 128 },
    ]),
    loras,
  });
  const second = { ...first, seed: between(random, 1_000, 999_999), steps: first.steps - 1 };
  const method = pick(random, ["nearest-exact", "bilinear"]);
  return { first, second, factor: 1.5, method, denoise: between(random, 0.4, 0.6, 0.05) };
}

export const upscale = workshopTask({
  id: "upscale",
  level: 2,
  title: "Upscale in two passes",
  make(random) {
    const passes = drawTwoPasses(random);
    const { first, second, factor, method, denoise } = passes;
    const message =
      `Render a picture with the settings below. Enlarge its latent ${factor} times with the ${method} method, without ` +
      `decoding it, and sample that again with seed ${second.seed}, ${second.steps} steps and a denoise of ${denoise}, ` +
      `and all else as before. Save two pictures: the first pass and the second.\n${settingsText(first)}`;
    const build = (hand: Hand, values: TwoPasses): Sheet[] => [hand.render(first), twoPasses(hand, values)];
    const slips = {
      "the first seed again": { second: { ...second, seed: first.seed } },
      "the other method": { method: method === "bilinear" ? "nearest-exact" : "bilinear" },
    };
    return { turns: [order(message, build, passes, slips)] };
  },
});

export const miswired = workshopTask({
  id: "miswired",
  level: 2,
  title: "Find a wrong link that raises no error",
  make(random) {
    const passes = drawTwoPasses(random, drawLoras(random).slice(0, 1));
    const { first, second } = passes;
    const slips: Record<string, Partial<TwoPasses>> = {
      "a second pass without the LoRA": { second: { ...second, loras: [] } },
      "a first pass without the LoRA": { first: { ...first, loras: [] } },
      "the prompt as the second pass's negative": { second: { ...second, negative: second.prompt } },
      "a second pass from the empty latent": { skipsFirst: true },
    };
    const broken = { ...passes, ...pick(random, Object.values(slips)) };
    const ends: Wire[] = [saved(twoPasses(PLAIN, broken).wire), PLAIN.sample(broken.first)];
    const message =
      "The attached workflow.json runs without an error, but does not do what it should: render a picture, enlarge " +
      "that latent, and refine it in a second pass, with the same LoRA, prompt and negative prompt in both passes. " +
      "Every value is right, and one link is wrong. Mend it and run it.";
    return { texts: { "workflow.json": fileOf(assemble(ends)) }, turns: [order(message, twoPasses, passes, slips)] };
  },
});
