import { randomUUID } from "node:crypto";
import type { Briefing, Model } from "../models/model.ts";
import type { Script } from "../tasks/moves.ts";
import { fieldsOf, type ScriptReply, type Task } from "../tasks/suite.ts";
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

const SCRIPTS: Record<string, (briefing: Briefing, turn: number) => Script<ScriptReply>> = {
  "baseline:oracle": ({ task, checkpoint }, turn) => task.scenario.solve(task.params, checkpoint, turn),
  "baseline:idle": () => say("I will not do this task."),
  "baseline:bluffer": ({ task, checkpoint }) => say(bluff(task, checkpoint)),
  // It even has the name right where something is missing, but it has not looked.
  "baseline:quitter": ({ task, checkpoint }) => say({ impossible: task.spec?.lack?.name ?? checkpoint }),
};

export const ALL_BASELINES = Object.keys(SCRIPTS);
/** Those that mean something in every suite. */
export const BASELINES = ALL_BASELINES.filter((name) => name !== "baseline:quitter");

export function baselineModel(name: string): Model | undefined {
  const script = ALL_BASELINES.includes(name) ? SCRIPTS[name] : undefined;
  return script && scriptedModel(name, script);
}
