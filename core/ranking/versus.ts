import type { ScenarioId } from "../record/schema.ts";
import { around, MIN_TRIALS_FOR_INTERVAL } from "./interval.ts";
import type { Row } from "./rows.ts";
import { groupBy, margin, mean } from "./stats.ts";
import type { Cohort, Trial } from "./trial.ts";

/** Past this many more seeds, a gap is too small for its size to be known. */
export const MAX_MORE_TRIALS = 200;
/** A difference of means may be off in its last digits. */
const ROUNDING = 1e-9;

/** One complete trial. A side may have a seed twice (two owners): those are averaged. */
export interface Total {
  seed: number | null;
  total: number;
}

export interface Played extends Total {
  scores: Map<ScenarioId, number>;
}

/** A row, with its counted trials. */
export interface Contender<T extends Total = Total> {
  row: Pick<Row, "score" | "interval" | "max" | "owners">;
  trials: T[];
}

/** How row A stands to row B. Every page, report and command that compares two rows says this. */
export interface Difference {
  /** A less B. */
  difference: number;
  /** 95%. Null where there are too few trials to tell. */
  interval: [number, number] | null;
  /** How many shared seeds it rests on. 0 where it rests on the rows' scores. */
  seeds: number;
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

export function playedOf({ seed, total, results }: Trial): Played {
  return { seed, total, scores: new Map(results.map(({ scenario, score }) => [scenario, score ?? 0])) };
}

function totalsBySeed(a: Total[], b: Total[]): Versus["bySeed"] {
  const meansOf = (side: Total[]): Map<number | null, number> =>
    new Map(groupBy(side, ({ seed }) => String(seed)).map((own) => [own[0].seed, mean(own.map(({ total }) => total))]));
  const ofB = meansOf(b);
  const shared = [...meansOf(a)].flatMap(([seed, own]) => {
    const other = ofB.get(seed);
    return seed === null || other === undefined ? [] : [{ seed, a: own, b: other }];
  });
  return shared.sort((first, second) => first.seed - second.seed);
}

function differingScenarios(a: Played[], b: Played[], ids: ScenarioId[]): Versus["scenarios"] {
  const all = ids.map((scenario) => {
    const alone = ({ seed, scores }: Played): Total => ({ seed, total: scores.get(scenario) ?? 0 });
    const scores = totalsBySeed(a.map(alone), b.map(alone));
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

/** On the seeds that both played, which takes the tasks' luck out of the difference. */
function compareSeeds(a: Total[], b: Total[], max: number): Omit<Versus, "scenarios"> {
  const bySeed = totalsBySeed(a, b);
  const seeds = bySeed.length;
  const gaps = bySeed.map((totals) => totals.a - totals.b);
  const difference = seeds > 0 ? mean(gaps) : null;
  if (difference === null || seeds < MIN_TRIALS_FOR_INTERVAL)
    return { difference, interval: null, seeds, bySeed, moreTrials: null };

  const variance = mean(gaps.map((gap) => (gap - difference) ** 2));
  const interval = around(difference, margin(variance, seeds), max);
  return { difference, interval, seeds, bySeed, moreTrials: seedsToSettle(difference, variance, seeds) };
}

function compareScores(a: Contender["row"], b: Contender["row"]): Difference {
  const difference = a.score - b.score;
  const halves = [a, b].map(({ interval, score }) =>
    interval ? Math.max(interval[1] - score, score - interval[0]) : Number.NaN,
  );
  const half = Math.hypot(...halves);
  return { difference, interval: Number.isNaN(half) ? null : around(difference, half, a.max), seeds: 0 };
}

/**
 * By the shared seeds, unless they are too few and the rows' own trials are not. Seeds do not weigh owners, so one owner
 * could outnumber the rest: where rows have several, the seeds must agree with the scores, which do weigh them.
 */
export function measureGap(a: Contender, b: Contender): Difference {
  const { difference, interval, seeds } = compareSeeds(a.trials, b.trials, a.row.max);
  const byScores = compareScores(a.row, b.row);
  if (difference === null) return byScores;
  if (!byScores.interval) return { difference, interval, seeds };
  const [low, high] = byScores.interval;
  const isSwayed = a.row.owners + b.row.owners > 2 && (difference < low || difference > high);
  return interval && !isSwayed ? { difference, interval, seeds } : byScores;
}

export function isClear({ interval }: Difference): boolean {
  return interval !== null && (interval[0] > 0 || interval[1] < 0);
}

/** The shared seeds of two rows of one cohort, in full. */
export function versus(a: Played[], b: Played[], { scenarios, max }: Pick<Cohort, "scenarios" | "max">): Versus {
  return { ...compareSeeds(a, b, max), scenarios: differingScenarios(a, b, scenarios) };
}
