import { createHash } from "node:crypto";
import { PNG } from "pngjs";
import type { Bitmap } from "../png.ts";

/** One picture: RGB from 0 to 1, row by row, in ComfyUI's precision, so that it rounds as there. Never changed once made. */
export interface Frame {
  width: number;
  height: number;
  data: Float32Array;
}

export type Colour = [red: number, green: number, blue: number];

const MAX_PIXELS = 4096 * 4096;
/** The most values that a job's frames may hold at once. */
export const MAX_VALUES = 3 * 4 * MAX_PIXELS;
/** A made-up picture has about this many patches along each side. */
const PATCHES = 32;

export const OUT_OF_MEMORY = "the sandbox is out of memory";

export function blackFrame(width: number, height: number): Frame {
  if (!(width >= 1 && height >= 1)) throw new Error("Input and output sizes should be greater than 0");
  if (width * height > MAX_PIXELS) throw new Error(OUT_OF_MEMORY);
  return { width, height, data: new Float32Array(width * height * 3) };
}

/** Makes a frame of each item, and stops as soon as it is clear that they would not fit. */
export function mapBatch<T>(items: T[], make: (item: T, index: number) => Frame): Frame[] {
  return items.map((item, index) => {
    const frame = make(item, index);
    if (frame.data.length * items.length > MAX_VALUES) throw new Error(OUT_OF_MEMORY);
    return frame;
  });
}

export function solidFrame(width: number, height: number, colour: Colour): Frame {
  const frame = blackFrame(width, height);
  frame.data.set(colour);
  for (let filled = 3; filled < frame.data.length; filled *= 2) frame.data.copyWithin(filled, 0, filled);
  return frame;
}

/** Patches of uneven size that follow from `seed`, so that every flip, turn, crop and resize of them shows. */
export function inventFrame(width: number, height: number, seed: string): Frame {
  const frame = blackFrame(width, height);
  const bytes = createHash("shake256", { outputLength: 16 * PATCHES ** 2 })
    .update(seed)
    .digest();
  let used = 0;
  const next = (): number => bytes[used++ % bytes.length] as number;
  const nextEdge = (from: number, side: number): number =>
    Math.min(side, from + Math.ceil((side / PATCHES) * (0.5 + next() / 255)));
  for (let top = 0; top < height; ) {
    const start = top * width * 3;
    for (let x = 0; x < width; ) {
      const colour = [next() / 255, next() / 255, next() / 255];
      for (const right = nextEdge(x, width); x < right; x++) frame.data.set(colour, start + x * 3);
    }
    for (const bottom = nextEdge(top, height); top < bottom; top++)
      frame.data.copyWithin(top * width * 3, start, start + width * 3);
  }
  return frame;
}

export function mapValues({ width, height, data }: Frame, change: (value: number) => number): Frame {
  const made = blackFrame(width, height);
  for (let at = 0; at < data.length; at++) made.data[at] = change(data[at] as number);
  return made;
}

/** A frame whose pixel (x, y) is pixel number `locate(x, y)` of `source`. */
export function gather(source: Frame, width: number, height: number, locate: (x: number, y: number) => number): Frame {
  const made = blackFrame(width, height);
  const [from, to] = [source.data, made.data];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const found = 3 * locate(x, y);
      to[at++] = from[found] as number;
      to[at++] = from[found + 1] as number;
      to[at++] = from[found + 2] as number;
    }
  }
  return made;
}

/** Draws `source`, which must fit, on a frame that is still being made. */
export function paste(target: Frame, source: Frame, left: number, top: number): Frame {
  const row = source.width * 3;
  for (let y = 0; y < source.height; y++)
    target.data.set(source.data.subarray(y * row, (y + 1) * row), ((top + y) * target.width + left) * 3);
  return target;
}

/** As ComfyUI saves it: rounded down, not to the nearest. */
export function toBytes({ data }: Frame): Buffer {
  const bytes = Buffer.allocUnsafe(data.length);
  for (let at = 0; at < data.length; at++) {
    const value = Math.fround(255 * (data[at] as number));
    bytes[at] = value < 0 ? 0 : Math.min(value, 255);
  }
  return bytes;
}

export function encodePng(frame: Frame): Buffer {
  return PNG.sync.write({ width: frame.width, height: frame.height, data: toBytes(frame) } as PNG, {
    colorType: 2,
    inputColorType: 2,
    inputHasAlpha: false,
    filterType: 0,
    deflateLevel: 1,
    deflateStrategy: 0,
  });
}

/** `channels` says which of the bitmap's red, green, blue and alpha each of the frame's three is taken from. */
export function readBitmap({ width, height, data }: Bitmap, channels = [0, 1, 2]): Frame {
  const made = blackFrame(width, height);
  for (const [to, from] of channels.entries()) {
    for (let pixel = 0; pixel < width * height; pixel++)
      made.data[3 * pixel + to] = (data[4 * pixel + from] as number) / 255;
  }
  return made;
}
