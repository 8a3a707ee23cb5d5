import type { ScenarioId } from "../record/schema.ts";
import { hasTwoModels, type Named } from "./same-model.ts";
import { groupBy, sum } from "./stats.ts";
import { type SuspectTests, type ToolCounts, testHelper, testWrongTool } from "./suspect-tests.ts";
import { addTallies, countedTools, countsOf, type Reach, type ReachKind, type Standing, type Tally } from "./tally.ts";
import type { Cohort, Result } from "./trial.ts";

export { describeTool } from "./describe-tool.ts";

/** From this many attempts at a scenario, two stray failures are to be expected, and the plain rule alone marks nothing. */
const RULE_HOLDS_BELOW = 100;

export interface Suspect extends SuspectTests, Omit<ToolCounts, "elsewhere"> {
  scenario: ScenarioId;
  tool: string;
  /** One of the profile's helpers. `failed` then counts only attempts that called none of the scenario's own tools. */
  helper: boolean;
  /** Whether boards mark the scenario for it. */
  marked: boolean;
  models: string[];
  owners: number;
}

/** What is known of one wrong tool, or one helper, at one scenario. */
export interface Sighting extends ToolCounts, Pick<Suspect, "scenario" | "tool" | "helper" | "owners"> {
  /** Those that failed after choosing it. */
  models: Named[];
}

export function isMarked({
  byRate,
  allFailed,
  allPassed,
}: Pick<Suspect, "byRate" | "allFailed" | "allPassed">): boolean {
  return byRate || allFailed + allPassed < RULE_HOLDS_BELOW;
}

/** The suspect that a sighting makes, if it makes one. `tested` is how many of its kind are tested together. */
export function suspectOf(sighting: Sighting, tested: number): Suspect | undefined {
  const { elsewhere: _elsewhere, models, ...counts } = sighting;
  const { byRule, byRate } = (sighting.helper ? testHelper : testWrongTool)(sighting, tested);
  if (!(byRule || byRate) || !hasTwoModels(models)) return undefined;
  const marked = isMarked({ ...counts, byRate });
  return { ...counts, marked, byRule, byRate, models: [...new Set(models.map(({ name }) => name))].sort() };
}

export function byWeight(a: Suspect, b: Suspect): number {
  return Number(b.marked) - Number(a.marked) || b.failed - a.failed || a.tool.localeCompare(b.tool, "en");
}

/** Whether an attempt is one of the failures that a suspect counts. */
export function isBehind(
  { scenario, tool, helper }: Pick<Suspect, "scenario" | "tool" | "helper">,
  result: Result,
): boolean {
  const hasFailed = result.score !== null && result.verdict !== "PASS";
  return (
    hasFailed && result.scenario === scenario && countedTools(result)[helper ? "helpers" : "reaches"].includes(tool)
  );
}

/** Each tool of a kind that a standing's failed attempts at a scenario reached for. */
function failuresOf(standing: Standing, kind: ReachKind): { scenario: ScenarioId; tool: string; standing: Standing }[] {
  return [...standing.tally.scenarios].flatMap(([scenario, counts]) =>
    [...counts[kind]].filter(([, { failed }]) => failed > 0).map(([tool]) => ({ scenario, tool, standing })),
  );
}

function countsFor(all: Tally, kind: ReachKind, tool: string, scenario: ScenarioId, cohort: Cohort): ToolCounts {
  const reached = (id: ScenarioId): Reach => all.scenarios.get(id)?.[kind].get(tool) ?? { passed: 0, failed: 0 };
  const attempts = (id: ScenarioId): Reach => {
    const counts = countsOf(all, id);
    return { passed: counts.passes, failed: counts.attempts - counts.passes };
  };
  const others = cohort.scenarios.filter((id) => id !== scenario);
  const share = (outcome: keyof Reach) => ({
    hits: sum(others.map((id) => reached(id)[outcome])),
    of: sum(others.map((id) => attempts(id)[outcome])),
  });
  return {
    ...reached(scenario),
    allFailed: attempts(scenario).failed,
    allPassed: attempts(scenario).passed,
    elsewhere: { failed: share("failed"), passed: share("passed") },
  };
}

/** The wrong tools and the helpers that may explain a scenario's failures, within one cohort. */
export function findSuspects(standings: Standing[], cohort: Cohort): Suspect[] {
  const played = standings.filter(({ model }) => model.api !== "baseline");
  const all = addTallies(played.map(({ tally }) => tally));
  const suspectsOf = (kind: ReachKind): Suspect[] => {
    const failures = played.flatMap((standing) => failuresOf(standing, kind));
    const groups = groupBy(failures, ({ scenario, tool }) => JSON.stringify([scenario, tool]));
    const sightings = groups.map((group): Sighting => {
      const [{ scenario, tool }] = group;
      return {
        scenario,
        tool,
        helper: kind === "helpers",
        ...countsFor(all, kind, tool, scenario, cohort),
        models: group.map(({ standing }) => standing.model),
        owners: new Set(group.map(({ standing }) => standing.owner)).size,
      };
    });
    return sightings.flatMap((sighting) => suspectOf(sighting, sightings.length) ?? []);
  };
  return [...suspectsOf("reaches"), ...suspectsOf("helpers")].sort(byWeight);
}
