import { eq, inArray, sql } from "drizzle-orm";
import { countedTools, type Trust, tallyOf } from "../../../core/ranking/tally.ts";
import type { Trial } from "../../../core/ranking/trial.ts";
import { atomically, type Db, type Statement } from "./db.ts";
import { flatten, REACH_KEYS } from "./flat-tally.ts";
import { cohorts, documents, marks, owners, reaches, standings, submissions } from "./schema.ts";

/** Past this size a tally takes no new tool names, which a model can invent without end. */
const MAX_TALLY_CHARS = 200_000;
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
  return (await db.select().from(marks).where(inArray(marks.mark, wanted)).limit(1).get())?.submission;
}

export async function isStored(db: Db, id: string): Promise<boolean> {
  return (await db.select({ id: submissions.id }).from(submissions).where(eq(submissions.id, id)).get()) !== undefined;
}

function derivedColumns({ id, trial }: Scored) {
  const { cohort, row, complete, model, seed, total, max, usage, conditions } = trial;
  return {
    cohort: cohort.key,
    row,
    draw: String(seed ?? id),
    complete,
    model,
    brief: { seed, total, max, usage, conditions },
    tally: flatten(tallyOf(trial)),
  };
}

function derivedRows(db: Db, { id, trial }: Scored): Statement[] {
  const { cohort, descriptions, results } = trial;
  const failed = trial.complete ? results.filter(({ score }) => score !== null && score < 2) : [];
  const reached = failed.flatMap(({ scenario, wrongTools }) =>
    countedTools(wrongTools).map((tool) => ({ cohort: cohort.key, scenario, tool, submission: id })),
  );
  return [
    db.insert(cohorts).values({ key: cohort.key, about: cohort, descriptions }).onConflictDoNothing(),
    ...(reached.length > 0 ? [db.insert(reaches).values(reached).onConflictDoNothing()] : []),
  ];
}

/** The statements that store one submission. They fail, as one batch, if its id or any of its marks is taken. */
export function insertion(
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
    ...(scored.marks.length > 0
      ? [db.insert(marks).values(scored.marks.map((mark) => ({ mark, submission: id })))]
      : []),
    ...derivedRows(db, scored),
    db.run(sql`
      insert into ${standings} (cohort, row, owner, trust, first, tally)
      select cohort, row, owner, trust, seq, tally from ${submissions} where id = ${id} and counted
      on conflict do update set tally = json_patch(standings.tally, (
        select json_group_object(key, value + coalesce(standings.tally ->> fullkey, 0))
        from json_each(excluded.tally)
        where key not like ${REACH_KEYS} or length(standings.tally) < ${MAX_TALLY_CHARS} or standings.tally ->> fullkey is not null
      ))`),
  ];
}

/** Writes again all that is derived from one document, short of the standings. */
export function rewriting(db: Db, scored: Scored): Statement[] {
  const { id, trial } = scored;
  return [
    db.update(submissions).set(derivedColumns(scored)).where(eq(submissions.id, id)),
    db.delete(reaches).where(eq(reaches.submission, id)),
    db
      .update(cohorts)
      .set({ about: trial.cohort, descriptions: trial.descriptions })
      .where(eq(cohorts.key, trial.cohort.key)),
    ...scored.marks.map((mark) => db.insert(marks).values({ mark, submission: id }).onConflictDoNothing()),
    ...derivedRows(db, scored),
  ];
}

/** Decides again which of an owner's submissions count, and sums them up. */
export function recounting(db: Db, owner: string): Statement[] {
  return [
    db.run(sql`
      update ${submissions} set counted = seq in (
        select min(seq) from ${submissions}
        where owner = ${owner} and complete and not hidden and not exists (select 1 from ${owners} where key = ${owner} and hidden)
        group by cohort, row, draw
      ) where owner = ${owner}`),
    db.delete(standings).where(eq(standings.owner, owner)),
    db.run(sql`
      insert into ${standings} (cohort, row, owner, trust, first, tally)
      select cohort, row, ${owner}, trust, min(first), json_group_object(name, amount) from (
        select cohort, row, trust, min(seq) as first, entry.key as name, sum(entry.value) as amount
        from ${submissions}, json_each(submissions.tally) as entry
        where owner = ${owner} and counted
        group by cohort, row, trust, entry.key
      ) group by cohort, row, trust`),
  ];
}

/** False if there is no such submission. */
export async function hideSubmission(db: Db, id: string, hidden: boolean): Promise<boolean> {
  const found = await db.select({ owner: submissions.owner }).from(submissions).where(eq(submissions.id, id)).get();
  if (found)
    await atomically(db, [
      db.update(submissions).set({ hidden }).where(eq(submissions.id, id)),
      ...recounting(db, found.owner),
    ]);
  return found !== undefined;
}

/** An owner can be hidden before its first upload. */
export function hideOwner(db: Db, key: string, hidden: boolean): Promise<void> {
  const noting = db
    .insert(owners)
    .values({ key, name: key, hidden })
    .onConflictDoUpdate({ target: owners.key, set: { hidden } });
  return atomically(db, [noting, ...recounting(db, key)]);
}
