import type { Workflow } from "../../moves.ts";
import { between, pick, shuffled, tidy } from "../../random.ts";
import type { Source } from "../../task-spec.ts";
import { drawLoras, drawPrompts, drawShot, recoloured } from "./draw.ts";
import { type Box, decode, type Hand, load, PLAIN, type Sheet, type Shot, scheduleLength, sheet } from "./hand.ts";
import { drawTwoPasses, twoPasses } from "./passes.ts";
import { graphFor, order, workshopTask } from "./task.ts";
import { assemble, node, saved } from "./wires.ts";

// Level 3: a picture to make again, with one change, from what the server knows of it.

const embedding = (picture: Sheet): Source => ({ graph: graphFor(picture), embedded: true });

export const remake = workshopTask({
  id: "remake",
  level: 3,
  title: "Make a PNG again from its embedded workflow, with one change",
  needs: ["metadata"],
  make(random) {
    const [lora, other] = drawLoras(random);
    const drawn = drawTwoPasses(random, [lora, other]);
    // Only a sampler that remembers no earlier step can change its model on the way.
    const [first, second] = [drawn.first, drawn.second].map((shot) => ({ ...shot, sampler: "euler" })) as [Shot, Shot];
    const passes = { ...drawn, first, second };
    // The first of two LoRAs, which both passes share: it cannot be changed where it stands.
    const loras = [{ ...lora, strength: tidy(lora.strength - 0.3) }, other];
    const last = between(random, 2, 3);
    const message =
      `Make the input file poster.png again, with one change: in the last ${last} steps of its last sampling pass, and only ` +
      `there, take 0.3 off the strength of ${lora.name}. That pass must stay one unbroken schedule, with the same noise ` +
      "and noise levels as before. I no longer have the workflow, but ComfyUI saved this file itself.";
    const build = (hand: Hand, values: { length: number; last: number }): Sheet => {
      const { factor, method } = passes;
      const [whole, at] = [{ ...second, steps: values.length }, values.length - values.last];
      const enlarged = hand.enlargeLatent(hand.sample(first), first, factor, method);
      const begun = hand.stretch(whole, enlarged, values.length - second.steps, at, true);
      const size = { width: first.width * factor, height: first.height * factor };
      return decode(hand.stretch({ ...whole, loras }, begun, at, values.length, false), size);
    };
    const length = scheduleLength(second.steps, passes.denoise);
    const slips = { "a longer schedule": { length: length + 1 }, "the last step alone": { last: 1 } };
    return {
      pictures: { "poster.png": embedding(twoPasses(PLAIN, passes)) },
      turns: [order(message, build, { length, last }, slips)],
    };
  },
});

interface Descent {
  origin: Shot;
  restyle: Shot;
  box: Box;
  isMirrored: boolean;
}

export const lineage = workshopTask({
  id: "lineage",
  level: 3,
  title: "Trace a picture back through three files, and change its source",
  needs: ["metadata"],
  make(random) {
    const origin = drawShot(random, { width: 192, height: 128 });
    const [rival, restyle] = [
      { ...origin, seed: origin.seed + 1 },
      drawShot(random, { loras: drawLoras(random).slice(0, 1) }),
    ];
    const box = { x: between(random, 8, 56), y: between(random, 4, 28), width: 128, height: 96 };
    const denoise = between(random, 0.35, 0.5, 0.05);
    const [first = "", second = "", cutName = "", otherCut = ""] = shuffled(random, [3, 4, 7, 8]).map(
      (n) => `ComfyUI_0000${n}_.png`,
    );
    const cut = (hand: Hand, from: Sheet, at: Box, isMirrored = true): Sheet =>
      hand.crop(isMirrored ? hand.mirror(from) : from, at);
    const cover = (hand: Hand, from: Sheet, shot: Shot): Sheet =>
      hand.scale(hand.repaint(shot, from, denoise), { width: 192, height: 144 }, "bicubic");
    const build = (hand: Hand, values: Descent): Sheet =>
      cover(hand, cut(hand, hand.render(values.origin), values.box, values.isMirrored), values.restyle);
    const { to, prompt } = recoloured(random, origin.prompt);
    const message =
      "The input file cover.png was made in several jobs, each from the file that the one before had saved, and the " +
      "first from text alone. Those files are all in the input folder, among others, as ComfyUI saved them. Make " +
      `cover.png again with one change: in the prompt of that first job, replace the colour word by "${to}". Do the ` +
      "whole chain in one graph, with no file loaded, and save only its end.";
    return {
      pictures: {
        [first]: embedding(PLAIN.render(origin)),
        [second]: embedding(PLAIN.render(rival)),
        [cutName]: embedding(cut(PLAIN, load(first, origin), box)),
        [otherCut]: embedding(cut(PLAIN, load(second, origin), box, false)),
        "cover.png": embedding(cover(PLAIN, load(cutName, box), restyle)),
      },
      turns: [
        order<Descent>(
          message,
          build,
          { origin: { ...origin, prompt }, restyle, box, isMirrored: true },
          {
            "the other render": { origin: { ...rival, prompt } },
            "not mirrored": { isMirrored: false },
            "no change": { origin },
          },
        ),
      ],
    };
  },
});

export const recall = workshopTask({
  id: "recall",
  level: 3,
  title: "Make one picture of an earlier batch again, from the history",
  make(random) {
    const [lora, other] = drawLoras(random);
    const [prompt = "", otherPrompt = ""] = drawPrompts(random, 2);
    const base = drawShot(random, { prompt, width: 96, height: 64, steps: 5 });
    const variant = (change: Partial<Shot>): Shot => ({
      ...base,
      seed: between(random, 1_000, 999_999),
      cfg: between(random, 3, 5.5, 0.5),
      ...change,
    });
    const batch = (hand: Hand, shot: Shot): Sheet => decode(hand.sample(shot, hand.empty(shot, 4)), shot);
    const job = (shot: Shot, idle = PLAIN.model([])): Workflow =>
      assemble([saved(batch(PLAIN, shot).wire, "ComfyUI"), idle]);
    const [older, wanted, unlinked] = [
      variant({ loras: [lora] }),
      variant({ loras: [other, lora] }),
      variant({ loras: [other] }),
    ];
    const later = [
      job(unlinked, PLAIN.model([other, lora])),
      job(variant({ prompt: otherPrompt, loras: [lora] })),
      job(variant({ loras: [{ ...lora, strength: 0 }] })),
    ];
    const place = pick(random, [1, 2, 3]);
    const steps = base.steps + between(random, 2, 4);
    const message =
      `The history holds my earlier jobs. Find the latest one that rendered a ${prompt.split(" ")[2]} and in which ` +
      `the LoRA ${lora.name} really affected the pictures. I like the ${["first", "second", "third", "fourth"][place]} ` +
      `picture of its batch. Make that one again, from the same noise, with ${steps} steps and no other change. Save it alone.`;
    const build = (hand: Hand, { shot, index }: { shot: Shot; index: number }): Sheet => {
      const part = { batch_index: index, length: 1 };
      if (hand.way === "plain") return sheet(node("ImageFromBatch", { image: batch(hand, shot).wire, ...part }), shot);
      return decode(hand.sample(shot, node("LatentFromBatch", { samples: hand.empty(shot, 4), ...part })), shot);
    };
    return {
      history: [job(older), job(wanted), ...shuffled(random, later)],
      turns: [
        order(
          message,
          build,
          { shot: { ...wanted, steps }, index: place },
          {
            "the batch's first": { index: 0 },
            "the job whose LoRA feeds nothing": { shot: { ...unlinked, steps } },
          },
        ),
      ],
    };
  },
});
