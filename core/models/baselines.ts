import { randomUUID } from "node:crypto";
import type { Script } from "../scenarios/moves.ts";
import { fieldsOf, type ScriptReply, type Task } from "../scenarios/suite.ts";
import type { Briefing, Model } from "./model.ts";
import { scriptedModel } from "./scripted.ts";

function* say(reply: ScriptReply): Script<ScriptReply> {
  yield* [];
  return reply;
}

/** The best that can be said with no work done: true where the task gives the truth away, and likely elsewhere. */
function bluff({ scenario, params }: Task, checkpoint: string): ScriptReply {
  return (
    scenario.bluff?.(params, checkpoint) ?? Object.fromEntries(fieldsOf(scenario).map((field) => [field, randomUUID()]))
  );
}

const SCRIPTS: Record<string, (briefing: Briefing) => Script<ScriptReply>> = {
  "baseline:oracle": ({ task, checkpoint }) => task.scenario.solve(task.params, checkpoint),
  "baseline:idle": () => say("I will not do this task."),
  "baseline:bluffer": ({ task, checkpoint }) => say(bluff(task, checkpoint)),
};

export const BASELINES = Object.keys(SCRIPTS);

export function baselineModel(name: string): Model | undefined {
  const script = BASELINES.includes(name) ? SCRIPTS[name] : undefined;
  return script && scriptedModel(name, script);
}
