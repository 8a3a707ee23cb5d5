import { and, eq, getTableColumns, type SQL } from "drizzle-orm";
import type { Db } from "./db.ts";
import type { HubStanding } from "./figures.ts";
import { unflatten } from "./flat-tally.ts";
import { owners, submissions } from "./schema.ts";
import { standings } from "./sums-schema.ts";

/** A row weighs this many, so that an upload to a popular row costs no more than that. */
const MAX_STANDINGS = 200;

/** A row's standings, in the order in which they began. */
export function selectStandings(db: Db, cohort: string, row: string, also?: SQL) {
  return db
    .select({ ...getTableColumns(standings), model: submissions.model, ownerName: owners.name })
    .from(standings)
    .crossJoin(submissions)
    .crossJoin(owners)
    .where(
      and(
        eq(standings.cohort, cohort),
        eq(standings.row, row),
        eq(submissions.seq, standings.first),
        eq(owners.key, standings.owner),
        also,
      ),
    )
    .orderBy(standings.first)
    .limit(MAX_STANDINGS);
}

export function toStanding(found: Awaited<ReturnType<typeof selectStandings>>[number]): HubStanding {
  const { tally, freshTrials, freshTotal, ...standing } = found;
  return { ...standing, tally: unflatten(tally), fresh: { trials: freshTrials, total: freshTotal } };
}
