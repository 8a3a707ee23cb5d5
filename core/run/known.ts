import { type Attempt, RecordHead, type ScenarioId, type Verdict } from "../record/schema.ts";
import type { Warn } from "../store/results/files.ts";
import { isFinished, journalEntries, journalHeads } from "../store/results/journal.ts";
import { mapRecords } from "../store/results/records.ts";
import { chartCourse } from "../tasks/suites/early-stop.ts";
import { suiteLabelOf, suiteOf } from "../tasks/suites/rescore.ts";

/** What a finished attempt took. */
type Effort = Pick<Attempt, "scenario" | "seconds" | "usage"> & { result: Pick<Verdict, "verdict"> };

/** A trial that a folder already knows. */
export interface Known {
  id: string;
  plan: string;
  seed: number;
  suite: string;
  model: string;
  tools: string;
  scenarios: ScenarioId[];
  earlyStop: boolean;
  /** Its attempts that need not be played again, in its record or in the journal. */
  finished: Effort[];
  recordPath?: string;
  isInJournal?: true;
  /** Only of a trial that has work left. */
  head?: RecordHead;
}

function listEfforts(attempts: Attempt[]): Effort[] {
  return attempts
    .filter(isFinished)
    .map(({ scenario, seconds, usage, result: { verdict } }) => ({ scenario, seconds, usage, result: { verdict } }));
}

function knownOf(head: RecordHead, finished: Effort[]): Known {
  const { id, plan, seed, model, surface, scenarios, earlyStop = false } = head;
  const suite = suiteLabelOf(head);
  return { id, plan, seed, suite, model: model.name, tools: surface.name, scenarios, earlyStop, finished };
}

/** The scenarios that `--resume` would play of a trial, if no track stopped. */
export function scenariosLeft({ head, finished }: Pick<Known, "head" | "finished">): ScenarioId[] {
  if (!head) return [];
  const { due, waiting } = chartCourse(suiteOf(head), head, finished);
  return [...due, ...waiting].map(({ id }) => id);
}

/** Whether an unfinished trial's tasks are all in another that is nearer its end. A seed counts only once. */
export function isSuperseded(trial: Known, all: Known[]): boolean {
  if (!trial.head) return false;
  const covers = ({ plan, seed, scenarios }: Known): boolean =>
    plan === trial.plan && seed === trial.seed && trial.scenarios.every((id) => scenarios.includes(id));
  const [nearest] = all.filter(covers).sort((a, b) => scenariosLeft(a).length - scenariosLeft(b).length);
  return nearest !== trial;
}

/** A folder's trials, oldest first, and those with no record last. It writes nothing, and takes no lock. */
export async function knownTrials(out: string, warn: Warn): Promise<Known[]> {
  // Journals first: another invocation may seal one meanwhile, and it is then among the records.
  const heads = await journalHeads(out, warn);
  const sealed = await mapRecords(
    out,
    (record, recordPath): Known => {
      const trial = knownOf(record, listEfforts(record.attempts));
      const hasWorkLeft = scenariosLeft({ head: record, finished: trial.finished }).length > 0;
      return { ...trial, recordPath, head: hasWorkLeft ? RecordHead.parse(record) : undefined };
    },
    warn,
  );
  const known = new Map(sealed.map((trial) => [trial.id, trial]));
  for (const head of heads) {
    // Whoever goes on to claim the trial names its damaged files.
    const entries = await journalEntries(out, head.id, () => {});
    const trial = known.get(head.id) ?? knownOf(head, []);
    const unsealed = listEfforts(entries.map(({ attempt }) => attempt)).filter(
      ({ scenario }) => !trial.finished.some((effort) => effort.scenario === scenario),
    );
    trial.finished.push(...unsealed);
    known.set(head.id, { ...trial, isInJournal: true, head: trial.head ?? head });
  }
  return [...known.values()];
}
