import { byOrder, type Row, rowOf } from "../../../core/ranking/rows.ts";
import { groupBy, sum } from "../../../core/ranking/stats.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Hub } from "../hub.ts";
import { notFound } from "../problem.ts";
import type { HubRow } from "../store/figures.ts";
import { findPinned, type Pinned } from "../store/pins.ts";
import { type Stored, submissionsOf } from "../store/read.ts";
import { findRow, finestOf, kinOf, placeOf } from "../store/rows.ts";
import { selectStandings, standingFrom } from "../store/standings.ts";
import type { Filters } from "./filters.ts";
import { shownFor } from "./front.ts";

export const TRIALS_A_PAGE = 50;

/** What one owner alone measured. */
export interface OwnFigures extends Pick<Row, "score" | "max" | "trials" | "loadedBytes"> {
  owner: string;
  ownerName: string;
  /** What it calls the model. */
  name: string;
  freshTrials: number;
}

export interface ModelView {
  cohort: Cohort;
  row: Row;
  /** The model's best rows, and the finest quantization of each. */
  kin: Row[];
  finest: Row[];
  owners: OwnFigures[];
  pinned: Pinned | undefined;
  trials: Stored[];
}

interface Shared {
  cohort: Cohort;
  row: HubRow;
  owner?: never;
}

/** The figures that a badge shows: a row's, or with `owner`, that owner's own. */
export async function figuresFor(hub: Hub, filters: Filters): Promise<Pinned | Shared | undefined> {
  const { owner } = filters;
  const cohort = (await shownFor(hub, filters))?.cohort;
  // Anybody's upload can change the default cohort, so a pinned badge does not go by it.
  if (owner) return findPinned(hub.db(), { ...filters, owner });
  const row = cohort && (await findRow(hub.db(), cohort, filters));
  return row && { cohort, row };
}

async function ownFiguresOf(hub: Hub, cohort: Cohort, { key }: Row, { trust }: Filters): Promise<OwnFigures[]> {
  const all = (await selectStandings(hub.db(), cohort.key, key)).map(standingFrom);
  const shown = all.filter((standing) => !trust || trust.some((level) => level === standing.trust));
  return groupBy(shown, ({ owner }) => owner).map((own) => {
    const { score, max, trials, loadedBytes, model } = rowOf(own, cohort);
    const freshTrials = sum(own.map(({ fresh }) => fresh?.trials ?? 0));
    const [{ owner, ownerName }] = own;
    return { owner, ownerName, name: model.name, score, max, trials, freshTrials, loadedBytes };
  });
}

async function loadModel(hub: Hub, filters: Filters): Promise<ModelView | undefined> {
  const db = hub.db();
  const found = await figuresFor(hub, filters);
  if (!found) return undefined;
  const { cohort } = found;
  const { trust, before = Number.MAX_SAFE_INTEGER } = filters;
  const row = found.owner ? await findRow(db, cohort, { trust, model: found.row.key }) : found.row;
  if (!row) return undefined;
  const [place, best, owners, trials] = await Promise.all([
    placeOf(db, cohort, { trust }, row),
    kinOf(db, cohort, { trust }, row),
    ownFiguresOf(hub, cohort, row, filters),
    submissionsOf(db, cohort.key, row.key, { before, limit: TRIALS_A_PAGE }),
  ]);
  const kin = [row, ...best.filter(({ key }) => key !== row.key)].sort(byOrder);
  const finest = await finestOf(db, cohort, { trust }, kin);
  return { cohort, row: { ...row, ...place }, kin, finest, owners, trials, pinned: found.owner && found };
}

export async function modelFor(hub: Hub, filters: Filters): Promise<ModelView> {
  const view = await hub.memory.recall(`model ${JSON.stringify(filters)}`, () => loadModel(hub, filters), "records");
  if (!view) throw notFound("model in this cohort");
  return view;
}
