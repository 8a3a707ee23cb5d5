import type { BatchItem } from "drizzle-orm/batch";
import type { LibSQLDatabase } from "drizzle-orm/libsql";

export type Db = LibSQLDatabase;
export type Statement = BatchItem<"sqlite">;

/** All or nothing. Unlike a transaction, a batch holds no lock between round trips, so uploads can overlap. */
export async function atomically(db: Db, [first, ...rest]: Statement[]): Promise<void> {
  if (first) await db.batch([first, ...rest]);
}
