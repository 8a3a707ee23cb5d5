import { type SQL, sql } from "drizzle-orm";
import { MAX_FINER } from "../../../core/ranking/quantization.ts";
import { groupBy } from "../../../core/ranking/stats.ts";
import type { Db } from "./db.ts";

// Which finer quantizations a row is compared with. Anybody can invent one, so those of the row's own first owner come
// first and then the oldest, and one stranger's word stands for only a few. A newcomer can add to the list, and no more.

const MAX_FOUNDERS = 32;
const ROWS_A_FOUNDER = 24;
const ON_A_STRANGERS_WORD = 3;

/** What the index holds of a row that has a known quantization. */
interface Sibling {
  row: string;
  siblings: string;
  bits: number;
  founder: string;
  first: number;
  vouched: number;
}

export interface FinerRows {
  row: string;
  founder: string;
  /** Rows' keys, those with the best claim first. */
  finer: string[];
}

const COLUMNS = sql.raw("row, siblings, bits, founder, first, vouched");

/** Steps through the index from one founder to the next, so that nobody's thousand rows are walked. */
function selectFamilies(cohort: string, isShown: SQL, keys: string[]): SQL {
  const founderAfter = (family: SQL, earlier: SQL): SQL => sql`(
    select min(founder) from ranked indexed by ranked_by_siblings
    where cohort = ${cohort} and siblings = ${family} and founder > ${earlier})`;
  return sql`
    with recursive founders (family, who, place) as (
      select family, ${founderAfter(sql`family`, sql`''`)}, 1 from (select value as family from json_each(${JSON.stringify(keys)}))
      union all
      select family, ${founderAfter(sql`family`, sql`who`)}, place + 1 from founders
      where who is not null and place < ${MAX_FOUNDERS}
    )
    select ${COLUMNS} from founders cross join ranked where id in (
      select id from ranked indexed by ranked_by_siblings
      where ${isShown} and siblings = family and founder = who order by first limit ${ROWS_A_FOUNDER}
    )`;
}

/** `family` is in the order of age. */
function finerThan({ bits, founder }: Sibling, family: Sibling[]): string[] {
  const finer = family.filter((other) => other.bits > bits);
  const own = finer.filter((other) => other.founder === founder).sort((a, b) => a.bits - b.bits);
  const others = finer.filter((other) => other.founder !== founder);
  const unvouched = others.filter(({ vouched }) => !vouched);
  const surplus = groupBy(unvouched, (other) => other.founder).flatMap((theirs) => theirs.slice(ON_A_STRANGERS_WORD));
  const admitted = others.filter((other) => !surplus.includes(other));
  return [...own, ...admitted].slice(0, MAX_FINER).map(({ row }) => row);
}

/** For the rows with these keys, among those that `isShown` picks. */
export async function pickFinerRows(db: Db, cohort: string, isShown: SQL, keys: string[]): Promise<FinerRows[]> {
  // Most rows are the only one of their model, which the family's first few index entries show.
  const hasSibling = sql`exists (
    select 1 from ranked other indexed by ranked_by_siblings
    where other.cohort = ${cohort} and other.siblings = ranked.siblings and other.row <> ranked.row)`;
  const rows = await db.all<Sibling>(sql`
    select ${COLUMNS} from json_each(${JSON.stringify(keys)}) cross join ranked indexed by ranked_by_row
    where ${isShown} and row = value and ${hasSibling}`);
  if (rows.length === 0) return [];
  const all = await db.all<Sibling>(
    selectFamilies(cohort, isShown, [...new Set(rows.map(({ siblings }) => siblings))]),
  );
  const byAge = all.toSorted((a, b) => a.first - b.first);
  const families = new Map(groupBy(byAge, ({ siblings }) => siblings).map((family) => [family[0].siblings, family]));
  return rows.map((sibling) => ({
    row: sibling.row,
    founder: sibling.founder,
    finer: finerThan(sibling, families.get(sibling.siblings) ?? []),
  }));
}

/** The rows to load beside those at hand. If they are too many, the founders of the compared rows take turns. */
export function rowsToLoad(comparisons: FinerRows[], atHand: Set<string>, limit: number): string[] {
  const turns = groupBy(comparisons, ({ founder }) => founder).flatMap((own) => {
    const claims = own.flatMap(({ finer }) => finer.map((key, place) => ({ key, place })));
    const inOrder = claims.sort((a, b) => a.place - b.place).map(({ key }) => key);
    const missing = [...new Set(inOrder)].filter((key) => !atHand.has(key));
    return missing.map((key, turn) => ({ key, turn }));
  });
  const keys = turns.sort((a, b) => a.turn - b.turn).map(({ key }) => key);
  return [...new Set(keys)].slice(0, limit);
}
