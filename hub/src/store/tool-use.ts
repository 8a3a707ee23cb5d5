import { type SQL, sql } from "drizzle-orm";
import { TRUST_LEVELS, type Trust } from "../../../core/ranking/tally.ts";
import type { Owner } from "../pages/site.ts";
import type { Db, Statement } from "./db.ts";
import { ANY_HELPER, HELPER, REACH_KEYS } from "./flat-tally.ts";

// Which wrong tools and helpers attempts called, in the tables `lures` and `lure_totals`. A model can invent names
// without end, so each is a row of its own, and a page reads only those that most owners have seen.

// Literals, or the planner would not use the index that goes by them.
const ANY_TOOL = sql.raw("'/'");
/** For each kind: what picks its tools, and the tool that stands for all the attempts that they are set against. */
const KINDS = {
  wrong: { isOfKind: sql.raw("tool not glob '[/+]*'"), all: ANY_TOOL, index: sql.raw("lure_totals_by_weight") },
  helper: {
    isOfKind: sql.raw(`tool glob '${HELPER}*'`),
    all: sql.raw(`'${ANY_HELPER}'`),
    index: sql.raw("lure_totals_of_helpers"),
  },
};
const ANY_TRUST = sql.raw("'*'");
/** A sum is kept for its own trust level, and for any. */
const BOTH_WAYS = sql`(select 0 as isAny union all select 1)`;
const EXAMPLES_AN_OWNER = 5;
const OWNERS_A_TOOL = 6;
const MAX_CANDIDATES = 50;
const MAX_COUNTED = 1_000;

/** One line for each attempt of the counted submissions that `which` picks, and one for each wrong tool in it. */
function selectCalls(which: SQL): SQL {
  return sql`
    select *, substr(path, instr(path, ':') + 1) as tool, substr(path, 1, instr(path, ':') - 1) as scenario, not passed as failed
    from (
      select s.seq, s.id, s.cohort, s.row, s.owner, s.trust, s.model,
        key glob '*:passed' or key glob '*:PASS' as passed,
        iif(key glob ${REACH_KEYS}, substr(key, 7, length(key) - 13), substr(key, 1, instr(key, ':')) || ${ANY_TOOL}) as path
      from submissions s, json_each(s.tally)
      where ${which} and s.counted and s.model ->> 'api' <> 'baseline'
        and (key glob ${REACH_KEYS} or key glob '*:PASS' or key glob '*:PARTIAL' or key glob '*:FAIL')
    )`;
}

/** Adds submissions to their owners' counts. */
export function addToolUses(db: Db, which: SQL): Statement {
  const example = sql`json_object(row, json_array(id, model -> 'name', model -> 'parameterSize'))`;
  return db.run(sql`
    insert into lures (cohort, tool, scenario, owner, trust, failed, passed, examples)
    select cohort, tool, scenario, owner, trust, failed, passed, iif(failed and tool not glob '/*', ${example}, '{}')
    from (${selectCalls(which)}) where true order by seq
    on conflict do update set failed = failed + excluded.failed, passed = passed + excluded.passed, examples = iif(
      excluded.examples <> '{}' and (select count(*) from json_each(lures.examples)) < ${EXAMPLES_AN_OWNER},
      json_patch(excluded.examples, examples),
      examples
    )`);
}

/** Adds one submission to the totals. It must come before `addToolUses`. */
export function addToTotals(db: Db, which: SQL): Statement {
  return db.run(sql`
    insert into lure_totals (cohort, trust, tool, scenario, failed, passed, owners)
    select cohort, iif(isAny, ${ANY_TRUST}, trust), tool, scenario, failed, passed, failed and not exists (
      select 1 from lures l indexed by lures_by_owner
      where (l.owner, l.cohort, l.tool, l.scenario) = (r.owner, r.cohort, r.tool, r.scenario) and l.failed > 0
        and (isAny or l.trust = r.trust)
    ) from (${selectCalls(which)}) r cross join ${BOTH_WAYS} where true
    on conflict do update set
      failed = failed + excluded.failed, passed = passed + excluded.passed, owners = owners + excluded.owners`);
}

/** Works out anew the totals of the cohorts that `which` picks. */
export function sumToolUses(db: Db, which: SQL): Statement[] {
  return [
    db.run(sql`delete from lure_totals where ${which}`),
    db.run(sql`
      insert into lure_totals (cohort, trust, tool, scenario, failed, passed, owners)
      select cohort, iif(isAny, ${ANY_TRUST}, trust) as level, tool, scenario, sum(failed), sum(passed),
        count(distinct iif(failed > 0, owner, null))
      from lures cross join ${BOTH_WAYS} where ${which} group by cohort, level, tool, scenario`),
  ];
}

