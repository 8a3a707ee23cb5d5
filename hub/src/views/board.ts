import { unpairedDifference } from "../../../core/ranking/quantization.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { Hub } from "../hub.ts";
import { comparisonsOf } from "../pages/comparisons.ts";
import type { BoardView } from "../pages/site.ts";
import type { Filters } from "./filters.ts";
import { finerFor, rowsFor } from "./rows.ts";
import { markedFor } from "./suspects.ts";

export async function boardFor(hub: Hub, cohort: Cohort, filters: Filters): Promise<BoardView> {
  const [page, { rows: best }, finer, marked] = await Promise.all([
    rowsFor(hub, cohort, filters),
    rowsFor(hub, cohort, { trust: filters.trust }),
    finerFor(hub, cohort, filters),
    markedFor(hub, cohort, filters),
  ]);
  const comparisons = comparisonsOf(page.rows, finer, unpairedDifference);
  return { ...page, cohort, best, comparisons, marked, unranked: [] };
}
