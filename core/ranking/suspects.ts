import type { ModelInfo, ScenarioId } from "../record/schema.ts";
import { fisher, groupBy, type Share, sum } from "./stats.ts";
import { addTallies, countsOf, reachOf, type Standing } from "./tally.ts";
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

/** What is known of one wrong tool at one scenario. */
export interface Sighting
  extends Pick<Suspect, "scenario" | "tool" | "failed" | "passed" | "allFailed" | "allPassed" | "owners"> {
  /** The failed attempts at the other scenarios, and how many of them reached for it. */
  elsewhere: Share;
  /** Those that failed after choosing it. */
  models: Pick<ModelInfo, "name" | "parameterSize">[];
}

/** `sightings` is how many are tested together. */
function isHighRate({ failed, passed, allFailed, allPassed, elsewhere }: Sighting, sightings: number): boolean {
  if (failed < MIN_SHARE_OF_FAILURES * allFailed) return false;
  const alpha = ALPHA / (2 * sightings);
  const lured = { hits: failed, of: failed + passed };
  const others = { hits: allFailed - failed, of: allFailed + allPassed - lured.of };
  const extra = failed / lured.of - (others.of > 0 ? others.hits / others.of : 0);
  if (extra >= MIN_EXTRA_FAILURE && fisher(lured, others) < alpha) return true;
  // Where most attempts fail anyway, a lure adds few failures. It shows in how many more choose it here than elsewhere.
  const stands = failed / allFailed >= 3 * (elsewhere.hits / (elsewhere.of || 1));
  return (
    failed / lured.of >= MIN_FAILURE_WHEN_LURED &&
    extra > -0.1 &&
    stands &&
    fisher({ hits: failed, of: allFailed }, elsewhere) < alpha
  );
}

export function isMarked({
  byRate,
  allFailed,
  allPassed,
}: Pick<Suspect, "byRate" | "allFailed" | "allPassed">): boolean {
  return byRate || allFailed + allPassed < RULE_HOLDS_BELOW;
}

/** The suspect that a sighting makes, if it makes one. `sightings` is how many are tested together. */
export function suspectOf(sighting: Sighting, sightings: number): Suspect | undefined {
  const { elsewhere: _elsewhere, models, ...counts } = sighting;
  if (new Set(models.map(baseName)).size < 2) return undefined;
  const byRule = counts.passed === 0;
  const byRate = isHighRate(sighting, sightings);
  if (!byRule && !byRate) return undefined;
  const marked = isMarked({ ...counts, byRate });
  return { ...counts, marked, byRule, byRate, models: [...new Set(models.map(({ name }) => name))].sort() };
}

export function byWeight(a: Suspect, b: Suspect): number {
  return Number(b.marked) - Number(a.marked) || b.failed - a.failed || a.tool.localeCompare(b.tool, "en");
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
  const failuresAt = (id: ScenarioId): number => countsOf(all, id).attempts - countsOf(all, id).passes;
  const groups = groupBy(played.flatMap(failuresOf), ({ scenario, tool }) => JSON.stringify([scenario, tool]));
  const sightings = groups.map((group): Sighting => {
    const [{ scenario, tool }] = group;
    const others = cohort.scenarios.filter((id) => id !== scenario);
    return {
      scenario,
      tool,
      ...reachOf(all, scenario, tool),
      allFailed: failuresAt(scenario),
      allPassed: countsOf(all, scenario).passes,
      elsewhere: { hits: sum(others.map((id) => reachOf(all, id, tool).failed)), of: sum(others.map(failuresAt)) },
      models: group.map(({ standing }) => standing.model),
      owners: new Set(group.map(({ standing }) => standing.owner)).size,
    };
  });
  return sightings.flatMap((sighting) => suspectOf(sighting, sightings.length) ?? []).sort(byWeight);
}
