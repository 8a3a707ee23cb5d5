import { hashOf } from "../record/text.ts";

// A change to any of these changes what every stored seed means.

/** Numbers in [0, 1). */
export type Random = () => number;

/** Mulberry32: the same numbers in every runtime. */
export function seededRandom(seed: number): Random {
  let state = seed | 0;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Each scenario draws from a stream of its own, so leaving one out changes no other. */
export function streamOf(seed: number, name: string): Random {
  return seededRandom(hashOf(`${name}:${seed}`));
}

export function pick<T>(random: Random, items: readonly T[]): T {
  return items[Math.floor(random() * items.length)] as T;
}

/** Without the error of binary fractions, which would show in a message. */
export function tidy(value: number): number {
  return Number(value.toFixed(4));
}

export function between(random: Random, low: number, high: number, step = 1): number {
  return tidy(low + step * Math.floor(random() * (Math.round((high - low) / step) + 1)));
}

export function shuffled<T>(random: Random, items: readonly T[]): T[] {
  const left = [...items];
  return items.map(() => left.splice(Math.floor(random() * left.length), 1)[0] as T);
}

/** A mid tone as 0xRRGGBB, with each channel on a grid of `step`. */
export function drawColour(random: Random, step = 1): number {
  return [0, 1, 2].reduce((colour) => colour * 256 + between(random, 17, 238, step), 0);
}
