import type { ModelCause, ScenarioId } from "../record/schema.ts";
import { faultIn } from "../tasks/score.ts";
import { findSuite } from "../tasks/suites/catalog.ts";
import { FAILURES_TO_STOP } from "../tasks/suites/early-stop.ts";
import { groupBy } from "./stats.ts";
import type { Cohort, Trial } from "./trial.ts";

/** The limits of a model's own, by which a track can end while the model still knows what to do. */
const MODEL_LIMITS = { context_overflow: "endedByWindow", output_limit: "endedByOutput" } as const;
export type ModelLimit = (typeof MODEL_LIMITS)[keyof typeof MODEL_LIMITS];

export interface Track {
  name: string;
  /** From the smallest up. Each is twice the one before. */
  steps: { scenario: ScenarioId; size: number }[];
}

/** Of the scenarios that a cohort offers. None, unless its suite sets jobs at growing sizes. */
export function listTracks({ suite, suiteVersion, scenarios }: Cohort): Track[] {
  const steps = (findSuite(suite, suiteVersion)?.scenarios ?? []).flatMap(({ id, track, size }) =>
    track !== undefined && size !== undefined && scenarios.includes(id) ? [{ track, scenario: id, size }] : [],
  );
  return groupBy(steps, ({ track }) => track).map((group) => ({ name: group[0].track, steps: group }));
}

/** Where the model's window or output limit was among the failures that stopped a track, the first such. */
export function findLimitedEnds({ cohort, results }: Trial): { scenario: ScenarioId; limit: ModelLimit }[] {
  const limits: Partial<Record<ModelCause, ModelLimit>> = MODEL_LIMITS;
  return listTracks(cohort).flatMap(({ steps }) => {
    const played = steps.flatMap((step) => results.find(({ scenario }) => scenario === step.scenario) ?? []);
    const last = played.slice(played.findLastIndex(({ verdict }) => verdict === "PASS") + 1).slice(-FAILURES_TO_STOP);
    const limited = last.flatMap(({ scenario, reason }) => {
      const fault = faultIn(reason);
      const limit = fault && limits[fault];
      return limit ? [{ scenario, limit }] : [];
    });
    return limited.slice(0, 1);
  });
}
