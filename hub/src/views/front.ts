import type { Hub } from "../hub.ts";
import { notFound } from "../problem.ts";
import { defaultCohort, findCohort, listCohorts, type Shown } from "../store/cohorts.ts";
import { inPassing } from "../store/db.ts";
import { rankRows } from "../store/rank.ts";
import { upkeepOf } from "../store/upkeep.ts";
import type { Filters } from "./filters.ts";

/** What every page starts from. */
export interface Front {
  rebuildDue: boolean;
  /** The first page of them. */
  cohorts: Shown[];
  /** Undefined on a hub that has ranked nothing. */
  usual: Shown | undefined;
}

export function frontOf(hub: Hub): Front | Promise<Front> {
  return hub.memory.recall("front", async () => {
    const db = hub.db();
    const [{ rebuildDue, rowsWait }, cohorts, usual] = await Promise.all([
      upkeepOf(db),
      listCohorts(db),
      defaultCohort(db, hub.config.cohort),
    ]);
    // An upload ranks its own row, unless it is cut short or overtaken by another.
    if (rowsWait) await inPassing(rankRows(db));
    return { rebuildDue, cohorts, usual };
  });
}

/** The cohort that is asked for, else the default. */
export async function shownFor(hub: Hub, { cohort: key }: Pick<Filters, "cohort">): Promise<Shown | undefined> {
  const { cohorts, usual } = await frontOf(hub);
  if (!key) return usual;
  const listed = cohorts.find(({ cohort }) => cohort.key === key && !cohort.folder);
  const shown = listed ?? (await hub.memory.recall(`cohort ${key}`, () => findCohort(hub.db(), key)));
  if (!shown) throw notFound("cohort");
  return shown;
}
