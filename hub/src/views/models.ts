import { inOrder } from "../../../core/ranking/failures.ts";
import { byOrder, type Row, rowOf } from "../../../core/ranking/rows.ts";
import { groupBy, sum } from "../../../core/ranking/stats.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Hub } from "../hub.ts";
import type { ModelView, Owner } from "../pages/site.ts";
import { notFound } from "../problem.ts";
import type { HubRow } from "../store/figures.ts";
import { findPinned } from "../store/pins.ts";
import { findRankedRow, findRow, readRowsOfModel } from "../store/rows.ts";
import { selectStandings, toStanding } from "../store/standings.ts";
import { countFailures, listTrials, ofRow } from "../store/trials.ts";
import type { Filters } from "./filters.ts";
import { loadCohort } from "./front.ts";
import { compareWithFiner } from "./rows.ts";

interface BadgeFigures {
  cohort: Cohort;
  row: Row;
  owner?: Owner;
}

/** The figures that a badge shows: a row's, or with `owner`, that owner's own. */
export async function loadBadgeFigures(hub: Hub, filters: Filters): Promise<BadgeFigures | undefined> {
  const cohort = (await loadCohort(hub, filters))?.cohort;
  // Anybody's upload can change the default cohort, so a pinned badge does not go by it.
  if (filters.owner) return findPinned(hub.db(), filters);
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
  const { trust, before } = filters;
  const found = await loadBadgeFigures(hub, filters);
  const row = found && (await findRankedRow(db, found.cohort, filters, found.row.key));
  if (!row) throw notFound("model in this cohort");
  const { cohort, owner } = found;
  const [best, owners, { trials, older }, failures] = await Promise.all([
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
    row,
    comparisons: await compareWithFiner(hub, cohort, { trust }, kin),
    failures: inOrder(failures, cohort.scenarios),
    pinned: owner && { owner, row: found.row },
  };
}

export async function loadRow(hub: Hub, cohort: Cohort, { trust, model }: Partial<Filters>): Promise<HubRow> {
  const row = await findRow(hub.db(), cohort, { trust, model });
  if (!row) throw notFound("model in this cohort");
  return row;
}
