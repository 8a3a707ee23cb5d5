import type { ScenarioId } from "../record/schema.ts";
import { around, MIN_TRIALS_FOR_INTERVAL } from "./interval.ts";
import { groupBy, margin, mean, sum } from "./stats.ts";
import type { Cohort, Trial } from "./trial.ts";

/** Past this many more seeds, a gap is too small for its size to be known. */
export const MAX_MORE_TRIALS = 200;
/** A difference of means may be off in its last digits. */
const ROUNDING = 1e-9;

/** One complete trial. A side may have a seed twice (two owners): those are averaged. */
export interface Played {
  seed: number | null;
  scores: Map<ScenarioId, number>;
}

export interface Versus {
  /** A less B, the mean over the shared seeds. Null with none. */
  difference: number | null;
  /** 95%, paired. Null under three seeds. */
  interval: [number, number] | null;
  /** How many seeds both played. */
  seeds: number;
  bySeed: { seed: number; a: number; b: number }[];
  /** Those that differ on some seed, the largest gap first: their mean scores, and the seeds on which they differ. */
  scenarios: { scenario: ScenarioId; a: number; b: number; seeds: number[] }[];
  /** About how many more shared seeds would settle it. 0 if it is settled, and null if that cannot be said. */
  moreTrials: number | null;
}

/** Both sides' trials of one seed. */
interface Pair {
  seed: number;
  a: Played[];
  b: Played[];
}

export function playedOf({ seed, results }: Trial): Played {
  const scores = new Map<ScenarioId, number>();
  for (const { scenario, score } of results) {
    if (score !== null) scores.set(scenario, score);
  }
  return { seed, scores };
}

function pairsOf(a: Played[], b: Played[]): Pair[] {
  const bySeed = (side: Played[]): Map<number | null, Played[]> =>
    new Map(groupBy(side, ({ seed }) => String(seed)).map((group) => [group[0].seed, group]));
  const ofB = bySeed(b);
  const pairs: Pair[] = [];
  for (const [seed, own] of bySeed(a)) {
    const other = ofB.get(seed);
    if (seed !== null && other) pairs.push({ seed, a: own, b: other });
  }
  return pairs.sort((first, second) => first.seed - second.seed);
}

function meanTotal(trials: Played[], scenarios: ScenarioId[]): number {
  return mean(trials.map(({ scores }) => sum(scenarios.map((id) => scores.get(id) ?? 0))));
}

function totalsBySeed(pairs: Pair[], scenarios: ScenarioId[]): Versus["bySeed"] {
  return pairs.map(({ seed, a, b }) => ({ seed, a: meanTotal(a, scenarios), b: meanTotal(b, scenarios) }));
}

function differingScenarios(pairs: Pair[], ids: ScenarioId[]): Versus["scenarios"] {
  const all = ids.map((scenario) => {
    const scores = totalsBySeed(pairs, [scenario]);
    const seeds = scores.filter(({ a, b }) => a !== b).map(({ seed }) => seed);
    return { scenario, a: mean(scores.map(({ a }) => a)), b: mean(scores.map(({ b }) => b)), seeds };
  });
  const gapOf = ({ a, b }: { a: number; b: number }): number => Math.round(Math.abs(a - b) / ROUNDING);
  return all.filter(({ seeds }) => seeds.length > 0).sort((first, second) => gapOf(second) - gapOf(first));
}

/** The fewest more seeds with which the interval would leave out 0, if the gap and its spread stayed as they are. */
function seedsToSettle(difference: number, variance: number, seeds: number): number | null {
  const unbiased = (variance * seeds) / (seeds - 1);
  for (let more = 0; more <= MAX_MORE_TRIALS; more++) {
    const all = seeds + more;
    const expected = more === 0 ? variance : (unbiased * (all - 1)) / all;
    if (margin(expected, all) < Math.abs(difference)) return more;
  }
  return null;
}

/** Two rows of one cohort on the seeds that both played, which takes the tasks' luck out of their difference. */
export function versus(a: Played[], b: Played[], cohort: Pick<Cohort, "scenarios" | "max">): Versus {
  const pairs = pairsOf(a, b);
  const seeds = pairs.length;
  const bySeed = totalsBySeed(pairs, cohort.scenarios);
  const scenarios = differingScenarios(pairs, cohort.scenarios);
  const gaps = bySeed.map((totals) => totals.a - totals.b);
  const difference = seeds > 0 ? mean(gaps) : null;
  if (difference === null || seeds < MIN_TRIALS_FOR_INTERVAL)
    return { difference, interval: null, seeds, bySeed, scenarios, moreTrials: null };

  const variance = mean(gaps.map((gap) => (gap - difference) ** 2));
  const interval = around(difference, margin(variance, seeds), cohort.max);
  return { difference, interval, seeds, bySeed, scenarios, moreTrials: seedsToSettle(difference, variance, seeds) };
}
