import { resolve } from "node:path";
import { getInput, saveState, setOutput } from "@actions/core";
import { examine } from "../cli/doctor/doctor.ts";
import { runSmoke, smokeSettings } from "../cli/panel/smoke.ts";
import { normalName, scenariosOfCohort } from "../core/ranking/trial.ts";
import { MAX_SCENARIOS } from "../core/record/schema.ts";
import { gateMarkdown } from "../core/report/markdown.ts";
import { smokeMarkdown } from "../core/report/report.ts";
import { settingsWithSuiteAndTools } from "../core/run/choose-suite.ts";
import { earlierTrials, gateOf, gateOfFailure } from "../core/run/gates.ts";
import { interruptibly } from "../core/run/interrupt.ts";
import { gather } from "../core/run/options.ts";
import { resolveSettings } from "../core/run/resume.ts";
import { type Outcome, runArena } from "../core/run/run.ts";
import { minScoreOf, parseBaseSettings } from "../core/run/settings.ts";
import { journalHeads } from "../core/store/results/journal.ts";
import { mergeFolders } from "../core/store/results/merge.ts";
import { describeDamagedRecords, requireFolder } from "../core/store/results/records.ts";
import { rebuildReports } from "../core/store/results/reports.ts";
import { SetupError } from "../core/system/errors.ts";
import { announceGate, deliver, postReport } from "./deliver.ts";
import type { Inputs } from "./inputs.ts";
import { fail, progress, warn } from "./log.ts";
import { hidesTasks, withoutTasks } from "./privacy.ts";

export async function run(inputs: Inputs): Promise<void> {
  const settings = await resolveSettings(inputs.typed, inputs.env);
  const tags: string[] = [];
  const onTags = (more: string[]): void => {
    tags.push(...more);
    saveState("tags", JSON.stringify(tags));
  };
  const deliverRun = async (outcome: Outcome): Promise<void> => {
    for (const problem of await deliver(inputs, { out: settings.out, ...outcome })) warn(problem);
  };
  let wasDelivered = false;
  const onPartial = async (partial: Outcome, error: unknown): Promise<void> => {
    // Where the settings are at fault, the step fails and no gate is given.
    await deliverRun({ ...partial, gate: gateOfFailure(error, settings) && partial.gate });
    wasDelivered = true;
  };
  const shown = hidesTasks(settings.suite, inputs.isShared) ? withoutTasks(progress) : progress;
  let outcome: Outcome;
  try {
    outcome = await interruptibly((signal) => runArena(settings, { progress: shown, signal, onTags, onPartial }));
  } catch (error) {
    const gate = gateOfFailure(error, settings);
    if (!gate) throw error;
    if (wasDelivered) return;
    announceGate(gate);
    return postReport(inputs, "results", gateMarkdown(gate));
  }
  await deliverRun(outcome);
  // Under a gate, an outage has made it inconclusive, which fails no build.
  if (outcome.shortfall && !outcome.gate) fail(`${outcome.shortfall} A step with \`resume: true\` finishes the rest.`);
}

export async function doctor(inputs: Inputs): Promise<void> {
  const { typed, env, isShared } = inputs;
  const settings = await settingsWithSuiteAndTools(typed, env);
  if (hidesTasks(settings.suite, isShared))
    throw new SetupError("`mode: doctor` names tasks in a public log. Leave `suite` out, or name it in `share-suite`.");
  const isWell = await interruptibly((signal) => examine(settings, { progress, signal }));
  if (!isWell) fail("The check failed. This step's warnings and log say why.");
}

/** Reports on a folder as it stands, and gives what the upload left undone. */
async function deliverFolder(inputs: Inputs): Promise<string[]> {
  // The records say what they are of, so a job that only merges or uploads needs no suite folder.
  const settings = parseBaseSettings(inputs.typed, inputs.env);
  requireFolder(settings.out);
  const results = await rebuildReports(settings.out, warn);
  const trials = results.trials.filter(({ cohort }) => cohort.kind !== "imported");
  const planned = await journalHeads(settings.out, warn);
  if (planned.length > 0)
    warn(`Trials that a stopped job left unfinished: ${planned.length}. A step with \`resume: true\` finishes them.`);
  const before = await earlierTrials(settings, warn);
  // A matrix job that died may have left no folder at all.
  const absent = (before ?? []).filter(
    ({ model }) => !trials.some((trial) => normalName(trial.model.name) === normalName(model.name)),
  );
  const sizes = results.boards.flatMap(({ cohort }) => scenariosOfCohort(cohort)?.length ?? []);
  const gate = gateOf({
    minScore: minScoreOf(inputs.typed, sizes.length > 0 ? Math.max(...sizes) : MAX_SCENARIOS),
    before,
    trials,
    planned,
    doubts: [
      ...absent.map(({ model }) => `${model.name} has no new trial.`),
      ...(await describeDamagedRecords(settings.out)),
    ],
  });
  return deliver(inputs, { out: settings.out, results, trials, gate });
}

export async function submit(inputs: Inputs): Promise<void> {
  if (!inputs.hub) throw new SetupError("`mode: submit` needs the `hub` input.");
  for (const problem of await deliverFolder(inputs)) fail(problem);
}

export async function merge(inputs: Inputs): Promise<void> {
  if (inputs.from.length === 0)
    throw new SetupError("`mode: merge` needs the `from` input: the folder that the results were downloaded to.");
  await mergeFolders(parseBaseSettings(inputs.typed, inputs.env).out, inputs.from, warn);
  for (const problem of await deliverFolder(inputs)) warn(problem);
}

export async function smokePanel(inputs: Inputs): Promise<void> {
  const settings = smokeSettings((env) => gather(getInput, env), inputs.env);
  const results = await interruptibly((signal) => runSmoke(settings, { progress, signal }));
  setOutput("results-folder", resolve(settings.out));
  await postReport(inputs, "panel", smokeMarkdown(results));
  for (const { model, verdict, reason } of results) if (verdict !== "PASS") fail(`${model}: ${verdict}: ${reason}`);
}
