import { byOrder, type Row, withRanks } from "../../../core/ranking/rows.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { POSTER_ROWS } from "../../../core/report/poster.ts";
import type { Hub } from "../hub.ts";
import { type Comparisons, compareRows } from "../pages/comparisons.ts";
import type { HubRow } from "../store/figures.ts";
import { FEATURED_A_BACKER } from "../store/rank.ts";
import { featuredRows, type Listing, type Page, readFinerRows, readRowPage, type Selection } from "../store/rows.ts";
import { readTotals } from "../store/trials.ts";

type Paged = Selection & Listing;

function keyFor(what: string, { key }: Cohort, { trust, tier, vram, q, sort, page = 1 }: Paged): string {
  return JSON.stringify([what, key, trust, tier?.toLowerCase(), vram, q, sort, page]);
}

export function isFiltered({ trust, tier, vram }: Selection): boolean {
  return [trust, tier, vram].some((filter) => filter !== undefined);
}

export function loadRowPage(hub: Hub, cohort: Cohort, paged: Paged): Page | Promise<Page> {
  return hub.cache.getOrLoad(keyFor("rows", cohort, paged), () => readRowPage(hub.db(), cohort, paged));
}

/** Rows against their finer quantizations, wherever those rank. */
export async function compareWithFiner(
  hub: Hub,
  cohort: Cohort,
  { trust }: Selection,
  rows: Row[],
): Promise<Comparisons> {
  const finer = await readFinerRows(hub.db(), cohort, { trust }, rows);
  const compared = new Set([...finer].flatMap(([key, others]) => [key, ...others.map((other) => other.key)]));
  const totals = await readTotals(hub.db(), cohort, [...compared], trust);
  return compareRows(rows, finer, (row) => ({ row, trials: totals.get(row.key) ?? [] }));
}

export function loadComparisons(hub: Hub, cohort: Cohort, paged: Paged): Comparisons | Promise<Comparisons> {
  return hub.cache.getOrLoad(keyFor("comparisons", cohort, paged), async () =>
    compareWithFiner(hub, cohort, paged, (await loadRowPage(hub, cohort, paged)).rows),
  );
}

function fewOfEachBacker(rows: HubRow[]): HubRow[] {
  const shown = new Map<string, number>();
  return rows.filter(({ backer }) => {
    if (backer === null) return true;
    const earlier = shown.get(backer) ?? 0;
    shown.set(backer, earlier + 1);
    return earlier < FEATURED_A_BACKER;
  });
}

/** The rows of a picture, ranked among themselves: the best, with only a few that rest on any one owner's word. */
export async function loadLeaders(hub: Hub, cohort: Cohort, { trust, tier, vram }: Selection): Promise<HubRow[]> {
  const selection = { trust, tier, vram };
  const [featured, page] = await Promise.all([
    hub.cache.getOrLoad(keyFor("featured", cohort, selection), () =>
      featuredRows(hub.db(), cohort, selection, POSTER_ROWS + 1),
    ),
    // A filter may leave out an owner's featured rows, and then its next ones take their place.
    isFiltered(selection) ? loadRowPage(hub, cohort, selection) : undefined,
  ]);
  const candidates = new Map([...featured, ...(page?.rows ?? [])].map((row) => [row.key, row]));
  return withRanks(fewOfEachBacker([...candidates.values()].sort(byOrder))).slice(0, POSTER_ROWS);
}
