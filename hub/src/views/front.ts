import type { Hub } from "../hub.ts";
import { logFailure, notFound } from "../problem.ts";
import {
  type CohortSummary,
  defaultCohort,
  findBestCohort,
  findCohort,
  listCohorts,
  matchNames,
} from "../store/cohorts.ts";
import { rankRows } from "../store/rank.ts";
import { checkUpkeep } from "../store/upkeep.ts";
import { type CohortName, type Filters, isNamed } from "./filters.ts";

const RANKING_WAIT_MS = 500;

/** What every page starts from. */
export interface Front {
  rebuildDue: boolean;
  /** The first page of them. */
  cohorts: CohortSummary[];
  /** Undefined on a hub that has ranked nothing. */
  usual: CohortSummary | undefined;
}

export function loadFront(hub: Hub): Front | Promise<Front> {
  return hub.cache.getOrLoad("front", async () => {
    const db = hub.db();
    const [{ rebuildDue, rowsWait }, cohorts, usual] = await Promise.all([
      checkUpkeep(db),
      listCohorts(db),
      defaultCohort(db, hub.config.cohort),
    ]);
    // An upload ranks its own row, unless it is cut short. A locked or read-only database must still serve the page.
    if (rowsWait)
      await Promise.race([
        rankRows(db).catch(logFailure),
        new Promise((resolve) => setTimeout(resolve, RANKING_WAIT_MS)),
      ]);
    return { rebuildDue, cohorts, usual };
  });
}

export function loadCohorts(hub: Hub, page: number): CohortSummary[] | Promise<CohortSummary[]> {
  return hub.cache.getOrLoad(`cohorts ${page}`, () => listCohorts(hub.db(), page), "pages");
}

/** The cohort that is asked for, by its key or by its names, else the default. */
export async function loadCohort(
  hub: Hub,
  wanted: Pick<Filters, "cohort"> & CohortName,
): Promise<CohortSummary | undefined> {
  const { cohorts, usual } = await loadFront(hub);
  const isUsual = usual ? isNamed(usual.cohort, wanted) : !wanted.suite && !wanted.tools;
  if (!wanted.cohort && isUsual) return usual;
  const { cohort: key, suite, tools } = wanted;
  const listed = cohorts.find(({ cohort }) => cohort.key === key && !cohort.folder);
  const load = () => (key ? findCohort(hub.db(), key) : findBestCohort(hub.db(), matchNames(suite, tools)));
  const shown = listed ?? (await hub.cache.getOrLoad(`cohort ${JSON.stringify(key ?? [suite, tools])}`, load, "pages"));
  if (!shown)
    throw notFound(key ? "cohort" : "cohort: nobody has sent a complete trial with this suite and these tools");
  return shown;
}
