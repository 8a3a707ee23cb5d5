import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { conform } from "../record/json.ts";
import type { RecordHead, RunRecord } from "../record/schema.ts";
import { suiteOf } from "../suites/rescore.ts";
import { pathsIn, readJson, STALE_MS, type Warn } from "./files.ts";
import { Entry, HEAD, isFinished } from "./journal.ts";

// The journal for an onlooker, who takes no lock and writes nothing.

/** Whether a process has lately renewed its hold on a trial. */
export async function isBeingPlayed(out: string, id: string): Promise<boolean> {
  const lock = await stat(join(out, "journal", `${id}.lock`)).catch(() => undefined);
  return lock !== undefined && Date.now() - lock.mtimeMs < 2 * STALE_MS;
}

/** A trial as it would be sealed now: its `sealed` record's attempts, and the journal's. It may have none yet. */
export async function unsealedRecord(
  out: string,
  head: RecordHead,
  sealed: RunRecord | undefined,
  warn: Warn,
): Promise<RunRecord> {
  const attempts = new Map(sealed?.attempts.map((attempt) => [attempt.scenario, attempt]));
  let { model } = head;
  for (const path of await pathsIn(join(out, "journal", head.id))) {
    const entry =
      basename(path) === HEAD ? undefined : await readJson(path, (value) => conform(Entry, value, "it"), warn);
    if (!entry || isFinished(attempts.get(entry.attempt.scenario))) continue;
    attempts.set(entry.attempt.scenario, entry.attempt);
    if (isFinished(entry.attempt)) model = entry.model;
  }
  return { ...head, model, attempts: suiteOf(head).scenarios.flatMap(({ id }) => attempts.get(id) ?? []) };
}
