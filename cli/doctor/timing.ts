import { randomUUID } from "node:crypto";
import { ProviderError } from "../../core/models/failures.ts";
import type { Model } from "../../core/models/model.ts";
import { Stop } from "../../core/players/budget.ts";
import type { RunContext } from "../../core/players/context.ts";
import { playAttempt } from "../../core/players/play.ts";
import type { Attempt, Limits } from "../../core/record/schema.ts";
import { formatDuration } from "../../core/run/duration.ts";
import type { Progress } from "../../core/run/schedule.ts";
import { quoted } from "../../core/system/log.ts";
import type { Task } from "../../core/tasks/suite.ts";

/** A rule of thumb: models look around, explain themselves and mend their mistakes, and the oracle does not. */
const MARGIN = 3;
const TIMED_REPLIES = 2;
/** A call, a look at its result and an answer. It stands in where the oracle cannot use the tools. */
const FEWEST_REPLIES = 3;

/** A slow player is no fault of the set-up, so this only warns. `need` says how the `seconds` were arrived at. */
export function judgeTimeLimit(need: string, seconds: number, { timeoutMs }: Limits, progress: Progress): void {
  const facts = `${need}, and the limit is ${formatDuration(timeoutMs / 1000)}`;
  const enoughMs = Math.ceil((seconds * MARGIN) / 60) * 60_000;
  if (seconds * MARGIN * 1000 <= timeoutMs) progress.say(`ok: ${facts}.`);
  else
    progress.warn(
      `The time limit may decide the score: ${facts}. Pass --scenario-timeout-ms ${enoughMs}. Runs with different limits are ranked apart.`,
    );
}

/** Times a model's first replies to `task`, and scales their mean to the longest turn of the oracle's `solutions`. */
export async function timeModel(
  context: RunContext,
  model: Model,
  task: Task,
  solutions: Attempt[],
  progress: Progress,
): Promise<void> {
  const { name } = model.info();
  const limits = { ...context.limits, maxRounds: TIMED_REPLIES };
  const turns = solutions.map(({ rounds, task: { followUps = [] } }) => Math.ceil(rounds / (1 + followUps.length)));
  const replies = Math.max(FEWEST_REPLIES, ...turns);
  progress.say(`Timing ${name} on its first replies to ${task.scenario.id}.`);
  try {
    const { seconds, rounds, result } = await playAttempt({ ...context, limits }, model, task, randomUUID());
    if (result.verdict === "ERROR") return progress.warn(`${name} could not be timed: ${result.reason}`);
    const each = seconds / Math.max(1, rounds);
    const need = `${name} takes about ${formatDuration(each)} for a reply, so ${formatDuration(each * replies)} for the ${replies} of a faultless solution`;
    judgeTimeLimit(need, each * replies, context.limits, progress);
  } catch (error) {
    context.signal.throwIfAborted();
    if (!(error instanceof ProviderError || error instanceof Stop)) throw error;
    progress.warn(`${name} could not be timed: ${quoted(error.message)}`);
  } finally {
    await model.unload?.();
  }
}
