import { figure } from "../record/text.ts";
import { groupBy, mean } from "./stats.ts";
import type { Trial } from "./trial.ts";

export interface Gate {
  verdict: "pass" | "fail" | "inconclusive";
  findings: string[];
}

/** A failure that was seen stands, whatever else could not be. */
export function combineGates(gates: Gate[]): Gate {
  const has = (verdict: Gate["verdict"]): boolean => gates.some((gate) => gate.verdict === verdict);
  if (gates.length === 0) return { verdict: "inconclusive", findings: ["No trial was played."] };
  return {
    verdict: has("fail") ? "fail" : has("inconclusive") ? "inconclusive" : "pass",
    findings: [...new Set(gates.flatMap((gate) => gate.findings))],
  };
}

/** Every model's mean total must reach `minimum`. Attempts that an outage took are never held against it. */
export function checkMinScore(trials: Trial[], minimum: number): Gate {
  return combineGates(
    groupBy(trials, ({ cohort, row }) => cohort.key + row).map((own): Gate => {
      const score = mean(own.map(({ total }) => total));
      const scored = `${own[0].model.name} scored ${figure(score, 2)}`;
      if (score >= minimum - 1e-9) return { verdict: "pass", findings: [`${scored}; the minimum is ${minimum}.`] };
      if (own.some(({ owed }) => owed > 0))
        return { verdict: "inconclusive", findings: [`${scored}, but some of its attempts were not scored.`] };
      return { verdict: "fail", findings: [`${scored}, below the minimum of ${minimum}.`] };
    }),
  );
}
