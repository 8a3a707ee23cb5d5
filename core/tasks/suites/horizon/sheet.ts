import type { Choose } from "../../changes/kinds.ts";
import { COLOUR_STEP } from "../../changes/rules.ts";
import { between, drawColour, pick, type Random } from "../../random.ts";

// What every task makes: a sheet of tiles, from a few small renders. The smallest sheet is one render.

export const RENDER_SIDE = 96;
const CROP_SIDE = 32;
/** Up to this many tiles, a tile is a whole render and not a crop of one. */
const MAX_WHOLE_TILES = 4;

// These alternate between the test split and the training split.
const THINGS = ["teapot", "robot", "lantern", "cactus", "violin", "bicycle", "sailboat", "owl", "helmet", "piano"];
const PLACES = ["on a beach", "in a cave", "in a forest", "on a bridge", "on a rooftop", "in a meadow"];
const NEGATIVES = ["blurry", "washed out", "watermark, text", "smudged, dark", "low contrast", "oversaturated"];
const TINTS = ["red", "golden", "blue", "teal", "green", "brown", "yellow", "violet"];
const RENDER_NAMES = ["hero", "backdrop", "detail", "teaser"];

const EFFECTS = ["mirror", "upend", "right", "half", "left", "invert"] as const;
export type Effect = (typeof EFFECTS)[number];

export interface Render {
  name: string;
  prompt: string;
  seed: number;
}

export type Content =
  | { kind: "whole"; render: Render }
  | { kind: "crop"; render: Render; x: number; y: number }
  | { kind: "colour"; colour: number }
  | { kind: "copy"; of: Tile };

export interface Tile {
  /** Its row's letter and its column's number, as in B3. */
  name: string;
  content: Content;
  effect?: Effect;
}

export interface Sheet {
  /** What all renders have in common. */
  house: { negative: string; steps: number; cfg: number; sampler: string; scheduler: string };
  renders: Render[];
  /** Of a tile. */
  side: number;
  rows: Tile[][];
  /** The y that many crops have. */
  commonY: number;
}

export function drawOffset(random: Random): number {
  return between(random, 0, RENDER_SIDE - CROP_SIDE, 8);
}

export function drawSheet(random: Random, choose: Choose, columns: number, rows: number): Sheet {
  const count = columns * rows;
  const isCut = count > MAX_WHOLE_TILES;
  const renders = RENDER_NAMES.slice(0, Math.min(count, 2 + Math.floor(count / 24))).map((name) => ({
    name,
    prompt: `a ${choose(TINTS)} ${choose(THINGS)} ${choose(PLACES)}`,
    seed: between(random, 1_000, 999_999),
  }));
  const commonY = drawOffset(random);
  const drawPart = (render: Render): Content => {
    if (!isCut) return { kind: "whole", render };
    return { kind: "crop", render, x: drawOffset(random), y: random() < 0.2 ? commonY : drawOffset(random) };
  };

  const tiles: Tile[] = [];
  const drawTile = (index: number): Omit<Tile, "name"> => {
    const render = renders[index];
    if (render) return { content: drawPart(render) };
    const [roll, effect] = [random(), pick(random, EFFECTS)];
    if (roll < 0.2) return { content: { kind: "colour", colour: drawColour(random, COLOUR_STEP) } };
    // A tile has one effect at most, since two could undo each other.
    const plain = tiles.filter((tile) => !tile.effect && tile.content.kind !== "colour");
    if (roll < 0.45 || !isCut) return { content: { kind: "copy", of: pick(random, plain) }, effect };
    return { content: drawPart(pick(random, renders)), effect: roll < 0.7 ? effect : undefined };
  };
  for (let index = 0; index < count; index++) {
    const name = `${"ABCDEFGH"[Math.floor(index / columns)]}${(index % columns) + 1}`;
    tiles.push({ name, ...drawTile(index) });
  }
  return {
    house: {
      negative: choose(NEGATIVES),
      steps: between(random, 4, 6),
      cfg: between(random, 3, 5),
      sampler: pick(random, ["euler", "dpmpp_2m"]),
      scheduler: pick(random, ["simple", "normal", "beta"]),
    },
    renders,
    side: isCut ? CROP_SIDE : RENDER_SIDE,
    rows: Array.from({ length: rows }, (_, row) => tiles.slice(row * columns, (row + 1) * columns)),
    commonY,
  };
}
