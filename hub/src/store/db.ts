import type { BatchItem } from "drizzle-orm/batch";
import type { LibSQLDatabase } from "drizzle-orm/libsql";
import { logFailure } from "../problem.ts";

export type Db = LibSQLDatabase;
export type Statement = BatchItem<"sqlite">;

/** All or nothing. Unlike a transaction, a batch holds no lock between round trips, so uploads can overlap. */
export async function atomically(db: Db, [first, ...rest]: Statement[]): Promise<void> {
  if (first) await db.batch([first, ...rest]);
}

const PASSING_MS = 500;

/** Waits briefly for a write that a page can do without, so that a locked or read-only database still serves it. */
export async function inPassing(writing: Promise<unknown>): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, PASSING_MS);
  });
  await Promise.race([writing.catch(logFailure), late]);
  clearTimeout(timer);
}
