import type { Bitmap } from "../../comfy/png.ts";
import type { Distance, SavedImage } from "../../record/schema.ts";

const CHANNELS = 4;
/** A difference in alpha adds to the mean, but the alpha of an opaque picture must not dilute it. */
const COLOURS = 3;

/** Undefined for pictures of different sizes. */
export function distanceBetween(one: Bitmap, other: Bitmap): Distance | undefined {
  const { width, height } = one;
  if (width !== other.width || height !== other.height) return undefined;
  if (one.pixels === other.pixels) return { largest: 0, mean: 0, region: [0, 0, 0, 0] };
  let [largest, total, left, top, right, bottom] = [0, 0, width, height, -1, -1];
  for (let index = 0; index < one.data.length; index++) {
    const difference = Math.abs((one.data[index] as number) - (other.data[index] as number));
    if (difference === 0) continue;
    const pixel = Math.floor(index / CHANNELS);
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    largest = Math.max(largest, difference);
    total += difference;
    left = Math.min(left, x);
    right = Math.max(right, x);
    top = Math.min(top, y);
    bottom = y;
  }
  const mean = Number((total / (width * height * COLOURS)).toPrecision(6));
  return { largest, mean, region: [left, top, right - left + 1, bottom - top + 1] };
}

/** The nearest of `asked`, with its place among them. Null if none has the picture's size. */
export function nearestOf(picture: Bitmap, asked: Bitmap[]): NonNullable<SavedImage["nearest"]>[number] {
  const distances = asked.flatMap((other, index) => {
    const distance = distanceBetween(picture, other);
    return distance ? [{ ...distance, asked: index }] : [];
  });
  return distances.sort((a, b) => a.mean - b.mean)[0] ?? null;
}
