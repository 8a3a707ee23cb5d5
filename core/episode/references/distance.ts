import type { Bitmap } from "../../comfy/png.ts";
import type { Distance } from "../../record/schema.ts";

const CHANNELS = 4;
/** A difference in alpha adds to the mean, but the alpha of an opaque picture must not dilute it. */
const COLOURS = 3;

export const NO_DISTANCE: Distance = { largest: 0, mean: 0, region: [0, 0, 0, 0] };

/** Undefined for pictures of different sizes. */
export function distanceBetween(one: Bitmap, other: Bitmap): Distance | undefined {
  const { width, height } = one;
  if (width !== other.width || height !== other.height) return undefined;
  if (one.pixels === other.pixels) return NO_DISTANCE;
  let [largest, total, differing, left, top, right, bottom] = [0, 0, 0, width, height, -1, -1];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const before = total;
      for (const end = at + CHANNELS; at < end; at++) {
        const difference = Math.abs((one.data[at] as number) - (other.data[at] as number));
        total += difference;
        if (difference > largest) largest = difference;
      }
      if (total === before) continue;
      differing++;
      left = Math.min(left, x);
      right = Math.max(right, x);
      top = Math.min(top, y);
      bottom = y;
    }
  }
  return {
    largest,
    mean: Number((total / (width * height * COLOURS)).toPrecision(6)),
    share: Number((differing / (width * height)).toPrecision(2)),
    region: [left, top, right - left + 1, bottom - top + 1],
  };
}
