import { TOOL_SERVER } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import type { Gate } from "./gate.ts";
import type { Result, Trial } from "./trial.ts";

export function isCrash({ cause, reason }: Result): boolean {
  return cause === "outage" && reason.startsWith(`${TOOL_SERVER} `);
}

/**
 * A tool server that breaks is ERROR for the model, but it is what a gate on that server is there to catch. Only a
 * scenario in which it also broke for the baseline is excused.
 */
export function checkToolServer(trials: Trial[], before: Trial[] = []): Gate[] {
  const crashesIn = (some: Trial[]): Result[] => some.flatMap(({ results }) => results.filter(isCrash));
  const known = new Set(crashesIn(before).map(({ scenario }) => scenario));
  const crashes = crashesIn(trials).filter(({ scenario }) => !known.has(scenario));
  const [first] = crashes;
  if (!first) return [];
  const scenarios = [...new Set(crashes.map(({ scenario }) => scenario))].join(", ");
  const contrast = before.length > 0 ? ", where the baseline's did not" : "";
  const findings = [
    `The tool server broke in ${plural(crashes.length, "attempt")} (${scenarios})${contrast}. In ${first.scenario}, ${first.reason}`,
  ];
  return [{ verdict: "fail", findings, stderr: crashes.find(({ stderr }) => stderr)?.stderr }];
}
