import { sql } from "drizzle-orm";
import { FIRST_SUITE_NAME } from "../../../core/record/earlier-releases.ts";
import type { CohortName } from "../views/filters.ts";
import type { Db } from "./db.ts";

/** The key of the cohort with these names that has the best claim to be the default. */
export async function keyOfNamed(db: Db, { suite, tools }: CohortName): Promise<string | undefined> {
  const name = sql`coalesce(about ->> 'suite', ${FIRST_SUITE_NAME})`;
  const isSuite = sql`about ->> 'suiteVersion' is not null
    and lower(${suite ?? ""}) in (lower(${name}), lower(${name} || '@' || (about ->> 'suiteVersion')))`;
  const hasTools = sql`lower(about ->> 'surface') = lower(${tools ?? ""})`;
  const [found] = await db.all<{ key: string }>(sql`
    select key from boards indexed by boards_by_precedence cross join cohorts on key = cohort
    where owners > 0 and ${suite ? isSuite : sql`true`} and ${tools ? hasTools : sql`true`}
    order by precedence, owners desc, first limit 1`);
  return found?.key;
}
