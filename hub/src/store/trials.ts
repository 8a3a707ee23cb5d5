import { and, desc, eq, inArray, lt, not, type SQL, sql } from "drizzle-orm";
import type { Failure } from "../../../core/ranking/failures.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import { countsOf, type Trust } from "../../../core/ranking/tally.ts";
import { type Cohort, scenariosOfCohort } from "../../../core/ranking/trial.ts";
import type { Total } from "../../../core/ranking/versus.ts";
import type { Scores } from "../pages/scores.ts";
import type { OwnerView, TrialLine } from "../pages/site.ts";
import { toCohort } from "./cohorts.ts";
import type { Db } from "./db.ts";
import { type FlatTally, unflatten } from "./flat-tally.ts";
import { LISTED_COLUMNS, type Submission } from "./read.ts";
import { cohorts, owners, submissions } from "./schema.ts";

// Lists of trials, and what their attempts have in common. No document is opened for them.

/** The attempts that one list holds, and those over which a row's failures are counted. */
const LISTED_ATTEMPTS = 4_000;
const COUNTED_ATTEMPTS = 10_000;
const TRIALS_A_PAGE = 40;
const MAX_COMPARED_TRIALS = 400;

/** A tally's verdicts alone: the rest is as long as the names that a model made up. */
const VERDICTS = sql`(select json_group_object(key, value) from json_each(${submissions.tally})
  where key glob '*:PASS' or key glob '*:PARTIAL' or key glob '*:FAIL' or key glob '*:UNREACHED')`.mapWith(
  (text): FlatTally => JSON.parse(text),
);

function trialsWithin(attempts: number, cohort: Cohort): number {
  return Math.floor(attempts / (scenariosOfCohort(cohort) ?? cohort.scenarios).length);
}

/** Those that are not hidden, newest first. */
function selectListed(db: Db, where: SQL | undefined, limit: number) {
  return db
    .select({ ...LISTED_COLUMNS, ownerName: owners.name, verdicts: VERDICTS })
    .from(submissions)
    .crossJoin(owners)
    .where(and(eq(owners.key, submissions.owner), not(submissions.hidden), not(owners.hidden), where))
    .orderBy(desc(submissions.seq))
    .limit(limit);
}

export function toTrialLine(stored: Omit<Submission, "ownerHidden">, scores: Scores): TrialLine {
  const { id, row, model, brief, owner, ownerName, trust, counted, complete } = stored;
  const uncounted = complete ? "repeat" : "incomplete";
  return {
    id,
    row,
    model,
    scores,
    seed: brief.seed,
    total: brief.total,
    max: brief.max,
    state: counted ? "counted" : uncounted,
    when: stored.receivedAt,
    device: brief.conditions.gpu,
    cost: brief.usage.cost,
    sender: { key: owner, name: ownerName, trust },
  };
}

function readScores(verdicts: FlatTally, { scenarios }: Cohort): Scores {
  const tally = unflatten(verdicts);
  const scores: Scores = new Map();
  for (const id of scenarios) {
    const { passes, partials, attempts, unreached } = countsOf(tally, id);
    if (unreached > 0) scores.set(id, "not reached");
    else scores.set(id, attempts > 0 ? 2 * passes + partials : null);
  }
  return scores;
}

export function ofRow({ key }: Cohort, row: string | SQL, trust: Trust[] | undefined): SQL | undefined {
  return and(eq(submissions.cohort, key), eq(submissions.row, row), trust && inArray(submissions.trust, trust));
}

type TrialPage = Omit<OwnerView, "owner">;

/** A page of the trials that `which` picks, each with its cohort. `older` is the `before` of the next page. */
export async function listTrials(db: Db, which: SQL | undefined, before: number | undefined): Promise<TrialPage> {
  const found = await selectListed(db, and(which, before ? lt(submissions.seq, before) : undefined), TRIALS_A_PAGE + 1);
  const page = found.slice(0, TRIALS_A_PAGE);
  const known = await readCohorts(db, [...new Set(page.map(({ cohort }) => cohort))]);
  const trials = page.flatMap((listed) => {
    const cohort = known.get(listed.cohort);
    return cohort ? [{ ...toTrialLine(listed, readScores(listed.verdicts, cohort)), cohort }] : [];
  });
  return { trials, older: found.length > page.length ? page.at(-1)?.seq : undefined };
}

