import type { Manifest, ManifestTask } from "../../record/schema.ts";
import { PICTURE_SUITE, pictureScenario } from "../picture-checks/scenario.ts";
import { fillText } from "../placeholders.ts";
import { pick, type Random } from "../random.ts";
import type { Params, Scenario, Suite } from "../suite.ts";
import type { TaskSpec } from "../task-spec.ts";

const VERSION_DIGITS = 12;

/** What a task's files say, for the values drawn. */
export type Contents = (params: Params) => TaskSpec;

function drawParams({ params }: ManifestTask, random: Random): Params {
  // Sorted, since a record's JSON may be written in any order.
  const sorted = Object.entries(params).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(sorted.map(([name, values]) => [name, pick(random, values)]));
}

function scenarioFor(task: ManifestTask, spec: Contents | undefined): Scenario {
  const { id, level, turns, impossible, listing } = task;
  return pictureScenario({
    id,
    level,
    title: id,
    turns,
    draw: (random) => drawParams(task, random),
    lack: impossible === undefined ? undefined : (params) => ({ name: fillText(impossible, params), listing }),
    spec,
  });
}

/** A suite folder as its manifest tells it, which is enough to score it. With its tasks' `contents`, it can be played. */
export function manifestSuite(name: string, manifest: Manifest, contents?: Map<string, Contents>): Suite {
  return {
    ...PICTURE_SUITE,
    name,
    version: manifest.digest.slice(0, VERSION_DIGITS),
    manifest,
    scenarios: manifest.tasks.map((task) => scenarioFor(task, contents?.get(task.id))),
  };
}
