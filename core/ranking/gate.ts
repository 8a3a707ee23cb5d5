import { figure } from "../record/text.ts";
import { groupBy, mean } from "./stats.ts";
import { type Trial, withoutRepeats } from "./trial.ts";

export interface Gate {
  verdict: "pass" | "fail" | "inconclusive";
  findings: string[];
  /** Of the tool server that failed it. */
  stderr?: string;
}

const WORST_FIRST = ["fail", "inconclusive"] as const;

/** A failure that was seen stands, whatever else could not be. */
export function combineGates(gates: Gate[]): Gate {
  if (gates.length === 0) return { verdict: "inconclusive", findings: ["No trial was played."] };
  const stderr = gates.find((gate) => gate.stderr)?.stderr;
  return {
    ...(stderr && { stderr }),
    verdict: WORST_FIRST.find((verdict) => gates.some((gate) => gate.verdict === verdict)) ?? "pass",
    findings: [...new Set(gates.flatMap((gate) => gate.findings))],
  };
}

/**
 * Every model's mean total must reach `minimum`. It fails only if full marks on all that went unscored could not save it.
 * `unplayed` has a model's name for each trial of it that was planned and has no record.
 */
export function checkMinScore(trials: Trial[], minimum: number, unplayed: string[] = []): Gate {
  const possible = ({ max, owed }: Trial): number => max + 2 * owed;
  return combineGates(
    groupBy(trials, ({ cohort, row }) => cohort.key + row).map((all): Gate => {
      const { name } = all[0].model;
      // A folder may also hold trials of a few scenarios, whose totals are no measure of the model.
      const widest = Math.max(...all.map(possible));
      const own = withoutRepeats(all.filter((trial) => possible(trial) === widest));
      const missing = unplayed.filter((item) => item === name);
      const score = mean(own.map(({ total }) => total));
      const atBest = mean([...own.map(({ total, owed }) => total + 2 * owed), ...missing.map(() => widest)]);
      const scored = `${name} scored ${figure(score, 2)}`;
      if (score >= minimum - 1e-9) return { verdict: "pass", findings: [`${scored}; the minimum is ${minimum}.`] };
      if (atBest >= minimum - 1e-9)
        return { verdict: "inconclusive", findings: [`${scored}, but some of its attempts were not scored.`] };
      return { verdict: "fail", findings: [`${scored}, below the minimum of ${minimum}.`] };
    }),
  );
}
