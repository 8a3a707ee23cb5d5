import { inOrder } from "../../../core/ranking/failures.ts";
import { byOrder, type Row, rowOf } from "../../../core/ranking/rows.ts";
import { groupBy, sum } from "../../../core/ranking/stats.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Hub } from "../hub.ts";
import type { ModelView } from "../pages/site.ts";
import { notFound } from "../problem.ts";
import type { HubRow } from "../store/figures.ts";
import { findPinned, type Pinned } from "../store/pins.ts";
import { findPlace, findRow, readRowsOfModel } from "../store/rows.ts";
import { selectStandings, toStanding } from "../store/standings.ts";
import { countFailures, listTrials, ofRow } from "../store/trials.ts";
import type { Filters } from "./filters.ts";
import { loadCohort } from "./front.ts";
import { compareWithFiner } from "./rows.ts";

interface Shared {
  cohort: Cohort;
  row: HubRow;
  owner?: never;
}

/** The figures that a badge shows: a row's, or with `owner`, that owner's own. */
export async function loadBadgeFigures(hub: Hub, filters: Filters): Promise<Pinned | Shared | undefined> {
  const { owner } = filters;
  const cohort = (await loadCohort(hub, filters))?.cohort;
  // Anybody's upload can change the default cohort, so a pinned badge does not go by it.
  if (owner) return findPinned(hub.db(), { ...filters, owner });
  const row = cohort && (await findRow(hub.db(), cohort, filters));
  return row && { cohort, row };
}

async function loadOwners(hub: Hub, cohort: Cohort, { key }: Row, { trust }: Filters): Promise<ModelView["owners"]> {
  const all = (await selectStandings(hub.db(), cohort.key, key)).map(toStanding);
  const shown = all.filter((standing) => !trust || trust.some((level) => level === standing.trust));
  return groupBy(shown, ({ owner }) => owner).map((own) => ({
    owner: { key: own[0].owner, name: own[0].ownerName },
    row: rowOf(own, cohort),
    freshTrials: sum(own.map(({ fresh }) => fresh?.trials ?? 0)),
  }));
}

export async function loadModel(hub: Hub, filters: Filters): Promise<ModelView> {
  const db = hub.db();
  const found = await loadBadgeFigures(hub, filters);
  if (!found) throw notFound("model in this cohort");
  const { cohort } = found;
  const { trust, before } = filters;
  const row = found.owner ? await loadRow(hub, cohort, { trust, model: found.row.key }) : found.row;
  const [place, best, owners, { trials, older }, failures] = await Promise.all([
    findPlace(db, cohort, { trust }, row),
    readRowsOfModel(db, cohort, { trust }, row),
    loadOwners(hub, cohort, row, filters),
    listTrials(db, ofRow(cohort, row.key, trust), before),
    countFailures(db, cohort, row.key, trust),
  ]);
  const kin = [row, ...best.filter(({ key }) => key !== row.key)].sort(byOrder);
  return {
    cohort,
    kin,
    owners,
    trials,
    older,
    row: { ...row, ...place },
    comparisons: await compareWithFiner(hub, cohort, { trust }, kin),
    failures: inOrder(failures, cohort.scenarios),
    pinned: found.owner && found,
  };
}

export async function loadRow(hub: Hub, cohort: Cohort, { trust, model }: Partial<Filters>): Promise<HubRow> {
  const row = await findRow(hub.db(), cohort, { trust, model });
  if (!row) throw notFound("model in this cohort");
  return row;
}
