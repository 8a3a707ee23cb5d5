import { randomUUID } from "node:crypto";
import { keyOf, mapStrings } from "../record/json.ts";
import { MAX_SEED, RecordHead, type ServerInfo } from "../record/schema.ts";
import { exclusively, type Warn } from "../results/files.ts";
import { noteRun } from "../results/folder.ts";
import { isFinished, Journal, journalHeads } from "../results/journal.ts";
import { mapRecords, readRecord } from "../results/records.ts";
import { CHECKS_VERSION } from "../scenarios/score.ts";
import { labelOf } from "../scenarios/suite.ts";
import { suiteFields, suiteKey } from "../suites/rescore.ts";
import { arenaVersion } from "../system/package.ts";
import { relativePath } from "../system/paths.ts";
import type { Player } from "./attempt.ts";
import type { RunContext } from "./context.ts";
import { rememberable } from "./resume.ts";
import type { Settings } from "./settings.ts";

/** A trial that the folder already knows. */
interface Known {
  id: string;
  plan: string;
  seed: number;
  name: string;
  recordPath?: string;
  /** Only of a trial that has work left. */
  head?: RecordHead;
}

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

async function knownTrials(out: string, warn: Warn): Promise<Known[]> {
  const brief = ({ id, plan, seed, model }: RecordHead): Known => ({ id, plan, seed, name: model.name });
  // Journals first: another invocation may seal one meanwhile, and it is then among the records.
  const heads = await journalHeads(out, warn);
  const sealed = await mapRecords(
    out,
    (record, recordPath): Known => {
      const isDone = record.scenarios.every((id) =>
        isFinished(record.attempts.find(({ scenario }) => scenario === id)),
      );
      return { ...brief(record), recordPath, head: isDone ? undefined : RecordHead.parse(record) };
    },
    warn,
  );
  const known = new Map(sealed.map((trial) => [trial.id, trial]));
  for (const head of heads) {
    const trial = known.get(head.id) ?? brief(head);
    known.set(head.id, { ...trial, head: trial.head ?? head });
  }
  return [...known.values()];
}

async function headFor(
  model: Player,
  { settings, context, server }: Planning,
): Promise<Omit<RecordHead, "id" | "seed">> {
  const info = mapStrings(model.info(), context.redact);
  const { toolTextHash, profile } = context.surface.info;
  const { name, api, provider, digest, sampling } = info;
  const conditions = [
    suiteKey(settings.suite),
    name,
    api,
    provider,
    digest,
    sampling,
    toolTextHash,
    profile,
    context.limits,
    server.kind,
    server.checkpoint,
  ];
  return {
    ...suiteFields(settings.suite, api === "agent"),
    checksVersion: CHECKS_VERSION,
    arenaVersion: arenaVersion(),
    revision: 1,
    plan: await keyOf(conditions),
    startedAt: new Date().toISOString(),
    scenarios: settings.scenarios.map(({ id }) => id),
    model: info,
    server,
    surface: mapStrings(context.surface.info, context.redact),
    limits: context.limits,
  };
}

/** The seeds of a model's new trials. `own` are those that it already has under the same conditions. */
function newSeeds({ settings }: Planning, fixed: number[] | undefined, own: Known[], folderSeed: number): number[] {
  const from = (first: number, length: number): number[] =>
    Array.from({ length }, (_, index) => (first + index) % (MAX_SEED + 1));
  const played = own.map((trial) => trial.seed);
  const asked = fixed ?? (settings.seed === undefined ? undefined : from(settings.seed, settings.trials));
  if (asked) return asked.filter((seed) => !settings.resume || !played.includes(seed));
  const next = played.reduce((highest, seed) => Math.max(highest, seed + 1), folderSeed);
  return from(next, Math.max(0, settings.trials - (settings.resume ? own.length : 0)));
}

/** Puts every trial of the run in the journal before any is played, so that a killed run knows what it still owes. */
export function planTrials(models: Player[], planning: Planning): Promise<Assignment[]> {
  const { settings, context, warn } = planning;
  const { out } = settings;
  return exclusively(out, async () => {
    const known = await knownTrials(out, warn);
    const { folder } = settings.suite;
    const suiteFolder = folder && relativePath(out, folder);
    const run = { suite: labelOf(settings.suite), suiteFolder, lastRun: rememberable(settings, context.redact) };
    const folderSeed = await noteRun(out, run, known[0]?.seed ?? settings.seed, warn);

    const plans = new Set<string>();
    const reopen = async ({ head, recordPath, seed, name }: Known): Promise<Journal | undefined> => {
      if (!head) return undefined;
      const sealed = recordPath ? await readRecord(recordPath, warn) : undefined;
      const journal = await Journal.open(out, head, sealed, warn);
      if (!journal) warn(`Another invocation is playing seed ${seed} of ${name}.`);
      journal?.moveTo(planning.server);
      return journal;
    };
    const assign = async (model: Player): Promise<Assignment> => {
      const head = await headFor(model, planning);
      plans.add(head.plan);
      const own = known.filter((trial) => trial.plan === head.plan);
      const resumed = settings.resume ? own : [];
      const seeds = newSeeds(planning, planning.seedsFor(model), own, folderSeed);
      const begin = (seed: number) => Journal.open(out, { ...head, id: randomUUID(), seed }, undefined, warn);
      const opened = await Promise.all([...resumed.map(reopen), ...seeds.map(begin)]);
      const journals = opened.filter((journal) => journal !== undefined).sort((a, b) => a.head.seed - b.head.seed);
      const trialIds = new Set([...resumed.map(({ id }) => id), ...journals.map((journal) => journal.head.id)]);
      return { model, journals, trialIds: [...trialIds] };
    };
    const assignments = await Promise.all(models.map(assign));
    for (const { name } of settings.resume ? known.filter(({ head, plan }) => head && !plans.has(plan)) : []) {
      warn(
        `${name} has unfinished trials from another run. To finish them, resume with that run's --suite, --models and settings.`,
      );
    }
    return assignments;
  });
}

/** Under the folder's lock where it can be had, so that no planner finds a trial unfinished and then finds it free. */
export async function releaseTrials(out: string, assignments: Assignment[]): Promise<void> {
  const release = (): Promise<unknown> =>
    Promise.all(assignments.flatMap(({ journals }) => journals.map((journal) => journal.release())));
  await exclusively(out, release).catch(release);
}
