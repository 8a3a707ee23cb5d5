import { eq, sql } from "drizzle-orm";
import { stopOf } from "../../../core/ranking/failures.ts";
import { type Trust, tallyOf } from "../../../core/ranking/tally.ts";
import type { Result, Trial } from "../../../core/ranking/trial.ts";
import { CHECKS_VERSION } from "../../../core/tasks/score.ts";
import { atomically, type Db, type Statement } from "./db.ts";
import { flatten } from "./flat-tally.ts";
import { nameKey } from "./keys.ts";
import { rankRows } from "./rank.ts";
import { cohorts, documents, marks, owners, type StoredVerdict, submissions, verdicts } from "./schema.ts";
import { addToSums, dropEmptyRows, recountOwner, sumCohorts } from "./sums.ts";
import { pending } from "./sums-schema.ts";
import { rankWaitingRows } from "./upkeep.ts";

const HOUR_MS = 3_600_000;

export interface Sender {
  owner: string;
  name: string;
  trust: Trust;
  source: Record<string, string>;
}

/** What the hub makes of a document. */
export interface Scored {
  id: string;
  trial: Trial;
  marks: string[];
  keptChecksVersion?: number;
}

/** Counts an upload against its owner's hour. */
export async function noteUpload(
  db: Db,
  { owner, name }: Sender,
  now: number,
): Promise<{ uploads: number; hidden: boolean; resetsInS: number }> {
  const hour = Math.floor(now / HOUR_MS);
  const noted = await db
    .insert(owners)
    .values({ key: owner, name, hour, uploads: 1 })
    .onConflictDoUpdate({
      target: owners.key,
      set: { name, hour, uploads: sql`iif(${owners.hour} = ${hour}, ${owners.uploads} + 1, 1)` },
    })
    .returning()
    .get();
  return { ...noted, resetsInS: Math.ceil(((hour + 1) * HOUR_MS - now) / 1000) };
}

/** The id of the stored submission that has one of these marks. */
export async function findMarked(db: Db, wanted: string[]): Promise<string | undefined> {
  const isWanted = sql`${marks.mark} in (select value from json_each(${JSON.stringify(wanted)}))`;
  return (await db.select({ id: marks.submission }).from(marks).where(isWanted).limit(1).get())?.id;
}

function derivedColumns({ id, trial, keptChecksVersion }: Scored) {
  const { cohort, row, complete, model, seed, total, max, usage, conditions } = trial;
  return {
    cohort: cohort.key,
    row,
    draw: String(seed ?? id),
    complete,
    model,
    brief: { seed, total, max, usage, conditions, keptChecksVersion },
    tally: flatten(tallyOf(trial)),
    name: nameKey(model.name),
    checksVersion: CHECKS_VERSION,
  };
}

function toStoredVerdict(result: Result): StoredVerdict {
  const { scenario, verdict, score, reason, milestones, share } = result;
  return { scenario, verdict, score, reason, milestones, share, stop: stopOf(result) };
}

/**
 * An incomplete trial takes no marks: it never counts, and its resumed self must be able to follow it. But its ids are
 * public from then on, so it holds them, and no other owner can take them. `conflicts` says what a taken mark does.
 */
function insertMarks(db: Db, { id, trial, marks: ids }: Scored, conflicts: "abort" | "ignore"): Statement {
  const given = sql`json_each(${JSON.stringify(ids)})`;
  // Marks are in lower case, so none can pass for one that is held.
  const held = sql`'HELD ' || value`;
  if (!trial.complete)
    return db.run(sql`insert or ignore into marks (mark, submission) select ${held}, ${id} from ${given}`);
  return db.run(sql`
    insert or ${sql.raw(conflicts)} into marks (mark, submission) select value, ${id} from ${given}
    where exists (select 1 from marks where mark = value) or not exists (
      select 1 from marks cross join submissions holder on holder.id = marks.submission
      where mark = ${held} and holder.owner <> (select owner from submissions where id = ${id})
    )`);
}

function derivedRows(db: Db, scored: Scored, conflicts: "abort" | "ignore"): Statement[] {
  const { id, trial } = scored;
  const { cohort, descriptions } = trial;
  const results = trial.results.map(toStoredVerdict);
  return [
    db.insert(cohorts).values({ key: cohort.key, about: cohort, descriptions }).onConflictDoNothing(),
    db.insert(verdicts).values({ id, results }).onConflictDoUpdate({ target: verdicts.id, set: { results } }),
    insertMarks(db, scored, conflicts),
  ];
}

/** The statements that store one submission. They fail, as one batch, if its id or any of its marks is taken. */
export function insertSubmission(
  db: Db,
  scored: Scored,
  sender: Sender,
  document: { body: Uint8Array<ArrayBuffer>; size: number },
): Statement[] {
  const { id } = scored;
  const { owner, trust, source } = sender;
  const derived = derivedColumns(scored);
  const isFirst = sql`not exists (select 1 from ${submissions} where owner = ${owner} and cohort = ${derived.cohort} and row = ${derived.row} and draw = ${derived.draw} and counted = 1)`;
  const isShown = sql`not exists (select 1 from ${owners} where key = ${owner} and hidden)`;
  const counted = derived.complete ? sql`${isFirst} and ${isShown}` : false;
  return [
    db.insert(documents).values({ id, body: document.body }),
    db.insert(submissions).values({
      id,
      owner,
      trust,
      source,
      receivedAt: new Date().toISOString(),
      size: document.size,
      ...derived,
      counted,
    }),
    ...derivedRows(db, scored, "abort"),
    ...addToSums(db, id),
  ];
}

/** Writes again all that is derived from one document, and leaves its owner to be recounted. */
export function rewriteSubmission(db: Db, scored: Scored, owner: string): Statement[] {
  const { id, trial } = scored;
  return [
    db.update(submissions).set(derivedColumns(scored)).where(eq(submissions.id, id)),
    db
      .update(cohorts)
      .set({ about: trial.cohort, descriptions: trial.descriptions })
      .where(eq(cohorts.key, trial.cohort.key)),
    ...derivedRows(db, scored, "ignore"),
    db.insert(pending).values({ kind: "owner", key: owner }).onConflictDoNothing(),
  ];
}

/** False if there is no such submission. */
export async function hideSubmission(db: Db, id: string, hidden: boolean): Promise<boolean> {
  const { owner, cohort, row } = submissions;
  const found = await db.select({ owner, cohort, row }).from(submissions).where(eq(submissions.id, id)).get();
  if (!found) return false;
  const noting = db.update(submissions).set({ hidden }).where(eq(submissions.id, id));
  await atomically(db, [noting, ...recountOwner(db, found.owner, id), ...sumCohorts(db)]);
  await rankRows(db, found);
  return true;
}

/** An owner can be hidden before its first upload. */
export async function hideOwner(db: Db, key: string, hidden: boolean): Promise<void> {
  const noting = db
    .insert(owners)
    .values({ key, name: key, hidden })
    .onConflictDoUpdate({ target: owners.key, set: { hidden } });
  await atomically(db, [noting, ...recountOwner(db, key), ...sumCohorts(db), ...dropEmptyRows(db)]);
  await rankWaitingRows(db);
}
