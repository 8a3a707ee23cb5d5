import { type SQL, sql } from "drizzle-orm";
import type { Db, Statement } from "./db.ts";
import { REACH_KEYS } from "./flat-tally.ts";
import { FOLDER_PRECEDENCE } from "./sums-schema.ts";
import { addToolUses, addToTotals, sumToolUses } from "./tool-use.ts";

// These build the statements that keep the sums true, and run none. An upload adds to the sums, at a cost that does not
// grow with the hub. Hiding and rebuilding work them out anew. In all of them, `s` is a submission.

const IS_SHOWN = sql`not s.hidden and not exists (select 1 from owners where key = s.owner and hidden)`;
const SAME_SEED = sql`(other.cohort, other.row, other.draw, other.counted) = (s.cohort, s.row, s.draw, 1)`;
const IS_FRESH = sql`not exists (select 1 from submissions other where ${SAME_SEED} and other.seq < s.seq)`;
const TOTAL = sql`s.brief ->> 'total'`;
const PRECEDENCE = sql`iif(json_type(about, '$.folder') is not null, ${FOLDER_PRECEDENCE},
  case about ->> 'kind' when 'real' then 0 when 'sandbox' then 1 else 2 end)`;

function addStandings(db: Db, which: SQL): Statement {
  return db.run(sql`
    insert into standings (cohort, row, owner, trust, first, tally, freshTrials, freshTotal)
    select cohort, row, owner, trust, seq,
      (select json_group_object(key, value) from json_each(s.tally) where key not glob ${REACH_KEYS}),
      ${IS_FRESH}, iif(${IS_FRESH}, ${TOTAL}, 0)
    from submissions s where ${which} and counted order by seq
    on conflict do update set
      freshTrials = freshTrials + excluded.freshTrials,
      freshTotal = freshTotal + excluded.freshTotal,
      tally = json_patch(standings.tally, (
        select json_group_object(key, value + coalesce(standings.tally ->> fullkey, 0)) from json_each(excluded.tally)
      ))`);
}

function addPins(db: Db, which: SQL): Statement {
  return db.run(sql`
    insert or ignore into pins (owner, name, cohort, row, first)
    select owner, name, cohort, row, seq from submissions s where ${which} and counted order by seq`);
}

function queueRows(db: Db, rows: SQL): Statement {
  return db.run(sql`insert or replace into pending (kind, key, row) select distinct 'row', cohort, row from (${rows})`);
}

/** Adds a submission that has just been stored. */
export function addToSums(db: Db, id: string): Statement[] {
  const which = sql`s.id = ${id}`;
  return [
    db.run(sql`
      insert into boards (cohort, precedence, owners, rows, first)
      select cohort, ${PRECEDENCE},
        counted and not exists (select 1 from standings where (owner, cohort) = (s.owner, s.cohort)),
        counted and not exists (select 1 from standings where (cohort, row) = (s.cohort, s.row)),
        iif(counted, seq, null)
      from submissions s join cohorts on cohorts.key = s.cohort where ${which} and ${IS_SHOWN}
      on conflict do update set
        owners = owners + excluded.owners, rows = rows + excluded.rows, first = coalesce(first, excluded.first)`),
    addStandings(db, which),
    addPins(db, which),
    addToTotals(db, which),
    addToolUses(db, which),
    queueRows(db, sql`select cohort, row from submissions s where ${which} and counted`),
  ];
}

/** Whose a seed is may have changed, for the first other owner who played a seed of this owner's. */
function recountFreshSeeds(db: Db, owner: string): Statement {
  const nextOwner = sql`(select owner from submissions other where ${SAME_SEED} and other.owner <> s.owner order by seq limit 1)`;
  return db.run(sql`
    update standings set (freshTrials, freshTotal) = (
      select count(*), coalesce(sum(${TOTAL}), 0) from submissions s indexed by submissions_by_draw
      where (s.owner, s.cohort, s.row, s.trust) = (standings.owner, standings.cohort, standings.row, standings.trust)
        and s.counted and ${IS_FRESH}
    ) where rowid in (
      select standings.rowid from submissions s cross join standings
      where s.owner = ${owner} and (standings.cohort, standings.row, standings.owner) = (s.cohort, s.row, ${nextOwner})
    )`);
}

/**
 * Decides again which of an owner's submissions count, and sums them up. Its cohorts are left to be summed and its rows
 * to be ranked: all of them, or those of the one submission that has `changed`.
 */
export function recountOwner(db: Db, owner: string, changed?: string): Statement[] {
  const which = sql`s.owner = ${owner}`;
  const affected = changed
    ? sql`select cohort, row from submissions where id = ${changed}`
    : sql`select cohort, row from submissions s where ${which} union select cohort, row from standings s where ${which}`;
  return [
    db.run(sql`insert or replace into pending (kind, key) select distinct 'cohort', cohort from (${affected})`),
    queueRows(db, affected),
    db.run(sql`
      update submissions set counted = seq in (
        select min(seq) from submissions s indexed by submissions_by_draw
        where ${which} and complete and ${IS_SHOWN} group by cohort, row, draw
      ) where owner = ${owner}`),
    ...["standings", "pins", "lures"].map((table) => db.run(sql`delete from ${sql.raw(table)} where owner = ${owner}`)),
    addStandings(db, which),
    recountFreshSeeds(db, owner),
    addPins(db, which),
    addToolUses(db, which),
    ...(changed ? [] : [db.run(sql`delete from pending where kind = 'owner' and key = ${owner}`)]),
  ];
}

/** Sums the cohorts that wait for it, over their owners: at most `limit`, or all. */
export function sumCohorts(db: Db, limit = -1): Statement[] {
  const waiting = sql`(select key from pending where kind = 'cohort' order by key limit ${limit})`;
  const ofCohort = (figure: SQL): SQL => sql`(select ${figure} from standings where cohort = cohorts.key)`;
  return [
    ...sumToolUses(db, sql`cohort in ${waiting}`),
    db.run(sql`delete from boards where cohort in ${waiting}`),
    db.run(sql`
      insert into boards (cohort, precedence, owners, rows, first)
      select key, ${PRECEDENCE}, ${ofCohort(sql`count(distinct owner)`)}, ${ofCohort(sql`count(distinct row)`)}, ${ofCohort(sql`min(first)`)}
      from cohorts
      where key in ${waiting} and exists (select 1 from submissions s where s.cohort = cohorts.key and ${IS_SHOWN})`),
    db.run(sql`delete from pending where kind = 'cohort' and key in ${waiting}`),
  ];
}

/** Takes down at once the waiting rows that have no trial left: a hidden owner may have invented thousands. */
export function dropEmptyRows(db: Db): Statement[] {
  const isEmpty = sql`kind = 'row' and not exists (select 1 from standings where (cohort, row) = (pending.key, pending.row))`;
  return [
    ...["ranked", "names"].map((table) =>
      db.run(sql`delete from ${sql.raw(table)} where (cohort, row) in (select key, row from pending where ${isEmpty})`),
    ),
    db.run(sql`delete from pending where ${isEmpty}`),
  ];
}
