import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { byMilestoneOrder } from "../scenarios/finding.ts";
import { groupBy, margin, mean, median, passCubed, sum } from "./stats.ts";
import { addTallies, countsOf, type KNOWN_SUMS, type Standing, type SUMS, type Tally, type Trust } from "./tally.ts";
import { byMerit, type Cohort } from "./trial.ts";

export const MIN_TRIALS_FOR_INTERVAL = 3;
/** Owners agree when their means lie within this share of the maximum: one scenario in ten. */
const AGREEMENT = 0.1;

export interface Cell {
  scenario: ScenarioId;
  /** The mean score, each owner counting once. Null where only totals are known. */
  score: number | null;
  passes: number;
  attempts: number;
  passCubed: number | null;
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
  rank: number;
  /** Another row has the same score, so nudges, rounds and time decided the order. */
  tied: boolean;
  model: ModelInfo;
  /** The median of the owners' mean totals. */
  score: number;
  max: number;
  best: number;
  interval: [number, number] | null;
  /** The mean over scenarios. */
  passCubed: number | null;
  trials: number;
  owners: number;
  status: "provisional" | "reproduced" | "disputed";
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

/** Each owner weighs the same, so one owner's many trials count for no more than the effective sample size. */
function intervalOf(owners: Tally[], score: number, max: number): [number, number] {
  const varianceOf = ({ totals, trials }: Tally): number =>
    sum([...totals].map(([total, count]) => count * (total - score) ** 2)) / trials;
  const effectiveTrials = owners.length ** 2 / sum(owners.map(({ trials }) => 1 / trials));
  const half = margin(mean(owners.map(varianceOf)), effectiveTrials);
  return [Math.max(0, score - half), Math.min(max, score + half)];
}

function statusOf(means: number[], max: number): Row["status"] {
  if (means.length < 2) return "provisional";
  const agreeing = Math.max(
    ...means.map((low) => means.filter((other) => other >= low && other <= low + AGREEMENT * max + 1e-9).length),
  );
  return agreeing > means.length / 2 ? "reproduced" : "disputed";
}

function cellOf(scenario: ScenarioId, owners: Tally[], all: Tally): Cell {
  const counts = owners.map((tally) => countsOf(tally, scenario)).filter(({ attempts }) => attempts > 0);
  const { passes, attempts } = countsOf(all, scenario);
  // An owner with fewer than three trials has no figure of its own, so those owners are pooled as one.
  const few = counts.filter((count) => count.attempts < 3);
  const pooled = { passes: sum(few.map((count) => count.passes)), attempts: sum(few.map((count) => count.attempts)) };
  const cubes = [...counts, pooled]
    .filter((count) => count.attempts >= 3)
    .map((count) => passCubed(count.passes, count.attempts));
  return {
    scenario,
    score: counts.length > 0 ? mean(counts.map((count) => (2 * count.passes + count.partials) / count.attempts)) : null,
    passes,
    attempts,
    passCubed: cubes.length > 0 ? mean(cubes) : null,
  };
}

/** A sum of fractions depends, in its last digits, on the order of its parts. */
function settled(value: number): number {
  return Number(value.toFixed(9));
}

/** One set of weights may go by several names and tiers. Most owners' win, else the first's. */
function commonModel(firsts: [Standing, ...Standing[]]): ModelInfo {
  const alike = groupBy(firsts, ({ model }) => `${model.name}\n${model.tier}`);
  const [largest = firsts] = alike.sort((a, b) => b.length - a.length);
  return largest[0].model;
}

function milestonesOf(owners: Tally[], all: Tally): RowMilestone[] {
  const milestones = [...all.milestones].map(([name, { hits, of }]) => {
    const shares = owners.flatMap((tally) => tally.milestones.get(name) ?? []);
    return { name, met: hits, attempts: of, share: settled(mean(shares.map((own) => own.hits / own.of))) };
  });
  return milestones.sort(byMilestoneOrder);
}

function rowOf(standings: [Standing, ...Standing[]], cohort: Cohort): Row {
  const byOwner = groupBy(standings, ({ owner }) => owner);
  const owners = byOwner.map((own) => addTallies(own.map(({ tally }) => tally)));
  const all = addTallies(owners);
  const means = (key: (typeof SUMS)[number]): number[] => owners.map((tally) => tally[key] / tally.trials);
  const typical = (key: (typeof SUMS)[number]): number => settled(median(means(key)));
  const whereKnown = (key: (typeof KNOWN_SUMS)[number]): number | null => {
    const known = owners.map((tally) => tally[key]).filter(({ trials }) => trials > 0);
    return known.length > 0 ? settled(median(known.map((own) => own.sum / own.trials))) : null;
  };
  const model = commonModel(byOwner.map(([first]) => first) as typeof standings);
  const score = typical("total");
  const { trials } = all;
  const cells = cohort.scenarios.map((scenario) => cellOf(scenario, owners, all));
  const cubes = cells.flatMap((cell) => cell.passCubed ?? []);
  return {
    key: standings[0].row,
    rank: 0,
    tied: false,
    model,
    score,
    max: cohort.max,
    best: Math.max(...all.totals.keys()),
    interval: trials >= MIN_TRIALS_FOR_INTERVAL ? intervalOf(owners, score, cohort.max) : null,
    passCubed: cubes.length === cells.length && cubes.length > 0 ? mean(cubes) : null,
    trials,
    owners: owners.length,
    status: statusOf(means("total"), cohort.max),
    trust: [...new Set(standings.flatMap(({ trust }) => trust ?? []))].sort(),
    nudges: typical("nudges"),
    rounds: typical("rounds"),
    seconds: typical("seconds"),
    cost: whereKnown("cost"),
    tokens: whereKnown("tokens"),
    loadedBytes: whereKnown("loaded"),
    timeouts: all.timeouts,
    offloaded: all.offloaded > 0,
    cells,
    milestones: milestonesOf(owners, all),
  };
}

/** Puts rows in order. Those that nothing tells apart share a rank. */
export function rank(rows: Row[]): Row[] {
  const sorted = rows.toSorted((a, b) => byMerit(a, b) || a.model.name.localeCompare(b.model.name, "en"));
  let place = 0;
  return sorted.map((row, index) => {
    const previous = sorted[index - 1];
    if (!previous || byMerit(previous, row) !== 0) place = index + 1;
    const tied = [previous, sorted[index + 1]].some((other) => other?.score === row.score);
    return { ...row, rank: place, tied };
  });
}

/** The ranked rows of one cohort's complete trials. */
export function rowsOf(standings: Standing[], cohort: Cohort): Row[] {
  return rank(groupBy(standings, ({ row }) => row).map((group) => rowOf(group, cohort)));
}
