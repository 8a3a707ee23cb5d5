import type { ScenarioId } from "../record/schema.ts";
import type { Row } from "./rows.ts";
import { fisher, groupBy, mean, sum } from "./stats.ts";
import { addTallies, countsOf, reachOf, type Standing, type Tally } from "./tally.ts";
import { baseName, type Cohort } from "./trial.ts";

/** The chance that a field with no misleading tool raises any suspect by rate. */
const ALPHA = 0.01;
/** From this many attempts at a scenario, two stray failures are to be expected, and the plain rule alone marks nothing. */
const RULE_HOLDS_BELOW = 100;
const MIN_SHARE_OF_FAILURES = 0.05;
const MIN_EXTRA_FAILURE = 0.2;
const MIN_FAILURE_WHEN_LURED = 0.75;

export interface Suspect {
  scenario: ScenarioId;
  tool: string;
  /** Whether boards mark the scenario for it. */
  marked: boolean;
  /** Two or more models failed after choosing it, and no passing attempt used it. */
  byRule: boolean;
  /** Attempts that chose it fail, or gather at this scenario, beyond chance. */
  byRate: boolean;
  /** Attempts at the scenario that reached for the tool, and all of them. */
  failed: number;
  passed: number;
  allFailed: number;
  allPassed: number;
  models: string[];
  owners: number;
}

export interface TooHard {
  scenario: ScenarioId;
  passRate: number;
  models: string[];
}

function isHighRate(
  reach: Pick<Suspect, "scenario" | "tool" | "failed" | "passed" | "allFailed" | "allPassed">,
  all: Tally,
  cohort: Cohort,
  alpha: number,
): boolean {
  const { failed, passed, allFailed, allPassed } = reach;
  if (failed < MIN_SHARE_OF_FAILURES * allFailed) return false;
  const lured = { hits: failed, of: failed + passed };
  const others = { hits: allFailed - failed, of: allFailed + allPassed - lured.of };
  const extra = failed / lured.of - (others.of > 0 ? others.hits / others.of : 0);
  if (extra >= MIN_EXTRA_FAILURE && fisher(lured, others) < alpha) return true;
  // Where most attempts fail anyway, a lure adds few failures. It shows in how many more choose it here than elsewhere.
  const elsewhere = cohort.scenarios.filter((id) => id !== reach.scenario);
  const background = {
    hits: sum(elsewhere.map((id) => reachOf(all, id, reach.tool).failed)),
    of: sum(elsewhere.map((id) => countsOf(all, id)).map(({ attempts, passes }) => attempts - passes)),
  };
  const stands = failed / allFailed >= 3 * (background.hits / (background.of || 1));
  return (
    failed / lured.of >= MIN_FAILURE_WHEN_LURED &&
    extra > -0.1 &&
    stands &&
    fisher({ hits: failed, of: allFailed }, background) < alpha
  );
}

/** Each wrong tool that a standing's failed attempts at a scenario reached for. */
function failuresOf(standing: Standing): { scenario: ScenarioId; tool: string; standing: Standing }[] {
  return [...standing.tally.scenarios].flatMap(([scenario, { reaches }]) =>
    [...reaches].filter(([, { failed }]) => failed > 0).map(([tool]) => ({ scenario, tool, standing })),
  );
}

/** The wrong tools that may explain a scenario's failures, within one cohort. */
export function findSuspects(standings: Standing[], cohort: Cohort): Suspect[] {
  const played = standings.filter(({ model }) => model.api !== "baseline");
  const all = addTallies(played.map(({ tally }) => tally));
  const groups = groupBy(played.flatMap(failuresOf), ({ scenario, tool }) => JSON.stringify([scenario, tool]));
  const suspects = groups.flatMap((group): Suspect[] => {
    const [{ scenario, tool }] = group;
    const failing = group.map(({ standing }) => standing);
    if (new Set(failing.map(({ model }) => baseName(model))).size < 2) return [];
    const { passes, attempts } = countsOf(all, scenario);
    const { failed, passed } = reachOf(all, scenario, tool);
    const reach = { scenario, tool, failed, passed, allFailed: attempts - passes, allPassed: passes };
    const byRule = passed === 0;
    const byRate = isHighRate(reach, all, cohort, ALPHA / (2 * groups.length));
    if (!byRule && !byRate) return [];
    const models = [...new Set(failing.map(({ model }) => model.name))].sort();
    const owners = new Set(failing.map(({ owner }) => owner)).size;
    return [{ ...reach, marked: byRate || attempts < RULE_HOLDS_BELOW, byRule, byRate, models, owners }];
  });
  return suspects.sort(
    (a, b) => Number(b.marked) - Number(a.marked) || b.failed - a.failed || a.tool.localeCompare(b.tool, "en"),
  );
}

const STRONGEST = 3;
const MIN_ATTEMPTS = 5;
const STRONG_ELSEWHERE = 0.7;
const MAX_PASS_RATE = 0.25;

/** The scenarios that the best models fail, though they pass most others: the task or its check may be at fault. */
export function findTooHard(rows: Row[], cohort: Cohort): TooHard[] {
  const models = groupBy(
    rows.filter(({ model }) => model.api !== "baseline"),
    ({ model }) => baseName(model),
  );
  const best = models.slice(0, STRONGEST).map(([row]) => row);
  const rate = (row: Row, among: (id: ScenarioId) => boolean): number =>
    mean(row.cells.filter(({ scenario }) => among(scenario)).map(({ passes, attempts }) => passes / attempts));
  return cohort.scenarios.flatMap((scenario) => {
    const strong = best.filter((row) => rate(row, (id) => id !== scenario) >= STRONG_ELSEWHERE);
    const passRate = mean(strong.map((row) => rate(row, (id) => id === scenario)));
    const isHard =
      strong.length >= 2 && sum(strong.map((row) => row.trials)) >= MIN_ATTEMPTS && passRate <= MAX_PASS_RATE;
    return isHard ? [{ scenario, passRate, models: strong.map(({ model }) => model.name) }] : [];
  });
}
