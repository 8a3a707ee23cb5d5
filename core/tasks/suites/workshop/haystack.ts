import { FLIPS } from "../../changes/rules.ts";
import type { Workflow } from "../../moves.ts";
import { between, pick, type Random, shuffled, tidy } from "../../random.ts";
import { drawLoras, drawPrompts, drawShot } from "./draw.ts";
import {
  CHECKPOINT,
  decode,
  encodeText,
  type Hand,
  type Lora,
  PLAIN,
  type Sheet,
  type Shot,
  sheet,
  stitch,
  WHITE,
} from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { assemble, fileOf, node, saved, type Wire } from "./wires.ts";

const GUTTER = 4;
const CORNERS = ["top left", "top right", "bottom left", "bottom right"];

/** How a sheet is put together. Each of these moves tiles to other corners. */
interface Layout {
  /** Whether each row's second tile goes left of its first, and whether the second row goes above the first. */
  backwards: [boolean, boolean, boolean];
  flip: keyof typeof FLIPS;
  isClockwise: boolean;
}

/** The tiles' numbers in reading order, before the sheet is flipped and turned. */
function stitchedOrder({ backwards }: Layout): number[][] {
  const rows = [
    [0, 1],
    [2, 3],
  ].map((row, index) => (backwards[index] ? row.toReversed() : row));
  return backwards[2] ? rows.toReversed() : rows;
}

/** The sheet as somebody left it after weeks of trying things: shared values, switches, dead ends and stale titles. */
function overgrown(
  random: Random,
  tiles: Shot[],
  [lora, other]: [Lora, Lora],
  { backwards, flip, isClockwise }: Layout,
): Workflow {
  const [{ steps, cfg, sampler, scheduler, negative }] = tiles as [Shot];
  const patch = (model: Wire, { name, strength }: Lora, title: string): Wire =>
    node("LoraLoaderModelOnly", {
      model,
      lora_name: `${name}.safetensors`,
      strength_model: node("PrimitiveFloat", { value: strength }, title),
    });
  const either = (isOn: boolean, chosen: Wire, spare: Wire): Wire =>
    node("ComfySwitchNode", { switch: isOn, on_false: isOn ? spare : chosen, on_true: isOn ? chosen : spare });
  const shared = patch(CHECKPOINT, lora, "style, all tiles");
  const spare = patch(CHECKPOINT, { ...lora, strength: tidy(lora.strength + 0.15) }, "style (final)");
  const models = [either(random() < 0.5, shared, spare), patch(shared, other, "second style")];
  const [stepsWire, cfgWire] = [
    node("PrimitiveInt", { value: steps }, "steps"),
    node("PrimitiveFloat", { value: cfg }, "cfg"),
  ];
  const sample = (shot: Shot, title: string): Wire => {
    const conditioning = { positive: encodeText(shot.prompt), negative: encodeText(negative) };
    const settings = { seed: shot.seed, steps: stepsWire, cfg: cfgWire, sampler_name: sampler, scheduler };
    const model = models[shot.loras.length - 1];
    return node(
      "KSampler",
      { model, ...settings, ...conditioning, latent_image: PLAIN.empty(shot), denoise: 1 },
      title,
    );
  };
  const titles = shuffled(random, CORNERS);
  const pictures = tiles.map((shot, index) => decode(sample(shot, titles[index] ?? ""), shot).wire);
  const [a, b, c, d] = pictures as [Wire, Wire, Wire, Wire];
  const top = stitch(a, b, backwards[0] ? "left" : "right", GUTTER);
  const bottom = stitch(c, d, backwards[1] ? "left" : "right", GUTTER);
  const whole = stitch(top, bottom, backwards[2] ? "up" : "down", GUTTER);
  const flipped = (axis: keyof typeof FLIPS): Wire => node("ImageFlip", { image: whole, flip_method: FLIPS[axis] });
  const shown = either(random() < 0.5, flipped(flip), flipped(flip === "mirror" ? "upend" : "mirror"));
  const tried = { ...pick(random, tiles), seed: between(random, 1_000, 999_999) };
  const ends = [
    saved(node("ImageRotate", { image: shown, rotation: isClockwise ? "90 degrees" : "270 degrees" }), "sheet"),
    node("PreviewImage", { images: whole }, "final sheet"),
    decode(sample(tried, `${pick(random, CORNERS)} v2`), tried).wire,
    node("ImageScaleBy", { image: whole, upscale_method: "lanczos", scale_by: 2 }, "for print"),
    node("PreviewImage", { images: pick(random, pictures) }, `check ${pick(random, CORNERS)}`),
    node("ConditioningZeroOut", { conditioning: encodeText(`${negative}, ugly`) }, "negative (new)"),
    patch(spare, { ...other, strength: 0.25 }, "old style"),
  ];
  const ids = shuffled(
    random,
    Array.from({ length: 60 }, (_, index) => index + 1),
  );
  return assemble(ends, (place) => ids[place] ?? 0);
}

export const haystack = workshopTask({
  id: "haystack",
  level: 3,
  title: "Change one tile in a 40-node graph with decoys",
  make(random) {
    const shot = drawShot(random, { width: 96, height: 64, steps: 4, sampler: "euler" });
    const [lora, other] = drawLoras(random);
    const stacks = shuffled(random, [[lora], [lora], [lora, other], [lora, other]]);
    const tiles = drawPrompts(random, 4).map((prompt, index) => ({
      ...shot,
      prompt,
      seed: between(random, 1_000, 999_999),
      loras: stacks[index] ?? [],
    }));
    const layout: Layout = {
      backwards: [random() < 0.5, random() < 0.5, random() < 0.5],
      flip: pick(random, ["mirror", "upend"] as const),
      isClockwise: random() < 0.5,
    };
    const stitched = stitchedOrder(layout);
    const flipped = (layout.flip === "mirror" ? stitched.map((row) => row.toReversed()) : stitched.toReversed()).flat();
    const inCorners = (layout.isClockwise ? [2, 0, 3, 1] : [1, 3, 0, 2]).map((place) => flipped[place]);
    const corner = between(random, 0, 3);
    const message =
      `The attached workflow.json saves a sheet of four tiles. In the saved sheet, the tile at the ${CORNERS[corner]} is ` +
      `to have 0.3 taken off the strength of ${lora.name}, and the other three must stay exactly as they are. Make that sheet. The ` +
      "nodes' titles are out of date, and you may leave out nodes that play no part.";
    const build = (hand: Hand, { changed }: { changed: (number | undefined)[] }): Sheet => {
      const weakened = (tile: Shot): Shot => ({
        ...tile,
        loras: tile.loras.with(0, { ...lora, strength: tidy(lora.strength - 0.3) }),
      });
      const made = tiles.map((tile, index) => hand.render(changed.includes(index) ? weakened(tile) : tile));
      const whole = hand.grid(
        stitched.map((row) => row.map((index) => made[index] as Sheet)),
        GUTTER,
        WHITE,
      );
      const shown = sheet(node("ImageFlip", { image: whole.wire, flip_method: FLIPS[layout.flip] }), whole);
      return hand.turn(shown, layout.isClockwise);
    };
    const slips = {
      "the corner before the turn": { changed: [flipped[corner]] },
      "the shared value": { changed: inCorners },
    };
    return {
      texts: { "workflow.json": fileOf(overgrown(random, tiles, [lora, other], layout)) },
      turns: [order(message, build, { changed: [inCorners[corner]] }, slips)],
    };
  },
});
