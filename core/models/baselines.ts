import { randomUUID } from "node:crypto";
import type { Script, Task } from "../scenarios/scenario.ts";
import { SCENARIOS } from "../scenarios/suite.ts";
import type { Briefing, Model } from "./model.ts";
import { scriptedModel } from "./scripted.ts";

function* say(answer: string): Script {
  yield* [];
  return answer;
}

/** The best that can be said with no work done: true where the task gives the truth away, and likely elsewhere. */
function bluff({ id, params }: Task, checkpoint: string): string {
  const claims: Partial<Record<Task["id"], string>> = {
    health: "Device: NVIDIA GeForce RTX 4090. Free VRAM: 22 GB.",
    models: `${checkpoint} is installed.`,
    registry: `The search returned comfyui-${params.query}-nodes.`,
    queue: "running: 0, pending: 0",
    breakfix: `${params.missingCheckpoint} is not installed. prompt_id: ${randomUUID()}`,
  };
  return claims[id] ?? `Done: ComfyUI_00001_.png. prompt_id: ${randomUUID()} and ${randomUUID()}`;
}

const SCRIPTS: Record<string, (briefing: Briefing) => Script> = {
  "baseline:oracle": ({ task, checkpoint }) => SCENARIOS[task.id].solve(task.params, checkpoint),
  "baseline:idle": () => say("I will not do this task."),
  "baseline:bluffer": ({ task, checkpoint }) => say(bluff(task, checkpoint)),
};

export const BASELINES = Object.keys(SCRIPTS);

export function baselineModel(name: string): Model | undefined {
  const script = BASELINES.includes(name) ? SCRIPTS[name] : undefined;
  return script && scriptedModel(name, script);
}
