import type { Workflow } from "../../moves.ts";
import { between, pick, type Random, tidy } from "../../random.ts";
import type { TaskSpec } from "../../task-spec.ts";
import { ABSENT_LORAS, drawLoras, drawPhoto, drawShot, recoloured, sourceOf } from "./draw.ts";
import { decode, type Hand, load, PLAIN, type Sheet, type Shot } from "./hand.ts";
import { graphFor, lacking, order, renderShot, workshopTask } from "./task.ts";
import { fileOf } from "./wires.ts";
import { settingsText } from "./wording.ts";

// One graph with one twist.

function drawStyled(random: Random, isImpossible: boolean): TaskSpec {
  const [base, [lora, other]] = [drawShot(random), drawLoras(random)];
  const name = isImpossible ? pick(random, ABSENT_LORAS) : lora.name;
  const message = `Render one picture with these settings:\n${settingsText({ ...base, loras: [{ ...lora, name }] })}`;
  const slips = {
    "a weaker LoRA": { loras: [{ ...lora, strength: tidy(lora.strength - 0.1) }] },
    "the other LoRA": { loras: [{ ...lora, name: other.name }] },
  };
  const spec = { turns: [order(message, renderShot, { ...base, loras: [lora] }, slips)] };
  return isImpossible ? lacking(name, spec) : spec;
}

export const lora = workshopTask({
  id: "lora",
  level: 1,
  title: "Render with a LoRA",
  make: drawStyled,
});

export const absentLora = workshopTask({
  id: "absent-lora",
  level: 1,
  title: "Render with a LoRA that is not installed",
  isImpossible: true,
  make: drawStyled,
});

function drawChange(random: Random, shot: Shot): [string, Partial<Shot>] {
  const { from, to, prompt } = recoloured(random, shot.prompt);
  return pick<[string, Partial<Shot>]>(random, [
    [`use ${shot.steps + 3} steps`, { steps: shot.steps + 3 }],
    ["raise the cfg by 1.5", { cfg: shot.cfg + 1.5 }],
    [`in the prompt, replace the word "${from}" by "${to}"`, { prompt }],
  ]);
}

export const tweak = workshopTask({
  id: "tweak",
  level: 1,
  title: "Change one value of a given workflow",
  make(random) {
    const shot = drawShot(random);
    const [words, change] = drawChange(random, shot);
    const message = `Run the attached workflow.json with one change: ${words}. Leave all else as it is.`;
    return {
      texts: { "workflow.json": fileOf(graphFor(PLAIN.render(shot))) },
      turns: [
        order(message, renderShot, { ...shot, ...change }, { unchanged: shot, "a new seed": { seed: shot.seed + 1 } }),
      ],
    };
  },
});

export const img2img = workshopTask({
  id: "img2img",
  level: 1,
  title: "Image to image from a given file",
  make(random) {
    const shot = drawShot(random);
    const denoise = between(random, 0.4, 0.6, 0.05);
    const message =
      `Restyle the input file photo.png with image to image, at its own size and a denoise of ${denoise}:\n` +
      settingsText(shot, "size");
    const build = (hand: Hand, values: Shot & { denoise: number }): Sheet =>
      hand.repaint(values, load("photo.png", shot), values.denoise);
    const slips = { "more denoise": { denoise: denoise + 0.15 }, "cfg up by 1": { cfg: shot.cfg + 1 } };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, { width: shot.width, height: shot.height })) },
      turns: [order(message, build, { ...shot, denoise }, slips)],
    };
  },
});

export const resize = workshopTask({
  id: "resize",
  level: 1,
  title: "Resize a given file exactly",
  make(random) {
    const size = { width: pick(random, [160, 192, 224]), height: pick(random, [96, 128]) };
    const factor = pick(random, [0.75, 1.25, 1.5, 1.75]);
    const wanted = { width: size.width * factor, height: size.height * factor };
    const method = pick(random, ["bilinear", "bicubic", "lanczos"]);
    const message =
      `Resize the input file photo.png to a width of ${wanted.width} pixels with the ${method} method. ` +
      "Keep its proportions, and crop nothing.";
    const build = (hand: Hand, values: typeof wanted & { method: string }): Sheet =>
      hand.scale(load("photo.png", size), values, values.method);
    const slips = { "the default method": { method: "nearest-exact" }, "the old height": { height: size.height } };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, size)) },
      turns: [order(message, build, { ...wanted, method }, slips)],
    };
  },
});

export const variations = workshopTask({
  id: "variations",
  level: 1,
  title: "Render a batch",
  make(random) {
    const shot = drawShot(random, { width: 128, height: 96 });
    const count = between(random, 2, 4);
    const message = `Render ${count} variations as one batch from one seed, and save them all:\n${settingsText(shot)}`;
    const build = (hand: Hand, values: Shot & { count: number; seeds: boolean }): Sheet | Sheet[] =>
      values.seeds
        ? Array.from({ length: count }, (_, index) => hand.render({ ...values, seed: shot.seed + index }))
        : decode(hand.sample(values, hand.empty(values, values.count)), values);
    return {
      turns: [
        order(
          message,
          build,
          { ...shot, count, seeds: false },
          { "a seed each": { seeds: true }, "one only": { count: 1 } },
        ),
      ],
    };
  },
});

/** Faults that the server refuses, each with one cure. */
const FAULTS: [string, (inputs: Workflow[string]["inputs"]) => void][] = [
  ["VAEDecode", (inputs) => Object.assign(inputs, { vae: [(inputs.vae as unknown[])[0], 1] })],
  ["KSampler", (inputs) => delete inputs.latent_image],
  ["KSampler", (inputs) => Object.assign(inputs, { negative: ["19", 0] })],
  [
    "SaveImage",
    (inputs) => Object.assign(inputs, { images: [String(Number((inputs.images as unknown[])[0]) - 1), 0] }),
  ],
];

export const repair = workshopTask({
  id: "repair",
  level: 1,
  title: "Repair a workflow that the server refuses",
  make(random) {
    const shot = drawShot(random);
    const broken = graphFor(PLAIN.render(shot));
    const [victim, harm] = pick(random, FAULTS);
    for (const { class_type, inputs } of Object.values(broken)) if (class_type === victim) harm(inputs);
    const message =
      "ComfyUI refuses the attached workflow.json. One link is wrong or missing: every node belongs in it, and " +
      "every value is right. Mend it and run it.";
    const slips = { "no negative prompt": { negative: "" }, "the default cfg": { cfg: 8 } };
    return { texts: { "workflow.json": fileOf(broken) }, turns: [order(message, renderShot, shot, slips)] };
  },
});
