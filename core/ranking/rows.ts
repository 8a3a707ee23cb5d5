import { withTrueTier } from "../record/model-info.ts";
import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { byMilestoneOrder } from "../tasks/finding.ts";
import { agreedModel, agreedSize, type Status, statusOf } from "./agreement.ts";
import { type Horizon, horizonOf } from "./horizon.ts";
import { intervalOf } from "./interval.ts";
import { groupBy, mean, median, passCubed, settled, sum } from "./stats.ts";
import { addTallies, countsOf, type KNOWN_SUMS, type Standing, type SUMS, type Tally, type Trust } from "./tally.ts";
import { listTracks } from "./tracks.ts";
import { byMerit, type Cohort } from "./trial.ts";

export interface Cell {
  scenario: ScenarioId;
  /** The mean score, each owner counting once. Null where only totals are known, or no trial reached it. */
  score: number | null;
  passes: number;
  attempts: number;
  passCubed: number | null;
  /** In a suite with tracks: the trials that had stopped below this size. They are no attempts, and score 0. */
  unreached?: number;
  /** There too: its attempts' mean share. */
  share?: number;
}

export interface RowMilestone {
  name: string;
  met: number;
  /** The attempts whose check has this condition. */
  attempts: number;
  /** The share that met it, each owner counting once. */
  share: number;
}

export interface Row {
  key: string;
  /** 0 for a script, which is no competitor. */
  rank: number;
  /** Another row has the same score, and so the same rank. Nudges, rounds and time decide their order. */
  tied: boolean;
  model: ModelInfo;
  /** The median of the owners' mean totals. */
  score: number;
  max: number;
  best: number;
  interval: [number, number] | null;
  /** In a suite with tracks. */
  horizon?: Horizon;
  /** The mean over scenarios. Null in a suite with tracks, where rows do not play the same ones. */
  passCubed: number | null;
  trials: number;
  owners: number;
  status: Status;
  /** Its first owners agreed, but most of all its owners do not. */
  contested: boolean;
  trust: Trust[];
  /** For one trial. */
  nudges: number;
  rounds: number;
  seconds: number;
  cost: number | null;
  tokens: number | null;
  loadedBytes: number | null;
  timeouts: number;
  offloaded: boolean;
  cells: Cell[];
  /** How far its attempts get, in order. None where the suite states no milestones. */
  milestones: RowMilestone[];
}

function cellOf(scenario: ScenarioId, owners: Tally[], all: Tally, hasTracks: boolean): Cell {
  const counts = owners.map((tally) => countsOf(tally, scenario)).filter((own) => own.attempts + own.unreached > 0);
  const { passes, attempts, unreached, shares } = countsOf(all, scenario);
  const scores = counts.map((own) => (2 * own.passes + own.partials) / (own.attempts + own.unreached));
  // An owner with fewer than three trials has no figure of its own, so those owners are pooled as one.
  const few = counts.filter((count) => count.attempts < 3);
  const pooled = { passes: sum(few.map((count) => count.passes)), attempts: sum(few.map((count) => count.attempts)) };
  const cubes = [...counts, pooled]
    .filter((count) => count.attempts >= 3)
    .map((count) => passCubed(count.passes, count.attempts));
  return {
    scenario,
    score: attempts > 0 ? mean(scores) : null,
    passes,
    attempts,
    passCubed: cubes.length > 0 ? mean(cubes) : null,
    ...(hasTracks && { unreached, ...(attempts > 0 && { share: shares / attempts }) }),
  };
}

/** Over all of a row's trials, as parts of 1: those that passed a size, and the share. Not reaching it counts as 0. */
export function successAt({ score, share = 0, attempts, unreached = 0 }: Cell): { passed: number; share: number } {
  return { passed: (score ?? 0) / 2, share: attempts > 0 ? (share * attempts) / (attempts + unreached) : 0 };
}

function milestonesOf(owners: Tally[], all: Tally): RowMilestone[] {
  const milestones = [...all.milestones].map(([name, { hits, of }]) => {
    const shares = owners.flatMap((tally) => tally.milestones.get(name) ?? []);
    return { name, met: hits, attempts: of, share: settled(mean(shares.map((own) => own.hits / own.of))) };
  });
  return milestones.sort(byMilestoneOrder);
}

