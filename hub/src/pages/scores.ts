import type { Trial } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";

/** Why a scenario that was asked for has no score of its own. */
export type Gap = "ERROR" | "left" | "not reached";

/** In the order of its cohort's scenarios. */
export function listScores({ cohort, results, unreached }: Trial): (number | null)[] {
  const scoreOf = (id: ScenarioId): number | null => results.find(({ scenario }) => scenario === id)?.score ?? null;
  return cohort.scenarios.map((id) => (unreached?.includes(id) ? 0 : scoreOf(id)));
}

/** In the order of its cohort's scenarios. */
export function findGaps({ cohort, results, unreached }: Trial, asked = cohort.scenarios): Map<ScenarioId, Gap> {
  const gaps = new Map<ScenarioId, Gap>();
  // An imported result may have a total alone.
  if (cohort.kind === "imported") return gaps;
  for (const id of cohort.scenarios) {
    const result = results.find(({ scenario }) => scenario === id);
    if (unreached?.includes(id)) gaps.set(id, "not reached");
    else if (result?.verdict === "ERROR") gaps.set(id, "ERROR");
    else if (!result && asked.includes(id)) gaps.set(id, "left");
  }
  return gaps;
}
