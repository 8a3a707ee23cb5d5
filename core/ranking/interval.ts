import { TOLERANCE } from "./agreement.ts";
import { margin, mean, sum } from "./stats.ts";
import type { Tally } from "./tally.ts";

export const MIN_TRIALS_FOR_INTERVAL = 3;
/** Of two owners, nobody can say which is the odd one. */
const MIN_OWNERS_TO_OUTVOTE = 3;
/** In standard deviations. With less, honest owners are left out too often, and the interval is falsely narrow. */
const OUTLYING = 3;
/** The owner with the fewest trials counts as having at least this share of the next owner's. */
const LEAST_SHARE = 0.25;

interface Spread {
  trials: number;
  /** Of an owner's totals, about the row's score. */
  variance: number;
}

/** The owners, less one whose totals lie much further from the score than the others' do. */
function withoutOutlier(owners: Spread[], max: number): Spread[] {
  const [widest, ...others] = owners.toSorted((a, b) => b.variance - a.variance);
  if (!widest || owners.length < MIN_OWNERS_TO_OUTVOTE) return owners;
  // A few equal totals do not show that the next is equal too.
  const least = (2 * (TOLERANCE * max) ** 2) / sum(others.map(({ trials }) => trials));
  const usual = Math.max(mean(others.map(({ variance }) => variance)), least);
  return widest.variance > OUTLYING ** 2 * usual ? others : owners;
}

/** Each owner weighs the same, so one owner's many trials count for little. Nor can one owner's few undo the others'. */
function effectiveTrials(owners: Spread[]): number {
  const counts = owners.map(({ trials }) => trials).sort((a, b) => a - b);
  const [, nextFewest = 0] = counts;
  const least = owners.length < MIN_OWNERS_TO_OUTVOTE ? 0 : LEAST_SHARE * nextFewest;
  return owners.length / mean(counts.map((trials) => 1 / Math.max(trials, least)));
}

/** A 95% interval for a row's score, from its owners' tallies. */
export function intervalOf(tallies: Tally[], score: number, max: number): [number, number] | null {
  const spreadOf = ({ totals, trials }: Tally): Spread => ({
    trials,
    variance: sum([...totals].map(([total, count]) => count * (total - score) ** 2)) / trials,
  });
  const owners = withoutOutlier(tallies.map(spreadOf), max);
  if (sum(owners.map(({ trials }) => trials)) < MIN_TRIALS_FOR_INTERVAL) return null;
  const half = margin(mean(owners.map(({ variance }) => variance)), effectiveTrials(owners));
  return [Math.max(0, score - half), Math.min(max, score + half)];
}

/** An interval for a difference of two scores, which is never larger than their maximum. */
export function around(difference: number, half: number, max: number): [number, number] {
  return [Math.max(-max, difference - half), Math.min(max, difference + half)];
}
