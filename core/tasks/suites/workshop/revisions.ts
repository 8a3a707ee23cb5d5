import { between, tidy } from "../../random.ts";
import { drawLoras, drawShot, recoloured } from "./draw.ts";
import type { Hand, Sheet, Shot } from "./hand.ts";
import { order, renderShot, workshopTask } from "./task.ts";
import { settingsText } from "./wording.ts";

const renderPair = (hand: Hand, { one, other }: Record<"one" | "other", Shot>): Sheet[] =>
  [one, other].map((shot) => hand.render(shot));

export const revisions = workshopTask({
  id: "revisions",
  level: 3,
  title: "Revise a render's settings over five turns",
  turns: 5,
  make(random) {
    const [lora, extra] = drawLoras(random);
    const first = drawShot(random, { loras: [lora] });
    const [raise, more] = [between(random, 1, 2, 0.5), between(random, 2, 3)];
    const added = { name: extra.name, strength: tidy(lora.strength / 2) };
    const second = { ...first, cfg: first.cfg + raise, negative: `${first.negative}, flat`, loras: [lora, added] };
    const { from, to, prompt } = recoloured(random, first.prompt);
    const weaker = { ...lora, strength: tidy(lora.strength - 0.3) };
    const turned = { width: first.height, height: first.width };
    const third = {
      ...second,
      ...turned,
      prompt,
      steps: first.steps + more,
      cfg: second.cfg - 0.5,
      loras: [weaker, added],
    };
    const fourth = { ...third, cfg: first.cfg - 0.5, negative: first.negative, loras: [weaker] };
    const one = { ...second, prompt, seed: first.seed + third.steps };
    const other = {
      ...fourth,
      width: first.width,
      height: first.height,
      loras: [{ ...added, strength: weaker.strength }],
    };
    return {
      turns: [
        order(`Render one picture with these settings:\n${settingsText(first)}`, renderShot, first, {
          "no LoRA": { loras: [] },
          "a step more": { steps: first.steps + 1 },
        }),
        order(
          `Raise the cfg by ${raise}, put ", flat" at the end of the negative prompt, and also load the LoRA ` +
            `${extra.name}, at half the strength that ${lora.name} has now.`,
          renderShot,
          second,
          { "in place of the first LoRA": { loras: [added] }, "the old negative": { negative: first.negative } },
        ),
        order(
          `Swap the width and the height, replace "${from}" by "${to}" in the prompt, take ${more} more steps, and ` +
            `lower the cfg by 0.5. Lower the strength of ${lora.name} by 0.3.`,
          renderShot,
          third,
          {
            "both LoRAs lowered": { loras: [weaker, { ...added, strength: weaker.strength / 2 }] },
            "the old cfg": { cfg: second.cfg },
          },
        ),
        order(
          "Take back my second message: make the picture that we would have now if I had sent only the first and the third.",
          renderShot,
          fourth,
          { "the first cfg": { cfg: first.cfg }, "the longer negative": { negative: second.negative } },
        ),
        order(
          "Save two pictures to choose from. One is the picture of my second message, but with the positive prompt that we " +
            "have now, and with its seed raised by the number of steps that we use now. The other is the current " +
            "picture, but at the size that we began with, and with the LoRA that was taken back in place of the one " +
            "that it has, at the strength of the one that it replaces.",
          renderPair,
          { one, other },
          {
            "the current steps": { one: { ...one, steps: third.steps } },
            "its old strength": { other: { ...other, loras: [{ ...added, strength: added.strength + 0.3 }] } },
          },
        ),
      ],
    };
  },
});
