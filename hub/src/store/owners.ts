import { desc, inArray, or, sql } from "drizzle-orm";
import type { Db } from "./db.ts";
import type { Owner } from "./figures.ts";
import { owners } from "./schema.ts";

export const OWNERS_A_PAGE = 100;

/** By its key or its id, else by its name. A name can change hands, so the first owner to have it comes first. */
export function findOwner(db: Db, given: string): Promise<Owner | undefined> {
  const isKey = inArray(owners.key, [given, `github:${given}`]);
  return db
    .select({ key: owners.key, name: owners.name })
    .from(owners)
    .where(or(isKey, sql`lower(${owners.name}) = lower(${given})`))
    .orderBy(desc(isKey), sql`rowid`)
    .limit(1)
    .get();
}

/** A page of those that have a counted trial, by name, and the first of the next page. */
export function listOwners(db: Db, { q = "", page }: { q?: string; page: number }): Promise<Owner[]> {
  return db.all(sql`
    select key, name from owners
    where instr(lower(name), lower(${q})) and exists (select 1 from standings where owner = key)
    order by lower(name) limit ${OWNERS_A_PAGE + 1} offset ${(page - 1) * OWNERS_A_PAGE}`);
}
