export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

/** The middle value, or the two of an even number. */
export function middleOf(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted.slice(Math.floor((sorted.length - 1) / 2), Math.floor(sorted.length / 2) + 1);
}

export function median(values: number[]): number {
  return mean(middleOf(values));
}

/** A sum of fractions depends, in its last digits, on the order of its parts. */
export function settled(value: number): number {
  return Number(value.toFixed(9));
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): [T, ...T[]][] {
  return [...Map.groupBy(items, keyOf).values()] as [T, ...T[]][];
}

/** Student's t at 97.5%, for 1 to 10 degrees of freedom. */
const T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/**
 * Half the width of a 95% interval for the mean of `n` totals whose plain variance is `variance`. A few equal totals do
 * not show that the next is equal too, so the variance is at least that of one more trial, one scenario apart.
 */
export function margin(variance: number, n: number): number {
  const freedom = Math.max(1, Math.floor(n - 1 + 1e-9));
  const t = T[freedom - 1] ?? 1.96 + 2.37 / freedom + 2.82 / freedom ** 2;
  return t * Math.sqrt(Math.max((variance * n) / (n - 1), 4 / (n + 1)) / n);
}

/** The chance that three of a scenario's trials all pass: C(passes, 3) / C(trials, 3). */
export function passCubed(passes: number, trials: number): number {
  const ways = (n: number): number => Math.max(0, n * (n - 1) * (n - 2));
  return ways(passes) / ways(trials);
}

const LOG_FACTORIALS = [0];

function logChoose(n: number, k: number): number {
  for (let next = LOG_FACTORIALS.length; next <= n; next++)
    LOG_FACTORIALS.push((LOG_FACTORIALS[next - 1] ?? 0) + Math.log(next));
  return (LOG_FACTORIALS[n] ?? 0) - (LOG_FACTORIALS[k] ?? 0) - (LOG_FACTORIALS[n - k] ?? 0);
}

export interface Share {
  hits: number;
  of: number;
}

/** Fisher's exact test, one-sided: the chance that `high` is at least this far above `low` if both have one rate. */
export function fisher(high: Share, low: Share): number {
  const hits = high.hits + low.hits;
  const all = logChoose(high.of + low.of, hits);
  let chance = 0;
  for (let taken = high.hits; taken <= Math.min(high.of, hits); taken++) {
    chance += Math.exp(logChoose(high.of, taken) + logChoose(low.of, hits - taken) - all);
  }
  return Math.min(1, chance);
}
