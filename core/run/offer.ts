import { readableClasses } from "../comfy/classes.ts";
import type { ScenarioId } from "../record/schema.ts";
import type { Workflow } from "../tasks/moves.ts";
import { drawTask, type Scenario, type Suite } from "../tasks/suite.ts";
import { graphsOf, type TaskSpec } from "../tasks/task-spec.ts";
import type { Surface } from "../tools/surface.ts";
import type { ComfyTarget } from "./target.ts";

/** A picture task for one seed. Which classes and models a task uses is the same for all. */
export function sampleOf(suite: Suite, scenario: Scenario): TaskSpec | undefined {
  return scenario.spec && drawTask(suite, scenario, 0, "").spec;
}

export async function classesLacking({ services }: ComfyTarget, graphs: Workflow[]): Promise<string[]> {
  const names = [...new Set(graphs.flatMap((graph) => Object.values(graph).map((node) => node.class_type)))];
  const present = await readableClasses(names, services.classOf);
  return names.filter((name) => !present.has(name));
}

/** The tasks that the sandbox cannot run, each with the reason. On a real server, a missing class is an ERROR. */
export async function beyondSandbox(target: ComfyTarget, suite: Suite): Promise<Map<ScenarioId, string>> {
  const reasons = new Map<ScenarioId, string>();
  for (const scenario of target.server.kind === "sandbox" ? suite.scenarios : []) {
    const spec = sampleOf(suite, scenario);
    const lacking = await classesLacking(target, spec ? graphsOf(spec) : []);
    if (lacking.length > 0) reasons.set(scenario.id, `the sandbox has no ${lacking.join(", ")}: use a real ComfyUI`);
  }
  return reasons;
}

export function withoutScenarios(surface: Surface, left: Map<ScenarioId, string>): Surface {
  const { profile } = surface.info;
  const families = Object.fromEntries(Object.entries(profile.families).filter(([id]) => !left.has(id)));
  return { ...surface, info: { ...surface.info, profile: { ...profile, families } } };
}
