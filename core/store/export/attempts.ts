import { join } from "node:path";
import { quantizationOf } from "../../ranking/quantization.ts";
import { type Result, type Trial, withoutRepeats } from "../../ranking/trial.ts";
import type { Attempt, RunRecord, Verdict } from "../../record/schema.ts";
import { suiteText } from "../../report/words.ts";
import { SetupError } from "../../system/errors.ts";
import type { Split } from "../../tasks/changes/draw.ts";
import { findSuite } from "../../tasks/suites/catalog.ts";
import type { Warn } from "../results/files.ts";
import { trialsNamed } from "../results/naming.ts";
import { readRecord } from "../results/records.ts";

/** Of JSONL, CSV and JUnit. Raise it when a field changes its meaning or goes. */
export const ATTEMPTS_VERSION = 1;

export interface Filter {
  /** Names or row keys. */
  models?: string[];
  verdicts?: Verdict["verdict"][];
  split?: Split;
}

/** A trial, and those of its results that are to be exported. */
export interface Chosen {
  trial: Trial;
  /** It counts towards its row's score: it is complete, and the first of its seed. */
  ranked: boolean;
  results: Result[];
}

export interface Loaded extends Chosen {
  record: RunRecord;
  /** With this release's verdicts, as the report has them. */
  attempts: Attempt[];
}

/** Gives an export piece by piece. `chosen` is all that `loaded` will bring, for a format that starts with totals. */
export type Format = (loaded: AsyncIterable<Loaded>, chosen: Chosen[], warn: Warn) => AsyncIterable<string>;

export function splitOf({ cohort }: Trial): Split {
  return findSuite(cohort.suite, cohort.suiteVersion)?.isTraining ? "train" : "test";
}

export function choose(all: Trial[], { models, verdicts, split }: Filter, warn: Warn): Chosen[] {
  const named = new Set(models?.flatMap((word) => trialsNamed(all, word)) ?? all);
  const played = all.filter((trial) => named.has(trial) && trial.cohort.kind !== "imported");
  if (played.length < named.size) warn("Imported results are left out: they have no records.");
  const counted = new Set(withoutRepeats(all));
  const chosen = played.map((trial) => ({
    trial,
    ranked: trial.complete && counted.has(trial),
    results: trial.results.filter(({ verdict }) => verdicts?.includes(verdict) ?? true),
  }));
  return chosen.filter(({ trial, results }) => results.length > 0 && (!split || split === splitOf(trial)));
}

/** Reads one record at a time: a large folder's do not fit in memory together. */
export async function* load(out: string, chosen: Chosen[], warn: Warn): AsyncGenerator<Loaded> {
  for (const item of chosen) {
    const path = join(out, "runs", `${item.trial.file}.json`);
    const record = await readRecord(path, warn);
    if (!record) throw new SetupError(`${path} has gone since the export began, so it is incomplete. Export again.`);
    const results = new Map(item.results.map((result) => [result.scenario, result]));
    const attempts = record.attempts.flatMap((attempt) => {
      const result = results.get(attempt.scenario);
      return result ? [{ ...attempt, result }] : [];
    });
    yield { ...item, record, attempts };
  }
}

/** What a JSONL line and a CSV row both say of an attempt, in order. */
export const FIELDS: Record<string, (attempt: Attempt, loaded: Loaded) => string | number | boolean | null> = {
  attemptsVersion: () => ATTEMPTS_VERSION,
  model: (_, { trial }) => trial.model.name,
  scenario: ({ scenario }) => scenario,
  seed: (_, { record }) => record.seed,
  verdict: ({ result }) => result.verdict,
  score: ({ result }) => result.score,
  reason: ({ result }) => result.reason,
  ending: ({ ending }) => ending.cause,
  rounds: ({ rounds }) => rounds,
  nudges: ({ nudges }) => nudges,
  seconds: ({ seconds }) => seconds,
  inputTokens: ({ usage }) => usage.inputTokens,
  outputTokens: ({ usage }) => usage.outputTokens,
  cost: ({ usage }) => usage.cost,
  quantization: (_, { trial }) => quantizationOf(trial.model),
  suite: (_, { trial }) => suiteText(trial.cohort),
  surface: (_, { trial }) => trial.cohort.surface,
  server: (_, { trial }) => trial.cohort.kind,
  agent: (_, { trial }) => trial.cohort.agent ?? false,
  ranked: (_, { ranked }) => ranked,
  cohort: (_, { trial }) => trial.cohort.key,
  row: (_, { trial }) => trial.row,
  trial: (_, { trial }) => trial.id,
  startedAt: (_, { record }) => record.startedAt,
  finalAnswer: ({ finalAnswer }) => finalAnswer,
  share: ({ result }) => result.share ?? null,
};

export function describeAttempt(loaded: Loaded, attempt: Attempt): Record<string, unknown> {
  return Object.fromEntries(Object.entries(FIELDS).map(([name, read]) => [name, read(attempt, loaded)]));
}
