import { and, eq, type SQL, sql } from "drizzle-orm";
import { finenessOf, quantizationOf, siblingKey, weightsName } from "../../../core/ranking/quantization.ts";
import { isScripted } from "../../../core/ranking/rows.ts";
import { groupBy } from "../../../core/ranking/stats.ts";
import { keyOf } from "../../../core/record/json.ts";
import { toCohort } from "./cohorts.ts";
import { atomically, type Db, type Statement } from "./db.ts";
import { buildHubRow, type HubRow, type HubStanding, pack } from "./figures.ts";
import { nameKey, TRUST_FILTERS, textKey, trustFilterBit } from "./keys.ts";
import { cohorts } from "./schema.ts";
import { selectStandings, toStanding } from "./standings.ts";
import { pending } from "./sums-schema.ts";

/** How many of one backer's rows a picture shows. */
export const FEATURED_A_BACKER = 3;
export const ROWS_A_BATCH = 20;
export const IN_ORDER = sql.raw("loss, nudges, rounds, seconds, name, row");
/** More than any score, which puts scripts after all models. */
const SCRIPT_LOSS = 1_000;

type Entry = Record<string, string | number | null>;

export function kinKey({ model }: HubRow): Promise<string> {
  return keyOf(weightsName(model));
}

/** The standings that each trust filter leaves. Filters that leave the same ones share a variant. */
function groupByTrustFilter(all: HubStanding[]): { views: number; standings: [HubStanding, ...HubStanding[]] }[] {
  const present = new Set(all.map(({ trust }) => trust));
  const alike = groupBy(TRUST_FILTERS, (levels) => levels.filter((level) => present.has(level)).join());
  return alike.flatMap((filters) => {
    const [first, ...rest] = all.filter(({ trust }) => filters[0].some((level) => level === trust));
    const views = filters.reduce((union, levels) => union | trustFilterBit(levels), 0);
    return first ? [{ views, standings: [first, ...rest] }] : [];
  });
}

async function rankedEntry(row: HubRow, founding: HubStanding, views: number): Promise<Entry> {
  const fineness = finenessOf(row);
  const { model, score, nudges, rounds, seconds } = row;
  const isUnfiltered = (views & trustFilterBit()) !== 0;
  return {
    views,
    loss: (isScripted(row) ? SCRIPT_LOSS : 0) - score,
    nudges,
    rounds,
    seconds,
    name: nameKey(model.name),
    tier: textKey(model.tier),
    size: row.loadedBytes,
    kin: await kinKey(row),
    siblings: fineness === null ? null : await keyOf(siblingKey(row)),
    bits: fineness ?? 0,
    founder: founding.owner,
    first: founding.first,
    vouched: Number(row.backer === null),
    backer: isUnfiltered ? row.backer : null,
    featured: Number(isUnfiltered && row.backer === null),
    figures: JSON.stringify(pack(row)),
  };
}

function nameEntries({ model }: HubRow, standings: HubStanding[], views: number): Entry[] {
  return groupBy(standings, (standing) => nameKey(standing.model.name)).map((givers) => {
    const name = nameKey(givers[0].model.name);
    return {
      views,
      name,
      first: givers[0].first,
      quantization: textKey(quantizationOf(model) ?? ""),
      votes: new Set(givers.map(({ owner }) => owner)).size,
    };
  });
}

/** Replaces a table's entries for the rows whose tickets still hold. A row that has changed since has a new ticket. */
function replaceEntries(db: Db, table: string, tickets: number[], entries: Entry[]): Statement[] {
  const deleting = db.run(sql`
    delete from ${sql.raw(table)} where (cohort, row) in (select key, row from pending where ticket in ${tickets})`);
  const columns = Object.keys(entries[0] ?? {}).filter((column) => column !== "ticket");
  if (columns.length === 0) return [deleting];
  const inserting = db.run(sql`
    insert into ${sql.raw(`${table} (${columns.join()})`)}
    select ${sql.raw(columns.map((column) => `value ->> '${column}'`).join())} from json_each(${JSON.stringify(entries)})
    where exists (select 1 from pending where ticket = value ->> 'ticket')`);
  return [deleting, inserting];
}

/** One batch moves a row down by no more than its size, so whatever was featured is still among those looked at. */
function featureBestRows(db: Db, cohort: string, backer: string): Statement {
  const best = (count: number): SQL =>
    sql`(select id from ranked where cohort = ${cohort} and backer = ${backer} order by ${IN_ORDER} limit ${count})`;
  return db.run(sql`
    update ranked set featured = not featured
    where id in ${best(FEATURED_A_BACKER + ROWS_A_BATCH)} and featured <> (id in ${best(FEATURED_A_BACKER)})`);
}

/** Ranks some of the rows that wait for it, or `only` that one. Gives how many there were. */
export async function rankRows(db: Db, only?: { cohort: string; row: string }): Promise<number> {
  const formerBacker = sql<string | null>`(
    select max(backer) from ranked indexed by ranked_by_row where (cohort, row) = (pending.key, pending.row))`;
  const waiting = await db
    .select({ ticket: pending.ticket, cohort: pending.key, row: pending.row, about: cohorts.about, formerBacker })
    .from(pending)
    .leftJoin(cohorts, eq(cohorts.key, pending.key))
    .where(and(eq(pending.kind, "row"), only && and(eq(pending.key, only.cohort), eq(pending.row, only.row))))
    .limit(ROWS_A_BATCH);
  const [first, ...rest] = waiting.map(({ cohort, row }) => selectStandings(db, cohort, row));
  if (!first) return 0;
  const standings = await db.batch([first, ...rest]);
  const ranked: Entry[] = [];
  const names: Entry[] = [];
  const backers = waiting.map(({ cohort, formerBacker: backer }) => ({ cohort, backer }));
  for (const [index, { ticket, cohort, row: key, about }] of waiting.entries()) {
    if (!about) continue;
    const place = { ticket, cohort, row: key };
    for (const variant of groupByTrustFilter((standings[index] ?? []).map(toStanding))) {
      const row = buildHubRow(variant.standings, toCohort(about));
      ranked.push({ ...place, ...(await rankedEntry(row, variant.standings[0], variant.views)) });
      names.push(...nameEntries(row, variant.standings, variant.views).map((entry) => ({ ...place, ...entry })));
      if (variant.views & trustFilterBit()) backers.push({ cohort, backer: row.backer });
    }
  }
  const tickets = waiting.map(({ ticket }) => ticket);
  await atomically(db, [
    ...replaceEntries(db, "ranked", tickets, ranked),
    ...replaceEntries(db, "names", tickets, names),
    ...groupBy(backers, ({ cohort, backer }) => cohort + backer).flatMap(([{ cohort, backer }]) =>
      backer ? featureBestRows(db, cohort, backer) : [],
    ),
    db.run(sql`delete from pending where ticket in ${tickets}`),
  ]);
  return waiting.length;
}
