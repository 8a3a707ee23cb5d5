import { type Choose, describeColour } from "../../changes/kinds.ts";
import { KIT } from "../workshop/kit.ts";
import { type Content, type Effect, RENDER_SIDE, type Sheet, type Tile } from "./sheet.ts";

// A sheet in words. Each list alternates between the wordings of the test split and those of the training split.

const EFFECT_WORDS: Record<Effect, string[]> = {
  mirror: ["mirrored left to right", "flipped left to right", "with left and right swapped", "mirrored side to side"],
  upend: ["mirrored top to bottom", "flipped top to bottom", "with top and bottom swapped", "reflected top to bottom"],
  right: [
    "turned 90 degrees clockwise",
    "rotated 90 degrees clockwise",
    "given a quarter turn clockwise",
    "rotated clockwise by a quarter turn",
  ],
  half: ["turned 180 degrees", "rotated 180 degrees", "given a half turn", "rotated by a half turn"],
  left: [
    "turned 90 degrees anticlockwise",
    "rotated 90 degrees counterclockwise",
    "given a quarter turn anticlockwise",
    "rotated counterclockwise by a quarter turn",
  ],
  invert: ["with its colours inverted", "colour-inverted", "inverted in colour", "with every colour inverted"],
};

function describeContent(content: Content, choose: Choose): string {
  if (content.kind === "whole")
    return choose([`the ${content.render.name} render`, `all of render ${content.render.name}`]);
  if (content.kind === "copy") {
    const { name } = content.of;
    return choose([
      `tile ${name} again`,
      `a repeat of tile ${name}`,
      `a copy of tile ${name}`,
      `what tile ${name} shows`,
    ]);
  }
  if (content.kind === "colour") {
    const colour = describeColour(content.colour);
    return choose([
      `flat colour ${colour}`,
      `filled with ${colour}`,
      `a swatch of ${colour}`,
      `solid colour ${colour}`,
    ]);
  }
  const [{ name }, at] = [content.render, `x ${content.x}, y ${content.y}`];
  return choose([
    `a crop of the ${name} render at ${at}`,
    `render ${name}, cropped at ${at}`,
    `cut from the ${name} render at ${at}`,
    `the crop at ${at} of render ${name}`,
  ]);
}

function describeTile({ name, content, effect }: Tile, choose: Choose): string {
  const then = effect ? `, and then ${choose(EFFECT_WORDS[effect])}` : "";
  return `- ${name}: ${describeContent(content, choose)}${then}`;
}

/** States every value that moves a pixel. */
export function describeSheet({ house, renders, rows, side }: Sheet, choose: Choose): string {
  const settings = [
    `- checkpoint: ${KIT.checkpoint}`,
    `- negative prompt: "${house.negative}"`,
    `- width: ${RENDER_SIDE}, height: ${RENDER_SIDE}`,
    `- steps: ${house.steps}, cfg: ${house.cfg}, denoise: 1`,
    `- sampler: ${house.sampler}, scheduler: ${house.scheduler}`,
  ];
  const tiles = rows.flat();
  if (tiles.length === 1) {
    const own = renders.flatMap(({ prompt, seed }) => [`- prompt: "${prompt}"`, `- seed: ${seed}`]);
    return ["One picture, rendered with:", ...own, ...settings].join("\n");
  }
  const columns = tiles.length / rows.length;
  const crops = " A crop is the size of a tile, is not scaled, and has its top left corner at the given x and y.";
  return [
    `One picture, ${columns * side} pixels wide and ${rows.length * side} high: a sheet of tiles of ${side} x ${side}, ` +
      `${columns} across and ${rows.length} down, with no gaps. Rows are lettered from A at the top, and columns are ` +
      `numbered from 1 at the left.${side < RENDER_SIDE ? crops : ""}`,
    "\nThe renders, each made on its own:",
    ...renders.map(({ name, prompt, seed }) => `- ${name}: prompt "${prompt}", seed ${seed}`),
    "\nAll of them with:",
    ...settings,
    "\nThe tiles:",
    ...tiles.map((tile) => describeTile(tile, choose)),
  ].join("\n");
}
