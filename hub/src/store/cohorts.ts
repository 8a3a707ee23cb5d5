import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { FIRST_SUITE_NAME } from "../../../core/record/earlier-releases.ts";
import type { Db } from "./db.ts";
import { cohorts, type StoredCohort } from "./schema.ts";
import { boards, FOLDER_PRECEDENCE } from "./sums-schema.ts";

export const COHORTS_A_PAGE = 30;
/** A literal, or the planner would not use the index that has these alone. */
const IS_RANKED = sql`${boards.owners} > 0`;

export interface CohortSummary {
  cohort: Cohort;
  owners: number;
  rows: number;
}

export function toCohort({ suite, ...about }: StoredCohort): Cohort {
  return { ...about, suite: suite ?? (about.kind === "imported" ? null : FIRST_SUITE_NAME) };
}

/** A suite folder's tasks can take 70 KB, and anybody can upload thirty folders, so a list leaves them out. */
const IN_BRIEF = sql`iif(${boards.precedence} = ${FOLDER_PRECEDENCE},
  json_set(${cohorts.about}, '$.folder', json_array(), '$.scenarios', json_array()), ${cohorts.about})`;

function selectSummaries(db: Db, which: SQL | undefined, about: SQL = sql`${cohorts.about}`) {
  const cohort = about.mapWith((json: string) => toCohort(JSON.parse(json)));
  return db
    .select({ cohort, owners: boards.owners, rows: boards.rows })
    .from(boards)
    .crossJoin(cohorts)
    .where(and(eq(cohorts.key, boards.cohort), which));
}

/** A page of the cohorts that have a ranking, those with the most owners first. */
export async function listCohorts(db: Db, page = 1): Promise<CohortSummary[]> {
  return selectSummaries(db, IS_RANKED, IN_BRIEF)
    .orderBy(desc(boards.owners), boards.first)
    .limit(COHORTS_A_PAGE)
    .offset((page - 1) * COHORTS_A_PAGE);
}

export function findCohort(db: Db, key: string): Promise<CohortSummary | undefined> {
  return selectSummaries(db, eq(boards.cohort, key)).get();
}

/** Of the ranked cohorts that `which` picks, the one with the best claim to be the default. */
export function findBestCohort(db: Db, which: SQL | undefined): Promise<CohortSummary | undefined> {
  const ranked = selectSummaries(db, and(IS_RANKED, which));
  return ranked.orderBy(boards.precedence, desc(boards.owners), boards.first).limit(1).get();
}

/** Anybody can make a suite folder, and nobody else can see its tasks, so it is the default only if the operator says. */
export async function defaultCohort(db: Db, chosen: string | undefined): Promise<CohortSummary | undefined> {
  const named = chosen ? await findCohort(db, chosen) : undefined;
  return named?.owners ? named : findBestCohort(db, sql`${boards.precedence} < ${FOLDER_PRECEDENCE}`);
}

/** Picks the cohorts that have the names which are given. A suite's may leave its version out. */
export function matchNames(suite?: string, tools?: string): SQL | undefined {
  const name = sql`coalesce(about ->> 'suite', ${FIRST_SUITE_NAME})`;
  const isSuite = sql`about ->> 'suiteVersion' is not null
    and lower(${suite}) in (lower(${name}), lower(${name} || '@' || (about ->> 'suiteVersion')))`;
  const hasTools = sql`lower(about ->> 'surface') = lower(${tools})`;
  return and(suite ? isSuite : undefined, tools ? hasTools : undefined);
}

export async function readToolDescriptions(db: Db, key: string): Promise<Record<string, string>> {
  const found = await db.select({ descriptions: cohorts.descriptions }).from(cohorts).where(eq(cohorts.key, key)).get();
  return found?.descriptions ?? {};
}
