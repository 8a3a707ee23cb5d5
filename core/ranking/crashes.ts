import { TOOL_SERVER } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import type { Gate } from "./gate.ts";
import type { Result, Trial } from "./trial.ts";

export function isCrash({ cause, reason }: Result): boolean {
  return cause === "outage" && reason.startsWith(`${TOOL_SERVER} `);
}

/**
 * A tool server that breaks is ERROR for the model, but it is what a gate on that server is there to catch. Only a
 * scenario in which it also broke in the baseline's last attempt is excused.
 */
export function checkToolServer(trials: Trial[], before: Trial[] = []): Gate[] {
  const resultsOf = (some: Trial[]): Result[] => some.flatMap(({ results }) => results);
  const surfaces = trials.map(({ cohort }) => cohort.surface);
  const earlier = resultsOf(before.filter(({ cohort }) => surfaces.includes(cohort.surface)));
  const isExcused = ({ scenario }: Result): boolean => {
    const last = earlier.findLast((result) => result.scenario === scenario);
    return last !== undefined && isCrash(last);
  };
  const crashes = resultsOf(trials).filter((result) => isCrash(result) && !isExcused(result));
  const [first] = crashes;
  if (!first) return [];
  const scenarios = [...new Set(crashes.map(({ scenario }) => scenario))].join(", ");
  const contrast = before.length > 0 ? ", where the baseline's did not" : "";
  const findings = [
    `The tool server broke in ${plural(crashes.length, "attempt")} (${scenarios})${contrast}. In ${first.scenario}, ${first.reason}`,
  ];
  return [{ verdict: "fail", findings, stderr: crashes.find(({ stderr }) => stderr)?.stderr }];
}
