import type { ScenarioId } from "../record/schema.ts";
import { breakfix } from "./breakfix.ts";
import { createDraw } from "./draw.ts";
import { generate } from "./generate.ts";
import { health } from "./health.ts";
import { models } from "./models.ts";
import { multiout } from "./multiout.ts";
import { pipeline } from "./pipeline.ts";
import { precision } from "./precision.ts";
import { provenance } from "./provenance.ts";
import { queue } from "./queue.ts";
import { registry } from "./registry.ts";
import type { Scenario, Task } from "./scenario.ts";

/** Names the prompts and the draws. A new version goes beside the old ones, which stay drawable. */
export const SUITE_VERSION = 1;
export const SUITE_VERSIONS = [SUITE_VERSION];
/** Names the checks. Raise it with any change that can alter a verdict. */
export const CHECKS_VERSION = 1;

export const SCENARIOS: Record<ScenarioId, Scenario> = {
  health,
  models,
  registry,
  queue,
  generate,
  precision,
  breakfix,
  provenance,
  multiout,
  pipeline,
};

export const SYSTEM_PROMPT =
  "You operate a ComfyUI server through the tools that you are given. Do the user's task by calling them: " +
  "never guess a value or an id. Nobody can answer questions, so work on until the task is done. " +
  "Then reply in plain text with just what the task asks for.";

export const NUDGE =
  "No tool has done anything for this task yet. Make a real tool call now; answer once you have its result.";

export function drawTask(id: ScenarioId, seed: number, checkpoint: string): Task {
  const scenario = SCENARIOS[id];
  const params = scenario.draw(createDraw(seed, id), checkpoint);
  return { id, band: scenario.band, prompt: scenario.prompt(params), params };
}
