import { and, countDistinct, desc, eq, gt, inArray, lt, not, sql } from "drizzle-orm";
import type { Suspect } from "../../../core/ranking/suspects.ts";
import type { Standing } from "../../../core/ranking/tally.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { FIRST_SUITE } from "../../../core/suites/catalog.ts";
import type { Db } from "./db.ts";
import { unflatten } from "./flat-tally.ts";
import { cohorts, documents, owners, reaches, type StoredCohort, standings, submissions } from "./schema.ts";

const EXAMPLES = 5;
const PAGE_BYTES = 10_000_000;

export type Listed = Cohort & { owners: number };
export type Stored = typeof submissions.$inferSelect & { ownerName: string; ownerHidden: boolean };

function cohortFrom({ suite, ...about }: StoredCohort): Cohort {
  return { ...about, suite: suite ?? (about.kind === "imported" ? null : FIRST_SUITE.name) };
}

/** The cohorts that have a ranking, those with the most owners first. */
export async function listCohorts(db: Db): Promise<Listed[]> {
  const found = await db
    .select({ about: cohorts.about, owners: countDistinct(standings.owner) })
    .from(standings)
    .innerJoin(cohorts, eq(cohorts.key, standings.cohort))
    .groupBy(standings.cohort)
    .orderBy(({ owners }) => [desc(owners), sql`min(${standings.first})`]);
  return found.map(({ about, owners }) => ({ ...cohortFrom(about), owners }));
}

export async function findCohort(
  db: Db,
  key: string,
): Promise<{ about: Cohort; descriptions: Record<string, string> } | undefined> {
  const found = await db.select().from(cohorts).where(eq(cohorts.key, key)).get();
  return found && { about: cohortFrom(found.about), descriptions: found.descriptions };
}

/** In the order in which they began. */
export async function standingsOf(db: Db, cohort: string): Promise<Standing[]> {
  const found = await db
    .select({
      row: standings.row,
      owner: standings.owner,
      trust: standings.trust,
      tally: standings.tally,
      model: submissions.model,
    })
    .from(standings)
    .crossJoin(submissions)
    .where(and(eq(standings.cohort, cohort), eq(submissions.seq, standings.first)))
    .orderBy(standings.first);
  return found.map((standing) => ({ ...standing, tally: unflatten(standing.tally) }));
}

function withOwners(db: Db) {
  return db.select().from(submissions).innerJoin(owners, eq(owners.key, submissions.owner));
}

function stored(found: { submissions: typeof submissions.$inferSelect; owners: typeof owners.$inferSelect }): Stored {
  return { ...found.submissions, ownerName: found.owners.name, ownerHidden: found.owners.hidden };
}

export async function findSubmission(db: Db, id: string): Promise<Stored | undefined> {
  return (await withOwners(db).where(eq(submissions.id, id))).map(stored)[0];
}

export async function bodiesOf(db: Db, ids: string[]): Promise<Map<string, Uint8Array<ArrayBuffer>>> {
  return new Map(
    (await db.select().from(documents).where(inArray(documents.id, ids))).map(({ id, body }) => [id, body]),
  );
}

/** A row's submissions that are not hidden, newest first. */
export async function submissionsOf(
  db: Db,
  cohort: string,
  row: string,
  page: { before: number; limit: number },
): Promise<Stored[]> {
  const where = and(
    eq(submissions.cohort, cohort),
    eq(submissions.row, row),
    lt(submissions.seq, page.before),
    not(submissions.hidden),
    not(owners.hidden),
  );
  return (await withOwners(db).where(where).orderBy(desc(submissions.seq)).limit(page.limit)).map(stored);
}

/** The next of all submissions, hidden ones too: at most `limit`, and few enough to fit a Worker's memory. */
export async function pageAfter(db: Db, after: number, limit: number): Promise<Stored[]> {
  const found = await withOwners(db).where(gt(submissions.seq, after)).orderBy(submissions.seq).limit(limit);
  let bytes = 0;
  return found.map(stored).filter(({ size }, index) => {
    bytes += size;
    return index === 0 || bytes <= PAGE_BYTES;
  });
}

export async function ownersAfter(db: Db, after: string, limit: number): Promise<string[]> {
  return (
    await db.select({ key: owners.key }).from(owners).where(gt(owners.key, after)).orderBy(owners.key).limit(limit)
  ).map(({ key }) => key);
}

/** Some of the counted submissions in which a suspect's tool was chosen, and the attempt failed. */
export function examplesOf(db: Db, cohort: string, { scenario, tool }: Suspect) {
  return db
    .select({ id: submissions.id, model: submissions.model })
    .from(reaches)
    .crossJoin(submissions)
    .where(
      and(
        eq(reaches.cohort, cohort),
        eq(reaches.scenario, scenario),
        eq(reaches.tool, tool),
        eq(submissions.id, reaches.submission),
        eq(submissions.counted, true),
      ),
    )
    .limit(EXAMPLES);
}