export interface OwnerReport {
  owner: Owner;
  failed: number;
  examples: { id: string; name: string; parameterSize: string | null }[];
}

interface Counts {
  scenario: string;
  failed: number;
  passed: number;
}

export interface ToolUse extends Counts {
  tool: string;
  /** Under a filter of several trust levels, one that uploads in two of them counts twice. */
  owners: number;
  /** The attempts that reached for it, at any scenario. */
  failedAnywhere: number;
  passedAnywhere: number;
  /** The owners with the most such failures, most first. One that uploads in two ways is here twice. */
  reports: OwnerReport[];
}

export interface ToolUses {
  areHelpers: boolean;
  /** Those that most owners have seen, and those that one owner has seen most. */
  candidates: ToolUse[];
  /** All attempts, by scenario. */
  attempts: Counts[];
  /** How many several owners have seen. */
  shared: number;
}

function parseReports(json: string): OwnerReport[] {
  const found: [string, string, number, Record<string, [string, string, string | null]>][] = JSON.parse(json);
  return found.map(([key, name, failed, examples]) => ({
    owner: { key, name },
    failed,
    examples: Object.values(examples).map(([id, model, parameterSize]) => ({ id, name: model, parameterSize })),
  }));
}

type Kind = keyof typeof KINDS;

const BY_SEVERAL = sql`owners > 1`;
const BY_ONE = sql`owners = 1 and failed > 1`;

/** The tools of a kind that most owners have seen, among those that `owners` picks. */
function selectMostSeen(cohort: string, kind: Kind, owners: SQL, limit: number): SQL {
  const { isOfKind, index } = KINDS[kind];
  return sql`
    select * from (
      select tool, scenario from lure_totals indexed by ${index}
      where cohort = ${cohort} and ${isOfKind} and trust = ${ANY_TRUST} and ${owners}
      order by owners desc, failed desc, tool, scenario limit ${limit}
    )`;
}

export async function readToolUses(db: Db, cohort: string, kind: Kind, trust?: Trust[]): Promise<ToolUses> {
  const isTrusted = sql`trust in ${trust ?? TRUST_LEVELS}`;
  const totals = (tools: SQL): SQL => sql`
    select cohort, tool, scenario, sum(failed) as failed, sum(passed) as passed, sum(owners) as owners from lure_totals
    where cohort = ${cohort} and ${trust ? isTrusted : sql`trust = ${ANY_TRUST}`} and tool in (${tools})
    group by tool, scenario`;
  const [candidates, attempts, { shared }] = await db.batch([
    db.all<Omit<ToolUse, "reports"> & { reports: string }>(sql`
      with candidates as materialized (
        ${selectMostSeen(cohort, kind, BY_SEVERAL, MAX_CANDIDATES)} union all ${selectMostSeen(cohort, kind, BY_ONE, MAX_CANDIDATES)}
      ), totals as materialized (
        select *, sum(failed) over (partition by tool) as failedAnywhere, sum(passed) over (partition by tool) as passedAnywhere
        from (${totals(sql`select tool from candidates`)})
      )
      select tool, scenario, failed, passed, owners, failedAnywhere, passedAnywhere, (
        select json_group_array(json_array(owner, name, failed, json(examples))) from (
          select l.owner, o.name, l.failed, l.examples from lures l cross join owners o on o.key = l.owner
          where (l.cohort, l.tool, l.scenario) = (t.cohort, t.tool, t.scenario) and l.failed > 0 and ${isTrusted}
          order by l.failed desc, l.owner limit ${OWNERS_A_TOOL}
        )
      ) as reports
      from totals t where (tool, scenario) in candidates`),
    db.all<Counts>(sql`select scenario, failed, passed from (${totals(KINDS[kind].all)})`),
    db.get<{ shared: number }>(
      sql`select count(*) as shared from (${selectMostSeen(cohort, kind, BY_SEVERAL, MAX_COUNTED)})`,
    ),
  ]);
  const decoded = <T extends Counts>(counts: T): T => ({ ...counts, scenario: decodeURIComponent(counts.scenario) });
  const areHelpers = kind === "helper";
  return {
    areHelpers,
    shared,
    candidates: candidates.map((use) => ({
      ...decoded(use),
      tool: decodeURIComponent(areHelpers ? use.tool.slice(HELPER.length) : use.tool),
      reports: parseReports(use.reports),
    })),
    attempts: attempts.map(decoded),
  };
}
