import type { ModelCause, ScenarioId } from "../record/schema.ts";
import { MILESTONES } from "../tasks/finding.ts";
import { faultIn } from "../tasks/score.ts";
import { groupBy } from "./stats.ts";
import type { Result, Trial } from "./trial.ts";

// Why a row loses points. A verdict's reason names one attempt's values and ids, so attempts are grouped by where they
// stopped, and each group has one reason as its example.

const ENDINGS: Record<ModelCause, string> = {
  round_limit: "used up its rounds",
  time_limit: "ran out of time",
  context_overflow: "overflowed its context",
  output_limit: "reached the output limit",
  unparsable_call: "wrote a tool call that cannot be parsed",
  call_as_text: "wrote a tool call as text",
  empty_reply: "gave an empty reply",
  looping: "repeated one token",
  agent_failed: "its command failed",
};

const UNMET: Record<string, string> = {
  [MILESTONES.called]: "called no tool",
  [MILESTONES.read]: "never read the facts",
  [MILESTONES.refused]: "never met the refusal",
  [MILESTONES.submitted]: "got no job accepted",
  [MILESTONES.finished]: "got no job to finish",
  [MILESTONES.right]: "made the wrong result",
  [MILESTONES.answered]: "gave a wrong answer, or none",
};

/** Where an attempt that lost points stopped, in a few words. Undefined for one that passed, or was not scored. */
export function stopOf({ score, cause, reason, milestones = [], attemptedTools }: Result): string | undefined {
  if (score === null || score === 2) return undefined;
  if (cause === null) return "no cause was recorded";
  const fault = faultIn(reason);
  if (fault) return ENDINGS[fault];
  const unmet = milestones.find(({ met }) => !met);
  if (unmet?.name === MILESTONES.called && attemptedTools.length > 0) return "made no valid tool call";
  if (unmet) return UNMET[unmet.name] ?? `missed "${unmet.name}"`;
  return score === 1 ? "used the right tool, but failed the check" : "got no result from the right tool";
}

/** A row's attempts at one scenario that stopped at one place. */
export interface Failure {
  scenario: ScenarioId;
  stop: string;
  attempts: number;
  /** The newest of them: its trial's id, and its verdict's reason. */
  trial: string;
  reason: string;
}

/** In the order of `scenarios`, and within one the commonest first. */
export function inOrder(failures: Failure[], scenarios: ScenarioId[]): Failure[] {
  const place = ({ scenario }: Failure): number => scenarios.indexOf(scenario);
  return failures.toSorted((a, b) => place(a) - place(b) || b.attempts - a.attempts || a.stop.localeCompare(b.stop));
}

/** Of one row's trials, which are oldest first. */
export function failuresOf(trials: Trial[]): Failure[] {
  const lost = trials.toReversed().flatMap(({ id, results }) =>
    results.flatMap((result) => {
      const stop = stopOf(result);
      return stop ? [{ scenario: result.scenario, stop, trial: id, reason: result.reason }] : [];
    }),
  );
  const groups = groupBy(lost, ({ scenario, stop }) => JSON.stringify([scenario, stop]));
  const failures = groups.map((group) => ({ ...group[0], attempts: group.length }));
  return inOrder(failures, trials[0]?.cohort.scenarios ?? []);
}
