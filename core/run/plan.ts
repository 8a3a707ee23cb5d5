import { randomUUID } from "node:crypto";
import type { RunContext } from "../players/context.ts";
import type { Player } from "../players/play.ts";
import { keyOf, mapStrings } from "../record/json.ts";
import { MAX_SEED, type ModelInfo, type RecordHead, type ServerInfo } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import { exclusively, type Warn } from "../store/results/files.ts";
import { noteRun } from "../store/results/folder.ts";
import { Journal } from "../store/results/journal.ts";
import { readRecord } from "../store/results/records.ts";
import { arenaVersion } from "../system/package.ts";
import { relativePath } from "../system/paths.ts";
import { CHECKS_VERSION } from "../tasks/score.ts";
import { labelOf } from "../tasks/suite.ts";
import { suiteCalled } from "../tasks/suites/catalog.ts";
import { suiteFields, suiteKey } from "../tasks/suites/rescore.ts";
import { isSuperseded, type Known, knownTrials } from "./known.ts";
import { digestRecipient } from "./recipient.ts";
import { rememberable } from "./resume.ts";
import type { Settings } from "./settings.ts";

export interface Assignment {
  model: Player;
  journals: Journal[];
  /** The trials that this run answers for: under --resume, also those that were finished before. */
  trialIds: string[];
}

export interface Planning {
  settings: Settings;
  context: RunContext;
  server: ServerInfo;
  /** The seeds that a model must play, where a comparison fixes them. */
  seedsFor(model: Player): number[] | undefined;
  warn: Warn;
}

/** Equal for the trials that one model plays under the same requested conditions. */
function planKey(model: ModelInfo, { context, server, settings }: Planning): Promise<string> {
  const { suite, surface, limits } = context;
  return keyOf([
    suiteKey(suite),
    model.name,
    model.api,
    model.provider,
    model.digest,
    model.sampling,
    surface.info.toolTextHash,
    surface.info.profile,
    limits,
    server.kind,
    server.checkpoint,
    ...(settings.earlyStop ? ["early stop"] : []),
  ]);
}

async function headFor(model: Player, planning: Planning): Promise<Omit<RecordHead, "id" | "seed">> {
  const { settings, context, server } = planning;
  const info = mapStrings(model.info(), context.redact);
  return {
    ...suiteFields(settings.suite),
    checksVersion: CHECKS_VERSION,
    arenaVersion: arenaVersion(),
    revision: 1,
    plan: await planKey(info, planning),
    startedAt: new Date().toISOString(),
    scenarios: settings.scenarios.map(({ id }) => id),
    ...(settings.earlyStop && { earlyStop: true }),
    model: info,
    server,
    surface: mapStrings(context.surface.info, context.redact),
    limits: context.limits,
  };
}

/** The seeds of a model's new trials. `own` are those that it already has under the same conditions. */
export function newSeeds(settings: Settings, fixed: number[] | undefined, own: Known[], folderSeed: number): number[] {
  const from = (first: number, length: number): number[] =>
    Array.from({ length }, (_, index) => (first + index) % (MAX_SEED + 1));
  const played = own.map((trial) => trial.seed);
  const asked = fixed ?? (settings.seed === undefined ? undefined : from(settings.seed, settings.trials));
  if (asked) return asked.filter((seed) => !settings.resume || !played.includes(seed));
  const next = played.reduce((highest, seed) => Math.max(highest, seed + 1), folderSeed);
  return from(next, Math.max(0, settings.trials - (settings.resume ? own.length : 0)));
}

/** For a run that starts new trials beside unfinished ones of its `own` settings, as a command typed again does. */
function suggestResume(own: Known[], warn: Warn): void {
  const unfinished = own.filter(({ head }) => head);
  if (!unfinished[0]) return;
  warn(
    `${unfinished[0].model} has ${plural(unfinished.length, "unfinished trial")} with these settings, and this run starts ` +
      "anew. Unless another run is at work on that, stop this one and add --resume, which keeps the finished attempts.",
  );
}

/** Under --resume, names the unfinished trials that none of the run's `plans` takes up. */
function warnOfOthers(known: Known[], plans: Set<string>, warn: Warn): void {
  const others = known.filter(({ head, plan, suite }) => head && !plans.has(plan) && !suiteCalled(suite)?.retired);
  for (const { model } of others.filter((trial) => !isSuperseded(trial, known))) {
    warn(
      `${model} has unfinished trials from another run. To finish them, resume with that run's --suite, --models and settings.`,
    );
  }
}

/** Puts every trial of the run in the journal before any is played, so that a killed run knows what it still owes. */
export function planTrials(models: Player[], planning: Planning): Promise<Assignment[]> {
  const { settings, context, warn } = planning;
  const { out } = settings;
  return exclusively(out, async () => {
    const known = await knownTrials(out, warn);
    const { folder } = settings.suite;
    const run = {
      suite: labelOf(settings.suite),
      suiteFolder: folder && relativePath(out, folder),
      recipient: folder && (await digestRecipient(settings)),
      lastRun: rememberable(settings, context.redact),
    };
    const folderSeed = await noteRun(out, run, known[0]?.seed ?? settings.seed, warn);

    const plans = new Set<string>();
    const reopen = async (trial: Known): Promise<Journal | undefined> => {
      const { head, recordPath } = trial;
      if (!head) return undefined;
      const sealed = recordPath ? await readRecord(recordPath, warn) : undefined;
      const journal = await Journal.open(out, head, sealed, warn);
      if (!journal) warn(`Another invocation is playing seed ${trial.seed} of ${trial.model}.`);
      journal?.moveTo(planning.server);
      return journal;
    };
    /** Keeps the attempts that were paid for, as an incomplete record, and plays no more. */
    const close = async (trial: Known): Promise<void> => {
      warn(`An unfinished trial of ${trial.model} is not resumed, since seed ${trial.seed} was played again.`);
      const journal = await reopen(trial);
      await journal
        ?.seal()
        .then(() => journal.discard())
        .finally(journal.release);
    };
    const assign = async (model: Player): Promise<Assignment> => {
      const head = await headFor(model, planning);
      plans.add(head.plan);
      const planned = known.filter((trial) => trial.plan === head.plan);
      const own = planned.filter((trial) => !isSuperseded(trial, planned));
      if (!settings.resume) suggestResume(own, warn);
      else await Promise.all(planned.filter((trial) => trial.isInJournal && !own.includes(trial)).map(close));
      const resumed = settings.resume ? own : [];
      const seeds = newSeeds(settings, planning.seedsFor(model), own, folderSeed);
      const begin = (seed: number) => Journal.open(out, { ...head, id: randomUUID(), seed }, undefined, warn);
      const opened = await Promise.all([...resumed.map(reopen), ...seeds.map(begin)]);
      const journals = opened.filter((journal) => journal !== undefined).sort((a, b) => a.head.seed - b.head.seed);
      const trialIds = new Set([...resumed.map(({ id }) => id), ...journals.map((journal) => journal.head.id)]);
      return { model, journals, trialIds: [...trialIds] };
    };
    const assignments = await Promise.all(models.map(assign));
    if (settings.resume) warnOfOthers(known, plans, warn);
    return assignments;
  });
}

/** Under the folder's lock where it can be had, so that no planner finds a trial unfinished and then finds it free. */
export async function releaseTrials(out: string, assignments: Assignment[]): Promise<void> {
  const release = (): Promise<unknown> =>
    Promise.all(assignments.flatMap(({ journals }) => journals.map((journal) => journal.release())));
  await exclusively(out, release).catch(release);
}
