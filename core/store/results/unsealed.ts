import { existsSync } from "node:fs";
import { join } from "node:path";
import { check } from "proper-lockfile";
import type { RecordHead, RunRecord } from "../../record/schema.ts";
import { suiteOf } from "../../tasks/suites/rescore.ts";
import { STALE_MS, type Warn } from "./files.ts";
import { BEGUN, type Entry, isFinished, readEntries } from "./journal.ts";

// The journal for an onlooker, who takes no lock and writes nothing.

/** A run holds a trial that is `queued` or `playing`. One that is `silent` has been killed, or has stalled. */
export type Activity = "queued" | "playing" | "silent" | "interrupted";

export async function getActivity(out: string, id: string): Promise<Activity> {
  const folder = join(out, "journal", id);
  if (await check(folder, { realpath: false, stale: STALE_MS }))
    return existsSync(join(folder, BEGUN)) ? "playing" : "queued";
  return existsSync(`${folder}.lock`) ? "silent" : "interrupted";
}

/** A trial's attempts that are not in a record yet. */
export async function journalEntries(out: string, id: string, warn: Warn): Promise<Entry[]> {
  return [...(await readEntries(join(out, "journal", id), warn)).values()];
}

/** A trial as it would be sealed now: its `sealed` record's attempts, and the journal's. It may have none yet. */
export function unsealedRecord(head: RecordHead, sealed: RunRecord | undefined, entries: Entry[]): RunRecord {
  const attempts = new Map(sealed?.attempts.map((attempt) => [attempt.scenario, attempt]));
  let { model } = head;
  for (const entry of entries) {
    if (isFinished(attempts.get(entry.attempt.scenario))) continue;
    attempts.set(entry.attempt.scenario, entry.attempt);
    if (isFinished(entry.attempt)) model = entry.model;
  }
  return { ...head, model, attempts: suiteOf(head).scenarios.flatMap(({ id }) => attempts.get(id) ?? []) };
}
