import { MAX_TOLERANCE, type Tolerance } from "../../record/schema.ts";

// In 8-bit values. A tolerance takes two figures: a small patch in the wrong place moves the mean little, and a setting
// that is slightly off moves no value far.

export const NO_DIFFERENCE: Tolerance = { largest: 0, mean: 0 };
/** Equivalent graphs round a few values the other way. A record that holds no tolerance was judged by this one. */
export const ROUNDING: Tolerance = { largest: 2, mean: 0.05 };
/** A model in half precision rounds by the shape of its batches, which ComfyUI chooses by the memory that is free. */
export const HALF_PRECISION: Tolerance = { largest: 4, mean: 0.5 };
/** The next run may be further from the reference than those that were measured. */
const NOISE_MARGIN = 2;

export function widest(...gaps: Tolerance[]): Tolerance {
  return {
    largest: Math.max(0, ...gaps.map(({ largest }) => largest)),
    mean: Math.max(0, ...gaps.map(({ mean }) => mean)),
  };
}

/** How far a right picture may lie from a reference whose own runs differ by `noise`. It may pass the cap. */
export function reachOfNoise(floor: Tolerance, noise: Tolerance): Tolerance {
  return widest(floor, { largest: NOISE_MARGIN * noise.largest, mean: NOISE_MARGIN * noise.mean });
}

export function capped({ largest, mean }: Tolerance): Tolerance {
  return { largest: Math.min(largest, MAX_TOLERANCE.largest), mean: Math.min(mean, MAX_TOLERANCE.mean) };
}

export function isWithin({ largest, mean }: Tolerance, tolerance: Tolerance): boolean {
  return largest <= tolerance.largest && mean <= tolerance.mean;
}

export function distanceText({ largest, mean }: Tolerance): string {
  return `mean ${Number(mean.toPrecision(2))}, largest ${largest}`;
}
