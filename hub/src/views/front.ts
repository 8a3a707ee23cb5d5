import type { Hub } from "../hub.ts";
import { notFound } from "../problem.ts";
import { defaultCohort, findCohort, listCohorts, type Shown } from "../store/cohorts.ts";
import { inPassing } from "../store/db.ts";
import { keyOfNamed } from "../store/named-cohort.ts";
import { rankRows } from "../store/rank.ts";
import { upkeepOf } from "../store/upkeep.ts";
import { type CohortName, type Filters, isNamed } from "./filters.ts";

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

export function cohortsFor(hub: Hub, page: number): Shown[] | Promise<Shown[]> {
  return hub.memory.recall(`cohorts ${page}`, () => listCohorts(hub.db(), page), "records");
}

async function keyFor(hub: Hub, { suite, tools }: CohortName): Promise<string> {
  const load = () => keyOfNamed(hub.db(), { suite, tools });
  const key = await hub.memory.recall(`named ${JSON.stringify([suite, tools])}`, load, "records");
  if (!key) throw notFound("cohort: nobody has sent a complete trial with this suite and these tools");
  return key;
}

/** The cohort that is asked for, by its key or by its names, else the default. */
export async function shownFor(hub: Hub, wanted: Pick<Filters, "cohort"> & CohortName): Promise<Shown | undefined> {
  const { cohorts, usual } = await frontOf(hub);
  const isUsual = usual ? isNamed(usual.cohort, wanted) : !wanted.suite && !wanted.tools;
  if (!wanted.cohort && isUsual) return usual;
  const key = wanted.cohort ?? (await keyFor(hub, wanted));
  const listed = cohorts.find(({ cohort }) => cohort.key === key && !cohort.folder);
  const shown = listed ?? (await hub.memory.recall(`cohort ${key}`, () => findCohort(hub.db(), key)));
  if (!shown) throw notFound("cohort");
  return shown;
}
