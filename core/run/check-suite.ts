import { type Audit, auditTask } from "../episode/references/audit.ts";
import { taskLines, totalLines } from "../episode/references/margins.ts";
import { listNotes } from "../episode/references/notes.ts";
import { SetupError } from "../system/errors.ts";
import { drawTask, isPictureSuite, labelOf } from "../tasks/suite.ts";
import type { TaskSpec } from "../tasks/task-spec.ts";
import { beyondSandbox, classesLacking } from "./offer.ts";
import type { RunOptions } from "./run.ts";
import type { Settings } from "./settings.ts";
import { type ComfyTarget, withComfyTarget } from "./target.ts";

/** A task less those of its other graphs that the sandbox has no nodes for. */
async function withinSandbox(target: ComfyTarget, spec: TaskSpec): Promise<TaskSpec> {
  const runnable = async (graphs: TaskSpec["turns"][0]["right"] = {}) => {
    const kept = { ...graphs };
    for (const [name, graph] of Object.entries(graphs))
      if ((await classesLacking(target, [graph])).length > 0) delete kept[name];
    return kept;
  };
  const turns = spec.turns.map(async (turn) => ({
    ...turn,
    right: await runnable(turn.right),
    wrong: await runnable(turn.wrong),
  }));
  return { ...spec, turns: await Promise.all(turns) };
}

async function auditAll(
  target: ComfyTarget,
  settings: Settings,
  { progress, signal }: RunOptions,
): Promise<Map<string, Audit>> {
  const { suite, scenarios, seed: first = 1, trials } = settings;
  // That a built-in suite needs more than the sandbox has is no fault of the suite's. A folder's author must hear of it.
  const skips = target.server.kind === "sandbox" && !suite.manifest;
  const withheld = skips ? await beyondSandbox(target, suite) : new Map<string, string>();
  const audits = new Map<string, Audit>();
  for (const [id, reason] of withheld)
    if (scenarios.some((scenario) => scenario.id === id)) progress.say(`NOT_OFFERED ${id}: ${reason}.`);
  for (let seed = first; seed < first + trials; seed++) {
    for (const scenario of scenarios.filter(({ id }) => !withheld.has(id))) {
      const place = trials > 1 ? `${scenario.id} (seed ${seed})` : scenario.id;
      const spec = drawTask(suite, scenario, seed, "").spec as TaskSpec;
      const audit = await auditTask(target.services, skips ? await withinSandbox(target, spec) : spec, signal);
      audits.set(place, audit);
      for (const line of taskLines(place, audit, spec.lack)) progress.say(line);
      // A built-in suite's tasks hide values in pictures and in the history, on purpose.
      const notes = suite.manifest ? await listNotes(spec, target.services.classOf) : [];
      for (const note of notes) progress.say(`note: ${place}: ${note}.`);
    }
  }
  return audits;
}

/** Tries a picture suite's own graphs on a server, and says each task's margin. Gives each task's audit. */
export async function checkSuite(settings: Settings, options: RunOptions): Promise<Audit[]> {
  const { suite } = settings;
  const { progress } = options;
  if (!isPictureSuite(suite))
    throw new SetupError(`${labelOf(suite)} has no references to check. \`doctor\` runs the oracle on it.`);
  return withComfyTarget(settings, options, async (target) => {
    const where = target.server.kind === "sandbox" ? "the sandbox, which is no proof" : target.server.gpu;
    progress.say(`Checking ${labelOf(suite)} on ${where}.`);
    const audits = await auditAll(target, settings, options);
    for (const line of totalLines(audits)) progress.say(line);
    return [...audits.values()];
  });
}
