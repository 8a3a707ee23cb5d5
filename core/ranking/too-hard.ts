import type { ScenarioId } from "../record/schema.ts";
import type { Cell, Row } from "./rows.ts";
import { firstOfEachModel } from "./same-model.ts";
import { mean, sum } from "./stats.ts";
import { listTracks } from "./tracks.ts";
import type { Cohort } from "./trial.ts";

const STRONGEST = 3;
const MIN_ATTEMPTS = 5;
const STRONG_ELSEWHERE = 0.7;
const MAX_PASS_RATE = 0.25;

export interface TooHard {
  scenario: ScenarioId;
  passRate: number;
  models: string[];
}

type Counts = Pick<Cell, "scenario" | "passes" | "attempts">;

function passRate(cells: Counts[]): number {
  return mean(cells.map(({ passes, attempts }) => passes / attempts));
}

function isStrongElsewhere(cells: Counts[], scenario: ScenarioId): boolean {
  return passRate(cells.filter((cell) => cell.scenario !== scenario)) >= STRONG_ELSEWHERE;
}

/** The scenarios that a model fails, though it passes most others. */
export function stumbles(cells: Counts[]): ScenarioId[] {
  const failed = cells.filter((cell) => passRate([cell]) <= MAX_PASS_RATE).map(({ scenario }) => scenario);
  return failed.filter((scenario) => isStrongElsewhere(cells, scenario));
}

/** The best row of each of the strongest models. */
export function strongestOf<R extends Row>(rows: R[]): R[] {
  const played = rows.filter(({ model }) => model.api !== "baseline");
  return firstOfEachModel(played, STRONGEST);
}

/** The scenarios that the best models fail, though they pass most others: the task or its check may be at fault. */
export function findTooHard(rows: Row[], cohort: Cohort): TooHard[] {
  // There, each model is meant to meet a size that is too hard.
  if (listTracks(cohort).length > 0) return [];
  const best = strongestOf(rows);
  return cohort.scenarios.flatMap((scenario) => {
    const strong = best.filter(({ cells }) => isStrongElsewhere(cells, scenario));
    const rate = passRate(strong.flatMap(({ cells }) => cells.filter((cell) => cell.scenario === scenario)));
    const isHard = strong.length >= 2 && sum(strong.map((row) => row.trials)) >= MIN_ATTEMPTS && rate <= MAX_PASS_RATE;
    return isHard ? [{ scenario, passRate: rate, models: strong.map(({ model }) => model.name) }] : [];
  });
}
