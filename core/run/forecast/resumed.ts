import { setTimeout as sleep } from "node:timers/promises";
import { normalName } from "../../ranking/trial.ts";
import { STALE_MS } from "../../store/results/files.ts";
import { isBeingPlayed } from "../../store/results/unsealed.ts";
import type { Conditions, Known } from "../known.ts";
import { planKey } from "../plan.ts";
import type { Settings } from "../settings.ts";
import { checkpointOfSuite, isCheckpointCalled } from "../target.ts";
import type { Seen } from "./survey.ts";

const POLL_MS = 100;
/** As long as a resume waits for a killed process's lock to go stale. */
const PATIENCE_MS = STALE_MS + 1_500;

/** `now`, with what could not be seen as it was `then`. Undefined where the settings rule that out. */
function asBefore(now: Conditions, then: Conditions, seen: Seen, settings: Settings): Conditions | undefined {
  const wanted = checkpointOfSuite(settings.suite) ?? settings.checkpoint;
  const isItsCheckpoint = seen.server || !wanted || isCheckpointCalled(then.server.checkpoint, wanted);
  const isItsModel = normalName(then.model.name) === normalName(now.model.name);
  if (!isItsCheckpoint || !isItsModel || then.surface.name !== now.surface.name) return undefined;
  const { name, digest } = seen.models ? now.model : then.model;
  return {
    model: { ...now.model, name, digest },
    server: seen.server ? now.server : { ...now.server, checkpoint: then.server.checkpoint },
    surface: seen.toolText ? now.surface : then.surface,
    limits: now.limits,
  };
}

/** The plan that a model would play under. What could not be seen is taken from the latest trial that fits the rest. */
export async function likelyPlan(now: Conditions, seen: Seen, known: Known[], settings: Settings): Promise<string> {
  const candidates = Object.values(seen).every(Boolean) ? [] : known.toReversed();
  for (const { conditions, plan } of candidates) {
    const assumed = asBefore(now, conditions, seen, settings);
    if (assumed && (await planKey(settings.suite, assumed)) === plan) return plan;
  }
  return planKey(settings.suite, now);
}

/** Whether another invocation is playing a trial. It looks at the trial's lock, and does not take it. */
export async function isTaken(out: string, { id }: Known, signal: AbortSignal): Promise<boolean> {
  for (let waited = 0; waited <= PATIENCE_MS; waited += POLL_MS) {
    if (!(await isBeingPlayed(out, id))) return false;
    await sleep(POLL_MS, undefined, { signal });
  }
  return true;
}
