import { desc, eq, inArray, or, sql } from "drizzle-orm";
import type { Owner, OwnerView } from "../pages/site.ts";
import { notFound } from "../problem.ts";
import type { Db } from "./db.ts";
import { owners, submissions } from "./schema.ts";
import { listTrials } from "./trials.ts";

const OWNERS_A_PAGE = 100;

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

/** A page of those that have a counted trial, by name. */
export async function listOwners(db: Db, page: number, q = ""): Promise<{ owners: Owner[]; hasMore: boolean }> {
  const found = await db.all<Owner>(sql`
    select key, name from owners
    where instr(lower(name), lower(${q})) and exists (select 1 from standings where owner = key)
    order by lower(name) limit ${OWNERS_A_PAGE + 1} offset ${(page - 1) * OWNERS_A_PAGE}`);
  return { owners: found.slice(0, OWNERS_A_PAGE), hasMore: found.length > OWNERS_A_PAGE };
}

export async function loadOwner(db: Db, given = "", before?: number): Promise<OwnerView> {
  const owner = await findOwner(db, given);
  const page = owner && (await listTrials(db, eq(submissions.owner, owner.key), before));
  // Nothing of a hidden owner is shown, not even its name.
  if (!owner || !page?.trials.length) throw notFound("owner");
  return { owner, ...page };
}
