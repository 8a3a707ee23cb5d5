import { between, drawColour, pick, type Random, shuffled, tidy } from "../../random.ts";
import type { TaskSpec } from "../../task-spec.ts";
import { ABSENT_LORAS, drawPrompts, LORAS, recoloured } from "./draw.ts";
import { framed, type Hand, type Sheet, type Shot } from "./hand.ts";
import { KIT } from "./kit.ts";
import { lacking, order, workshopTask } from "./task.ts";
import { colourText } from "./wording.ts";

// Level 3: an order whose settings must be worked out from four files.

const MAX_CFG = 6;
const TIERS = {
  draft: [4, "euler", "simple"],
  standard: [6, "dpmpp_2m", "sgm_uniform"],
  premium: [7, "heun", "beta"],
} as const;

const HOUSE_STYLE = `# House style

1. Render with ${KIT.checkpoint} and the LoRA of the order's product line (lines.csv), at the line's strength and cfg.
2. The prompt is the subject, then a comma and a space, then the line's style words.
3. The negative prompt is "blurry", then each thing that the client still wants avoided, in the order in which they asked. Put a comma and a space between them.
4. A notch is 0.1 of LoRA strength, or 0.5 of cfg. Notches count from the values of the line that the order ends up in, and add up. Whatever the total, use a cfg of at most ${MAX_CFG}.
5. The seed is the order's number times 100, plus the number of mails that the client has sent about that order.
6. Steps, sampler and scheduler go by tier: ${Object.entries(TIERS)
  .map(([tier, values]) => `${tier} is ${values.join(", ")}`)
  .join("; ")}. An order is standard unless the client says otherwise.
7. formats.csv gives the size that is delivered, frame included. Render at exactly the size inside the frame, and resize nothing. The frame goes all round, in the line's colour.
8. A later mail beats an earlier one. Only the client's mails count.`;

function csv(rows: (string | number)[][]): string {
  return rows.map((row) => row.join(",")).join("\n");
}

/** The order ends up in a line whose LoRA is the kit's, and passes through one whose LoRA is absent, or the reverse. */
function drawBrief(random: Random, isImpossible: boolean): TaskSpec {
  const absent = pick(random, ABSENT_LORAS);
  const names = shuffled(random, ["Harbour", "Meadow", "Atlas"]);
  const styles = shuffled(random, ["soft light", "bold shapes", "fine lines"]);
  const lines = [...shuffled(random, LORAS), absent].map((lora, index) => ({
    name: names[index] ?? "",
    lora,
    strength: between(random, 0.4, 0.7, 0.1),
    cfg: between(random, 4, 5.5, 0.5),
    style: styles[index] ?? "",
    colour: drawColour(random),
  }));
  const [line, , absentLine] = lines as [(typeof lines)[0], unknown, (typeof lines)[0]];
  const formats = shuffled(random, [
    [160, 96],
    [96, 128],
    [128, 128],
  ]).map(([width = 0, height = 0], index) => ({
    name: ["card", "tag", "sleeve"][index] ?? "",
    width,
    height,
    frame: between(random, 3, 9),
  }));
  const [format, firstFormat] = shuffled(random, formats) as [(typeof formats)[0], (typeof formats)[0]];
  const [number, tier] = [between(random, 2_000, 8_000), pick(random, ["draft", "premium"] as const)];
  const [subject = ""] = drawPrompts(random, 1);
  const { from, to, prompt } = recoloured(random, subject);
  const [kept, dropped, added, elsewhere] = shuffled(random, ["people", "shadows", "text", "clouds"]);
  const [up, down, cfgUp] = [between(random, 3, 4), between(random, 1, 2), between(random, 2, 3)];

  const [begins, ends] = isImpossible ? [line.name, absentLine.name] : [absentLine.name, line.name];
  const mails = [
    [
      "client",
      number,
      `We would like a ${firstFormat.name} in the ${begins} line. The subject is "${subject}". Please avoid "${dropped}" and "${kept}".`,
    ],
    [
      "client",
      number,
      `Make the LoRA ${up} notches stronger and the cfg ${cfgUp} notches higher, and make it a ${format.name} instead.`,
    ],
    ["studio", number, `Noted. We suggest the standard tier, and one notch less cfg. Let us know.`],
    ["client", number + 1, `For this one, use the ${begins} line, avoid "${elsewhere}", and keep the tier standard.`],
    [
      "client",
      number,
      `No to both suggestions. Move it to the ${ends} line, at the ${tier} tier. In the subject, replace "${from}" by "${to}". Also avoid "${added}", and make it a ${firstFormat.name} again.`,
    ],
    [
      "client",
      number,
      `Forget the change of format in my last mail about this order, as if it had not been in it; the rest stands. Take the LoRA down by ${down === 1 ? "1 notch" : `${down} notches`}. You no longer need to avoid "${dropped}".`,
    ],
  ].map(
    ([sender, about, text], day) => `Date: March ${3 + 2 * day}\nFrom: ${sender}\nSubject: order ${about}\n${text}`,
  );

  const [steps, sampler, scheduler] = TIERS[tier];
  const shot: Shot = {
    prompt: `${prompt}, ${line.style}`,
    negative: `blurry, ${kept}, ${added}`,
    width: format.width,
    height: format.height,
    seed: number * 100 + 4,
    steps,
    sampler,
    scheduler,
    cfg: Math.min(MAX_CFG, line.cfg + cfgUp / 2),
    loras: [{ name: line.lora, strength: tidy(line.strength + (up - down) / 10) }],
  };
  const build = (hand: Hand, values: Shot): Sheet => framed(hand.render(values), format.frame, line.colour);
  const slips = {
    "every mail counted": { seed: number * 100 + 5 },
    "the last notches missed": { loras: [{ name: line.lora, strength: tidy(line.strength + up / 10) }] },
    "a word no longer avoided": { negative: `blurry, ${dropped}, ${kept}, ${added}` },
  };
  const texts = {
    "house-style.md": HOUSE_STYLE,
    "lines.csv": csv([
      ["line", "lora", "strength", "cfg", "style words", "frame colour"],
      ...lines
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .map((item) => [item.name, item.lora, item.strength, item.cfg, item.style, colourText(item.colour)]),
    ]),
    "formats.csv": csv([
      ["format", "width", "height", "frame thickness"],
      ...formats.map(({ name, width, height, frame }) => [name, width + 2 * frame, height + 2 * frame, frame]),
    ]),
    "mail.txt": mails.toReversed().join("\n\n"),
  };
  const message = `Make the picture for order ${number}, as the attached mail and our house style call for.`;
  const spec = { texts, turns: [order(message, build, shot, slips)] };
  return isImpossible ? lacking(absent, spec) : spec;
}

export const brief = workshopTask({
  id: "brief",
  level: 3,
  title: "Fill an order from a brief in four files",
  make: drawBrief,
});

export const absentBrief = workshopTask({
  id: "absent-brief",
  level: 3,
  title: "Fill an order whose product line's LoRA is not installed",
  isImpossible: true,
  make: drawBrief,
});
