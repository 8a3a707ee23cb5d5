import { mean } from "../../ranking/stats.ts";
import { isOffered } from "../../record/profile.ts";
import type { ScenarioId } from "../../record/schema.ts";
import type { Suite } from "../../tasks/suite.ts";
import type { Conditions, Effort } from "../known.ts";
import type { History } from "./history.ts";

/** The means of earlier attempts. Each is undefined where none tells. */
export interface Expected {
  /** The model's own time. */
  seconds?: number;
  tokens?: number;
  cost?: number;
  jobs?: number;
}

/** An attempt that is still to be played. */
export interface Ahead {
  scenario: ScenarioId;
  isOffered: boolean;
  turns: number;
  renders: boolean;
  /** The most of the model's own time that the limit allows. */
  maxSeconds: number;
  expected: Expected;
}

function meanOfKnown(values: (number | null)[]): number | undefined {
  const known = values.filter((value) => value !== null);
  return known.length > 0 ? mean(known) : undefined;
}

function tokensOf({ usage: { inputTokens, outputTokens } }: Effort): number | null {
  return inputTokens === null || outputTokens === null ? null : inputTokens + outputTokens;
}

function expectedOf(efforts: Effort[], maxSeconds: number): Expected {
  return {
    seconds: meanOfKnown(efforts.map(({ seconds }) => Math.min(seconds, maxSeconds))),
    tokens: meanOfKnown(efforts.map(tokensOf)),
    cost: meanOfKnown(efforts.map(({ usage }) => usage.cost)),
    jobs: meanOfKnown(efforts.map(({ jobs }) => jobs)),
  };
}

/** One for each of a suite's scenarios, in its order. */
export function attemptsAhead(
  suite: Suite,
  { surface, limits }: Pick<Conditions, "surface" | "limits">,
  { efforts }: History,
): Ahead[] {
  return suite.scenarios.map((scenario) => {
    const { id, turns = 1, needs } = scenario;
    const maxSeconds = (turns * limits.timeoutMs) / 1000;
    const earlier = efforts.filter((effort) => effort.scenario === id);
    return {
      scenario: id,
      isOffered: isOffered(surface.profile, id),
      turns,
      renders: needs.includes("render") || needs.includes("graph"),
      maxSeconds,
      expected: expectedOf(earlier, maxSeconds),
    };
  });
}
