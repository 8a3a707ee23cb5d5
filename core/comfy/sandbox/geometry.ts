import { type Box, round } from "../nodes/geometry.ts";
import { blackFrame, type Colour, type Frame, gather, paste, solidFrame } from "./pixels.ts";
import { resize } from "./resize.ts";

export const SPACING_COLOURS = {
  white: [1, 1, 1],
  black: [0, 0, 0],
  red: [1, 0, 0],
  green: [0, 1, 0],
  blue: [0, 0, 1],
} satisfies Record<string, Colour>;

export function flip(frame: Frame, isVertical: boolean): Frame {
  const { width, height } = frame;
  return gather(frame, width, height, (x, y) => (isVertical ? (height - 1 - y) * width + x : (y + 1) * width - 1 - x));
}

export function turnClockwise(frame: Frame, quarters: number): Frame {
  if (quarters === 0) return frame;
  const { width, height } = frame;
  const turned = gather(frame, height, width, (x, y) => (height - 1 - x) * width + y);
  return turnClockwise(turned, quarters - 1);
}

/** What lies outside the frame is left out, but one pixel always stays. */
export function crop(frame: Frame, region: Box): Frame {
  const [left, top] = [Math.min(region.x, frame.width - 1), Math.min(region.y, frame.height - 1)];
  const [width, height] = [Math.min(region.width, frame.width - left), Math.min(region.height, frame.height - top)];
  return gather(frame, width, height, (x, y) => (top + y) * frame.width + left + x);
}

/** Cuts as much off both ends as gives the proportions of `width` by `height`, then resizes. */
export function resizeToCover(frame: Frame, width: number, height: number, method: string): Frame {
  const [has, wants] = [frame.width / frame.height, width / height];
  const x = has > wants ? round((frame.width - frame.width * (wants / has)) / 2) : 0;
  const y = has < wants ? round((frame.height - frame.height * (has / wants)) / 2) : 0;
  return resize(crop(frame, { x, y, width: frame.width - 2 * x, height: frame.height - 2 * y }), width, height, method);
}

export interface Stitching {
  direction: string;
  match_image_size: boolean;
  spacing_width: number;
  spacing_color: keyof typeof SPACING_COLOURS;
}

export function stitch(base: Frame, other: Frame, settings: Stitching): Frame {
  const { direction, match_image_size, spacing_width, spacing_color } = settings;
  const isRow = direction === "left" || direction === "right";
  const aspect = other.width / other.height;
  const matched = isRow ? [base.height * aspect, base.height] : [base.width, base.width / aspect];
  const [width = 0, height = 0] = matched.map(Math.trunc);
  const added = match_image_size ? resize(other, width, height, "lanczos") : other;
  const [first, second] = direction === "left" || direction === "up" ? [added, base] : [base, added];

  const [along, across] = isRow ? (["width", "height"] as const) : (["height", "width"] as const);
  const orient = (length: number, breadth: number): [number, number] => (isRow ? [length, breadth] : [breadth, length]);
  const gap = spacing_width + (spacing_width % 2);
  const breadth = Math.max(first[across], second[across]);
  const made = blackFrame(...orient(first[along] + gap + second[along], breadth));
  // The narrower picture is centred on black, unless the spacing is white.
  if (spacing_color === "white" && first[across] !== second[across]) made.data.fill(1);
  const place = (frame: Frame, start: number): Frame =>
    paste(made, frame, ...orient(start, Math.floor((breadth - frame[across]) / 2)));
  place(first, 0);
  if (gap > 0) place(solidFrame(...orient(gap, breadth), SPACING_COLOURS[spacing_color]), first[along]);
  return place(second, first[along] + gap);
}

export interface Padding {
  left: number;
  top: number;
  right: number;
  bottom: number;
  feathering: number;
}

export function pad(frame: Frame, { left, top, right, bottom }: Padding, grey: number): Frame {
  const made = solidFrame(left + frame.width + right, top + frame.height + bottom, [grey, grey, grey]);
  return paste(made, frame, left, top);
}

/** 1 on the padding, fading to 0 inside the picture. A mask is a grey frame. */
export function maskPadding({ width, height }: Frame, padding: Padding): Frame {
  const { left, top, right, bottom, feathering } = padding;
  const inner = blackFrame(width, height);
  const fades = feathering > 0 && 2 * feathering < Math.min(width, height);
  for (let y = 0; fades && y < height; y++) {
    for (let x = 0; x < width; x++) {
      const far = feathering;
      const depth = Math.min(top ? y : far, bottom ? height - y : far, left ? x : far, right ? width - x : far);
      const at = 3 * (y * width + x);
      if (depth < feathering) inner.data.fill((1 - depth / feathering) ** 2, at, at + 3);
    }
  }
  return pad(inner, padding, 1);
}

/** `source` over `base`, as far as `mask`, which is stretched to the source's size, lets it through. */
export function overlay(base: Frame, source: Frame, left: number, top: number, mask?: Frame): Frame {
  const made = { ...base, data: base.data.slice() };
  const shares = mask && resize(mask, source.width, source.height, "bilinear").data;
  const row = 3 * Math.min(source.width, base.width - left);
  for (let y = 0; y < Math.min(source.height, base.height - top); y++) {
    for (let x = 0; x < row; x++) {
      const from = 3 * y * source.width + x;
      const to = 3 * ((top + y) * base.width + left) + x;
      const share = shares?.[from] ?? 1;
      const kept = Math.fround(Math.fround(1 - share) * (base.data[to] as number));
      made.data[to] = Math.fround(share * (source.data[from] as number)) + kept;
    }
  }
  return made;
}
