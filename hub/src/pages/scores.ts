import type { Trial } from "../../../core/ranking/trial.ts";

/** In the order of its cohort's scenarios. */
export function listScores({ cohort, results }: Trial): (number | null)[] {
  return cohort.scenarios.map((id) => results.find(({ scenario }) => scenario === id)?.score ?? null);
}
