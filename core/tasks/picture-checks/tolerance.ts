import type { Distance } from "../../record/schema.ts";

/**
 * In 8-bit values. Equivalent graphs round a few values the other way, and nothing more. It takes both figures: a small
 * patch in the wrong place moves the mean little, and a setting that is slightly off moves no value far.
 */
export const TOLERANCE = { largest: 2, mean: 0.05 };

export function isWithinTolerance({ largest, mean }: Pick<Distance, "largest" | "mean">): boolean {
  return largest <= TOLERANCE.largest && mean <= TOLERANCE.mean;
}

export function distanceText({ largest, mean }: Pick<Distance, "largest" | "mean">): string {
  return `mean ${Number(mean.toPrecision(2))}, largest ${largest}`;
}
