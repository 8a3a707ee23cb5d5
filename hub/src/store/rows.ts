import { and, type SQL, sql } from "drizzle-orm";
import { coarsestFirst, finenessOf, roomOn } from "../../../core/ranking/quantization.ts";
import { byOrder, type Row, withRanks } from "../../../core/ranking/rows.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Filters } from "../views/filters.ts";
import type { Db } from "./db.ts";
import { type HubRow, unpack } from "./figures.ts";
import { pickFinerRows, rowsToLoad } from "./finer.ts";
import { nameKey, textKey, trustFilterBit } from "./keys.ts";
import { IN_ORDER, kinKey } from "./rank.ts";

// Reading ranked rows. No query gives more than a page of them. Those that it passes over are only index entries,
// unless it sorts by cost.

const MAX_PAGE_ROWS = 200;
/** A suite may have a hundred scenarios, and each cell of a page names its own. */
const MAX_PAGE_CELLS = 4_000;
const MAX_KIN = 50;

export type Selection = Pick<Filters, "trust" | "tier" | "vram">;

/** Which of the selected rows are listed, and in what order. It changes no rank. */
export type Listing = Partial<Pick<Filters, "q" | "sort" | "page">>;

export interface Page {
  rows: HubRow[];
  hasMore: boolean;
}

function matchRows({ key }: Cohort, { trust, tier, vram }: Selection): SQL {
  return sql`${and(
    sql`cohort = ${key} and views & ${trustFilterBit(trust)}`,
    tier ? sql`tier = ${textKey(tier)}` : undefined,
    vram ? sql`size <= ${roomOn(vram)}` : undefined,
  )}`;
}

async function readRows(db: Db, cohort: Cohort, ids: SQL): Promise<HubRow[]> {
  const found = await db.all<{ figures: string }>(
    sql`select figures from ranked where id in (${ids}) order by ${IN_ORDER}`,
  );
  return found.map(({ figures }) => unpack(JSON.parse(figures), cohort));
}

/** The rows with these ids, each with its rank among the selected. Ranks are counted in the index, down to the lowest. */
async function readRankedRows(db: Db, cohort: Cohort, isSelected: SQL, ids: SQL, order: SQL): Promise<HubRow[]> {
  const found = await db.all<{ figures: string; rank: number; tied: number }>(sql`
    with page as materialized (${ids}), places as materialized (
      select loss, count(*) as peers, sum(count(*)) over (order by loss) - count(*) + 1 as place from ranked
      where ${isSelected} and loss <= (select max(loss) from ranked where id in page) group by loss
    )
    select figures, iif(loss > 0, 0, place) as rank, peers > 1 and loss <= 0 as tied
    from ranked cross join places using (loss) where id in page order by ${order}`);
  return found.map(({ figures, rank, tied }) => ({ ...unpack(JSON.parse(figures), cohort), rank, tied: tied > 0 }));
}

export async function findRankedRow(
  db: Db,
  cohort: Cohort,
  { trust }: Selection,
  key: string,
): Promise<HubRow | undefined> {
  const isShown = matchRows(cohort, { trust });
  const id = sql`select id from ranked indexed by ranked_by_row where ${isShown} and row = ${key}`;
  return (await readRankedRows(db, cohort, isShown, id, IN_ORDER))[0];
}

function pageSize({ scenarios }: Cohort): number {
  return Math.min(MAX_PAGE_ROWS, Math.floor(MAX_PAGE_CELLS / scenarios.length));
}

/** Scripts stay last. */
const ORDERS = {
  score: IN_ORDER,
  size: sql`loss > 0, size nulls last, ${IN_ORDER}`,
  cost: sql`loss > 0, figures ->> 'cost' nulls last, ${IN_ORDER}`,
};

