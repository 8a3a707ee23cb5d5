import { eq, sql } from "drizzle-orm";
import { CHECKS_VERSION } from "../../../core/tasks/score.ts";
import { atomically, type Db } from "./db.ts";
import { ROWS_A_BATCH, rankRows } from "./rank.ts";
import { recountOwner, sumCohorts } from "./sums.ts";
import { pending } from "./sums-schema.ts";

// The work that waits in `pending`, in steps that are small enough for one request of a Worker.

const OWNERS_A_STEP = 10;
const COHORTS_A_STEP = 50;
const BATCHES_A_STEP = 25;

export interface Upkeep {
  /** Some verdicts are another version's, or more work waits than passing visitors would finish. */
  rebuildDue: boolean;
  rowsWait: boolean;
}

export async function checkUpkeep(db: Db): Promise<Upkeep> {
  const checked = (bound: "min" | "max") =>
    sql`coalesce((select ${sql.raw(bound)}(checksVersion) from submissions where hidden = 0), ${CHECKS_VERSION})`;
  const found = await db.get<Record<keyof Upkeep, number>>(sql`
    select exists (select 1 from pending where kind = 'row') as rowsWait,
      ${checked("min")} <> ${CHECKS_VERSION} or ${checked("max")} <> ${CHECKS_VERSION}
        or exists (select 1 from pending where kind in ('owner', 'cohort'))
        or exists (select 1 from pending where kind = 'row' limit 1 offset ${ROWS_A_BATCH}) as rebuildDue`);
  return { rebuildDue: Boolean(found.rebuildDue), rowsWait: Boolean(found.rowsWait) };
}

/** True if no row is left waiting. */
export async function rankWaitingRows(db: Db): Promise<boolean> {
  for (let batch = 0; batch < BATCHES_A_STEP; batch++) if ((await rankRows(db)) < ROWS_A_BATCH) return true;
  return false;
}

/** Owners come first, then cohorts, then rows: each is made of the one before. */
export async function catchUpStep(db: Db): Promise<{ recounted: number; isDone: boolean }> {
  const waiting = (kind: "owner" | "cohort", limit: number) =>
    db.select({ key: pending.key }).from(pending).where(eq(pending.kind, kind)).limit(limit);
  const owners = await waiting("owner", OWNERS_A_STEP);
  for (const { key } of owners) await atomically(db, recountOwner(db, key));
  const recounted = owners.length;
  if (recounted === OWNERS_A_STEP) return { recounted, isDone: false };
  await atomically(db, sumCohorts(db, COHORTS_A_STEP));
  const isSummed = (await waiting("cohort", 1)).length === 0;
  return { recounted, isDone: isSummed && (await rankWaitingRows(db)) };
}

/** Does all that waits, as after a migration. It scores nothing. */
export async function catchUp(db: Db): Promise<void> {
  while (!(await catchUpStep(db)).isDone);
}
