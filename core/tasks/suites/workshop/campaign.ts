import { between, drawColour } from "../../random.ts";
import { drawLoras, drawPrompts, drawShot } from "./draw.ts";
import { decode, type Hand, type Sheet, type Shot } from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { colourText, loraText, settingsText } from "./wording.ts";

interface Tile extends Shot {
  /** A second pass over its latent. */
  finish?: { prompt: string; denoise: number; loras?: Shot["loras"] };
  isMirrored?: boolean;
}

interface Layout {
  rows: Tile[][];
  gutter: number;
  colour: number;
}

function tileOf(hand: Hand, { finish, isMirrored, ...shot }: Tile): Sheet {
  const latent = hand.sample(shot);
  const picture = decode(finish ? hand.sample({ ...shot, ...finish }, latent, finish.denoise) : latent, shot);
  return isMirrored ? hand.mirror(picture) : picture;
}

function laidOut(hand: Hand, { rows, gutter, colour }: Layout): Sheet {
  return hand.grid(
    rows.map((row) => row.map((tile) => tileOf(hand, tile))),
    gutter,
    colour,
  );
}

const mirrored = (tile: Tile): Tile => ({ ...tile, isMirrored: true });

export const campaign = workshopTask({
  id: "campaign",
  level: 3,
  title: "Build and rework a sheet of tiles over five turns",
  turns: 5,
  make(random) {
    const shot = drawShot(random, { width: 96, height: 64, steps: between(random, 4, 5), sampler: "euler" });
    const prompts = drawPrompts(random, 4);
    const tileAt = (index: number): Tile => ({ ...shot, prompt: prompts[index] ?? "", seed: shot.seed + 10 * index });
    const [a, b, c] = [tileAt(0), tileAt(1), tileAt(2)];
    const [[lora], gutter, colour] = [drawLoras(random), between(random, 3, 7, 2), drawColour(random)];
    const finish = { prompt: prompts[3] ?? "", denoise: between(random, 0.4, 0.6, 0.1) };
    const styled = (tile: Tile): Tile => ({ ...tile, loras: [lora] });
    const finished = { ...b, finish };
    const strip = (...tiles: Tile[]): Layout => ({ rows: [tiles], gutter, colour });
    const sharper = { ...c, cfg: c.cfg + 2 };
    const square = (third: Tile, fourth: Tile): Layout => ({
      rows: [
        [a, mirrored(styled(b))],
        [third, fourth],
      ],
      gutter: gutter + 2,
      colour,
    });
    return {
      turns: [
        order(
          `Make one strip of three tiles side by side, with ${gutter} pixels of ${colourText(colour)} between ` +
            `neighbours and no border. From the left, their prompts are "${a.prompt}", "${b.prompt}" and "${c.prompt}". ` +
            `The first has seed ${a.seed}, and each next one's is 10 higher. Each is a render of its own with these ` +
            `settings:\n${settingsText(shot, "prompt", "seed")}`,
          laidOut,
          strip(a, b, c),
          { "an even gap": { gutter: gutter + 1 }, "one seed": strip(a, { ...b, seed: a.seed }, c) },
        ),
        order(
          "Move the rightmost tile to the far left. A tile keeps its own prompt and seed wherever it goes. Then " +
            `render the one that is now in the middle with ${loraText(lora)}.`,
          laidOut,
          strip(c, styled(a), b),
          { "the old middle": strip(c, a, styled(b)), "the ends swapped": strip(c, styled(b), a) },
        ),
        order(
          "Give the rightmost tile a second pass: sample its finished latent again, without decoding it, with the " +
            `prompt "${finish.prompt}" and a denoise of ${finish.denoise}, and that tile's seed and other settings. ` +
            "Then add a fourth tile at the right end: the tile that has the LoRA, mirrored left to right.",
          laidOut,
          strip(c, styled(a), finished, mirrored(styled(a))),
          {
            "no second pass": strip(c, styled(a), b, mirrored(styled(a))),
            "not mirrored": strip(c, styled(a), finished, styled(a)),
          },
        ),
        order(
          "I made a mistake: the LoRA was meant for the tile that was in the middle of the very first strip. Take " +
            "it off the tile that has it, and use it in every pass of the tile that it was meant for. The fourth tile is still the " +
            "mirror image of whichever tile has the LoRA. Also raise the leftmost tile's cfg by 2.",
          laidOut,
          strip(sharper, a, styled(finished), mirrored(styled(finished))),
          {
            "the old fourth tile": strip(sharper, a, styled(finished), mirrored(a)),
            "the LoRA in one pass": strip(
              sharper,
              a,
              styled({ ...b, finish: { ...finish, loras: [] } }),
              mirrored(styled(finished)),
            ),
          },
        ),
        order<Layout>(
          "Undo the move of my second message, so that the three tiles are in their first order again, each as it " +
            "looks now, with the mirrored one after them. From the mirrored one alone, drop the second pass. Then " +
            "move that tile to second place, and lay the four out in two rows of two, in reading order. Make the gaps, " +
            "between the rows too, 2 pixels wider than before, in the same colour.",
          laidOut,
          square(styled(finished), sharper),
          {
            "both second passes dropped": square(styled(b), sharper),
            "the cfg undone too": square(styled(finished), c),
          },
        ),
      ],
    };
  },
});
