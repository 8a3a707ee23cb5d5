import type { Problem } from "./finding.ts";

/** Candidates that are whittled down, condition by condition. `reason` tells why the closest ones fell out. */
export interface Sieve<T> {
  left: T[];
  reason: string;
}

export function keep<T>(sieve: Sieve<T>, test: (item: T) => boolean, why: string | ((closest: T) => string)): Sieve<T> {
  const closest = sieve.left.at(-1);
  if (closest === undefined) return sieve;
  return { left: sieve.left.filter(test), reason: typeof why === "string" ? why : why(closest) };
}

/** Replaces each candidate by those that it gives. `why` is the reason if that leaves none. */
export function expand<T, U>(sieve: Sieve<T>, into: (item: T) => U[], why: string): Sieve<U> {
  return { left: sieve.left.flatMap(into), reason: sieve.left.length > 0 ? why : sieve.reason };
}

export function problemOf(sieve: Sieve<unknown>): Problem {
  return sieve.left.length > 0 ? undefined : sieve.reason;
}
