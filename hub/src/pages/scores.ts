import type { Trial } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";

/** Why a scenario that was asked for has no score of its own. */
export type Gap = "ERROR" | "left" | "not reached";

/** For each of a cohort's scenarios, in their order. Null where one was not asked for, or nothing is known of it. */
export type Scores = Map<ScenarioId, number | Gap | null>;

export function listScores({ cohort, results, unreached }: Trial, asked = cohort.scenarios): Scores {
  const findScore = (id: ScenarioId): number | Gap | null => {
    const result = results.find(({ scenario }) => scenario === id);
    // An imported result may have a total alone.
    if (cohort.kind === "imported") return result?.score ?? null;
    if (unreached?.includes(id)) return "not reached";
    if (!result) return asked.includes(id) ? "left" : null;
    return result.verdict === "ERROR" ? "ERROR" : result.score;
  };
  return new Map(cohort.scenarios.map((id) => [id, findScore(id)]));
}

/** What a scenario adds to its trial's total, if that is known. */
export function getPoints(scores: Scores, id: ScenarioId): number | null {
  const score = scores.get(id);
  if (score === "not reached") return 0;
  return typeof score === "number" ? score : null;
}