function comparedTrials(cohort: Cohort): number {
  return Math.min(MAX_COMPARED_TRIALS, trialsWithin(LISTED_ATTEMPTS, cohort));
}

export async function listCountedTrials(db: Db, cohort: Cohort, row: string, trust?: Trust[]): Promise<TrialLine[]> {
  // With a plus, the planner keeps to the index that has the row's trials in order.
  const isCounted = and(ofRow(cohort, row, trust), sql`+${submissions.counted}`);
  const found = await selectListed(db, isCounted, comparedTrials(cohort));
  return found.map((listed) => toTrialLine(listed, readScores(listed.verdicts, cohort)));
}

/** By a row's key, the totals of the very trials that `listCountedTrials` gives. */
export async function readTotals(
  db: Db,
  cohort: Cohort,
  rows: string[],
  trust?: Trust[],
): Promise<Map<string, Total[]>> {
  if (rows.length === 0) return new Map();
  const found = await db.all<{ row: string; totals: string }>(sql`
    select wanted.value as row, (
      select json_group_array(json_object('seed', brief -> 'seed', 'total', brief -> 'total')) from (
        select brief from submissions indexed by submissions_by_row
        where ${ofRow(cohort, sql`wanted.value`, trust)} and counted order by seq desc limit ${comparedTrials(cohort)}
      )
    ) as totals from json_each(${JSON.stringify(rows)}) wanted`);
  return new Map(found.map(({ row, totals }) => [row, JSON.parse(totals)]));
}

/** By a submission's id, its row's key and its model. */
export async function readModels(db: Db, ids: string[]): Promise<Map<string, Pick<Row, "key" | "model">>> {
  if (ids.length === 0) return new Map();
  const { id, row: key, model } = submissions;
  const found = await db.select({ id, key, model }).from(submissions).where(inArray(id, ids));
  return new Map(found.map((item) => [item.id, item]));
}

/** When a cohort's newest counted trial was received. */
export async function findLastChange(db: Db, { key }: Cohort): Promise<string | null> {
  const [newest] = await db.all<{ receivedAt: string }>(sql`
    select receivedAt from submissions where cohort = ${key} and counted order by seq desc limit 1`);
  return newest?.receivedAt ?? null;
}

/** By key, without the titles of a suite folder's tasks. */
async function readCohorts(db: Db, keys: string[]): Promise<Map<string, Cohort>> {
  const brief = sql`json_replace(${cohorts.about}, '$.folder', json_array())`.mapWith(cohorts.about);
  const found = await db.select({ about: brief }).from(cohorts).where(inArray(cohorts.key, keys));
  return new Map(found.map(({ about }) => [about.key, toCohort(about)]));
}

/** Where a row's newest counted attempts stopped. Verdicts that an earlier release stored do not say. */
export async function countFailures(db: Db, cohort: Cohort, row: string, trust?: Trust[]): Promise<Failure[]> {
  const newest = sql`
    select seq, id from submissions indexed by submissions_by_row where ${ofRow(cohort, row, trust)} and counted
    order by seq desc limit ${trialsWithin(COUNTED_ATTEMPTS, cohort)}`;
  // Beside max(), SQLite takes the other columns from the row that has it. Text stays JSON, which can hold any.
  const found = await db.all<Record<"scenario" | "stop" | "trial" | "reason", string> & { attempts: number }>(sql`
    select result.value -> 'scenario' as scenario, result.value ->> 'stop' as stop, count(*) as attempts,
      max(newest.seq), newest.id as trial, result.value -> 'reason' as reason
    from (${newest}) newest cross join verdicts on verdicts.id = newest.id cross join json_each(verdicts.results) result
    where result.value ->> 'stop' is not null group by 1, 2`);
  return found.map(({ scenario, stop, attempts, trial, reason }) => ({
    stop,
    attempts,
    trial,
    scenario: JSON.parse(scenario),
    reason: JSON.parse(reason),
  }));
}