export async function readRowPage(db: Db, cohort: Cohort, wanted: Selection & Listing): Promise<Page> {
  const { q = "", sort = "score", page = 1 } = wanted;
  const size = pageSize(cohort);
  const isSelected = matchRows(cohort, wanted);
  const hasWords = q.split(/\s+/).map((word) => sql`instr(name, ${nameKey(word).slice(1, -1)})`);
  // One more row tells whether there is another page, and whether the last is tied.
  const ids = sql`
    select id from ranked where ${and(isSelected, ...hasWords)}
    order by ${ORDERS[sort]} limit ${size + 1} offset ${(page - 1) * size}`;
  if (q || sort !== "score" || page > 1) {
    const rows = await readRankedRows(db, cohort, isSelected, ids, ORDERS[sort]);
    return { rows: rows.slice(0, size), hasMore: rows.length > size };
  }
  // The top of a board is ranked by itself, however many rows below it are tied with its last.
  const found = await readRows(db, cohort, ids);
  const sorted = [...found.slice(0, size).sort(byOrder), ...found.slice(size)];
  return { rows: withRanks(sorted).slice(0, size), hasMore: found.length > size };
}

/** The best of the rows that are reproduced, or among the first few of their backer's. */
export function featuredRows(db: Db, cohort: Cohort, selection: Selection, limit: number): Promise<HubRow[]> {
  return readRows(
    db,
    cohort,
    sql`select id from ranked indexed by ranked_featured where ${matchRows(cohort, selection)} and featured order by ${IN_ORDER} limit ${limit}`,
  );
}

/**
 * By a row's key, the finer quantizations that it is compared with, nearest first, wherever they rank. A row that has
 * none is left out. At most one more page of rows is read for them.
 */
export async function readFinerRows(
  db: Db,
  cohort: Cohort,
  { trust }: Selection,
  rows: Row[],
): Promise<Map<string, Row[]>> {
  const comparable = rows.filter((row) => finenessOf(row) !== null).map(({ key }) => key);
  if (comparable.length === 0) return new Map();
  const isShown = matchRows(cohort, { trust });
  const comparisons = await pickFinerRows(db, cohort.key, isShown, comparable);

  const missing = rowsToLoad(comparisons, new Set(comparable), pageSize(cohort));
  const ids = sql`select id from ranked indexed by ranked_by_row where ${isShown} and row in ${missing}`;
  const loaded = missing.length > 0 ? await readRows(db, cohort, ids) : [];
  const known = coarsestFirst([...rows, ...loaded]);

  const entries = comparisons.map(({ row, finer }) => [row, known.filter(({ key }) => finer.includes(key))] as const);
  return new Map(entries.filter(([, finer]) => finer.length > 0));
}

/** The best rows of the same model, in any quantization and with any settings. */
export async function readRowsOfModel(db: Db, cohort: Cohort, { trust }: Selection, row: HubRow): Promise<HubRow[]> {
  const isKin = sql`${matchRows(cohort, { trust })} and kin = ${await kinKey(row)}`;
  return readRows(db, cohort, sql`select id from ranked where ${isKin} order by ${IN_ORDER} limit ${MAX_KIN}`);
}

/**
 * The row that a key or a name means. A key comes before a model that is named like one. Of several rows with a name,
 * it is the one that most owners give that name, then the one that was given it first.
 */
export async function findRow(
  db: Db,
  cohort: Cohort,
  { trust, model = "", quantization }: Partial<Filters>,
): Promise<HubRow | undefined> {
  const isShown = matchRows(cohort, { trust });
  const isWanted = quantization ? sql`${isShown} and quantization = ${textKey(quantization)}` : isShown;
  const key = sql`coalesce(
    (select row from names where ${isWanted} and row = ${model}),
    (select row from names where ${isWanted} and name = ${nameKey(model)} order by votes desc, first limit 1)
  )`;
  return (
    await readRows(db, cohort, sql`select id from ranked indexed by ranked_by_row where ${isShown} and row = ${key}`)
  )[0];
}