/** An owner's mean total on the seeds that no other owner had played, if it has any. */
function freshMeanOf(own: Standing[]): number[] {
  const fresh = own.map((standing) => standing.fresh ?? standing.tally);
  const trials = sum(fresh.map((part) => part.trials));
  return trials > 0 ? [sum(fresh.map((part) => part.total)) / trials] : [];
}

/** One row, not yet ranked, from its standings in the order in which they began. */
export function rowOf(standings: [Standing, ...Standing[]], cohort: Cohort): Row {
  const byOwner = groupBy(standings, ({ owner }) => owner);
  const owners = byOwner.map((own) => addTallies(own.map(({ tally }) => tally)));
  const all = addTallies(owners);
  const means = (key: (typeof SUMS)[number]): number[] => owners.map((tally) => tally[key] / tally.trials);
  const typical = (key: (typeof SUMS)[number]): number => settled(median(means(key)));
  const whereKnown = (key: (typeof KNOWN_SUMS)[number]): number | null => {
    const known = owners.map((tally) => tally[key]).filter(({ trials }) => trials > 0);
    return known.length > 0 ? settled(median(known.map((own) => own.sum / own.trials))) : null;
  };
  const model = agreedModel(byOwner.map(([first]) => withTrueTier(first.model)) as [ModelInfo, ...ModelInfo[]]);
  const sizes = owners.map(({ loaded }) => (loaded.trials > 0 ? settled(loaded.sum / loaded.trials) : null));
  const score = typical("total");
  const { trials } = all;
  const hasTracks = listTracks(cohort).length > 0;
  const cells = cohort.scenarios.map((scenario) => cellOf(scenario, owners, all, hasTracks));
  const interval = intervalOf(owners, score, cohort.max);
  const cubes = cells.flatMap((cell) => cell.passCubed ?? []);
  return {
    key: standings[0].row,
    rank: 0,
    tied: false,
    model,
    score,
    max: cohort.max,
    best: Math.max(...all.totals.keys()),
    interval,
    ...(hasTracks && { horizon: horizonOf(score, interval, owners, cohort) }),
    passCubed: !hasTracks && cubes.length === cells.length && cubes.length > 0 ? mean(cubes) : null,
    trials,
    owners: owners.length,
    ...statusOf(means("total"), byOwner.flatMap(freshMeanOf), cohort.max),
    trust: [...new Set(standings.flatMap(({ trust }) => trust ?? []))].sort(),
    nudges: typical("nudges"),
    rounds: typical("rounds"),
    seconds: typical("seconds"),
    cost: whereKnown("cost"),
    tokens: whereKnown("tokens"),
    loadedBytes: agreedSize(sizes),
    timeouts: all.timeouts,
    offloaded: all.offloaded > 0,
    cells,
    milestones: milestonesOf(owners, all),
  };
}

export function isScripted({ model }: Pick<Row, "model">): boolean {
  return model.api === "baseline";
}

/** Scripts come after all models. */
export function byOrder(a: Row, b: Row): number {
  return (
    Number(isScripted(a)) - Number(isScripted(b)) || byMerit(a, b) || a.model.name.localeCompare(b.model.name, "en")
  );
}

/** Gives rows that are in order their ranks. Those with the same score share one. */
export function withRanks<R extends Row>(sorted: R[]): R[] {
  let place = 1;
  return sorted.map((row, index) => {
    if (isScripted(row)) return { ...row, rank: 0, tied: false };
    const previous = sorted[index - 1];
    if (previous && previous.score !== row.score) place = index + 1;
    const tied = [previous, sorted[index + 1]].some((other) => other?.score === row.score && !isScripted(other));
    return { ...row, rank: place, tied };
  });
}

/** The ranked rows of one cohort's complete trials. */
export function rowsOf(standings: Standing[], cohort: Cohort): Row[] {
  const rows = groupBy(standings, ({ row }) => row).map((group) => rowOf(group, cohort));
  return withRanks(rows.sort(byOrder));
}
