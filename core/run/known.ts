import { type Attempt, RecordHead, type ScenarioId, type SurfaceInfo } from "../record/schema.ts";
import type { Warn } from "../store/results/files.ts";
import { isFinished, journalHeads } from "../store/results/journal.ts";
import { mapRecords } from "../store/results/records.ts";
import { journalEntries } from "../store/results/unsealed.ts";
import { suiteLabelOf } from "../tasks/suites/rescore.ts";

/** What a trial is played under. */
export interface Conditions extends Pick<RecordHead, "model" | "limits"> {
  server: Pick<RecordHead["server"], "kind" | "checkpoint" | "gpu">;
  surface: Pick<SurfaceInfo, "name" | "toolTextHash" | "profile">;
}

/** What a finished attempt took. */
export interface Effort extends Pick<Attempt, "scenario" | "seconds" | "usage"> {
  cause: Attempt["ending"]["cause"];
  jobs: number;
}

/** A trial that a folder already knows. */
export interface Known {
  id: string;
  plan: string;
  seed: number;
  suite: string;
  conditions: Conditions;
  /** Its attempts that need not be played again, in its record or in the journal. */
  finished: Effort[];
  recordPath?: string;
  /** Only of a trial that has work left. */
  head?: RecordHead;
}

export function effortOf({ scenario, seconds, usage, ending, evidence }: Attempt): Effort {
  return { scenario, seconds, usage, cause: ending.cause, jobs: evidence.jobs.length };
}

function knownOf(head: RecordHead, attempts: Attempt[]): Known {
  const { id, plan, seed, model, limits, server } = head;
  const { name, toolTextHash, profile } = head.surface;
  const conditions = { model, limits, server, surface: { name, toolTextHash, profile } };
  return { id, plan, seed, suite: suiteLabelOf(head), conditions, finished: attempts.filter(isFinished).map(effortOf) };
}

function isMissing(scenario: ScenarioId, finished: Effort[]): boolean {
  return !finished.some((effort) => effort.scenario === scenario);
}

/** The scenarios that `--resume` would play of a trial. */
export function scenariosLeft({ head, finished }: Known): ScenarioId[] {
  return head?.scenarios.filter((id) => isMissing(id, finished)) ?? [];
}

/** A folder's trials, oldest first, and those with no record last. It writes nothing, and takes no lock. */
export async function knownTrials(out: string, warn: Warn): Promise<Known[]> {
  // Journals first: another invocation may seal one meanwhile, and it is then among the records.
  const heads = await journalHeads(out, warn);
  const sealed = await mapRecords(
    out,
    (record, recordPath): Known => {
      const trial = knownOf(record, record.attempts);
      const hasWorkLeft = record.scenarios.some((id) => isMissing(id, trial.finished));
      return { ...trial, recordPath, head: hasWorkLeft ? RecordHead.parse(record) : undefined };
    },
    warn,
  );
  const known = new Map(sealed.map((trial) => [trial.id, trial]));
  for (const head of heads) {
    // Whoever goes on to claim the trial names its damaged files.
    const entries = await journalEntries(out, head.id, () => {});
    const open = knownOf(
      head,
      entries.map(({ attempt }) => attempt),
    );
    const trial = known.get(head.id) ?? open;
    const unsealed = open.finished.filter(({ scenario }) => isMissing(scenario, trial.finished));
    known.set(head.id, { ...trial, head: trial.head ?? head, finished: [...trial.finished, ...unsealed] });
  }
  return [...known.values()];
}
