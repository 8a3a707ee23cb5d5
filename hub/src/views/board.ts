import type { Row } from "../../../core/ranking/rows.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import type { Hub } from "../hub.ts";
import type { Shown } from "../store/cohorts.ts";
import type { Page } from "../store/rows.ts";
import type { Filters } from "./filters.ts";
import { frontOf } from "./front.ts";
import { finerFor, rowsFor } from "./rows.ts";
import { markedFor } from "./suspects.ts";

/** One page of a board. */
export interface BoardView extends Page {
  cohort: Cohort;
  /** Those to choose from, this one among them. */
  cohorts: Shown[];
  /** The first page before the tier and VRAM filters. */
  best: Row[];
  finer: Map<string, Row>;
  marked: ScenarioId[];
}

export async function boardFor(hub: Hub, shown: Shown, filters: Filters): Promise<BoardView> {
  const { cohort } = shown;
  const [page, { rows: best }, finer, marked, { cohorts }] = await Promise.all([
    rowsFor(hub, cohort, filters),
    rowsFor(hub, cohort, { trust: filters.trust }),
    finerFor(hub, cohort, filters),
    markedFor(hub, cohort, filters),
    frontOf(hub),
  ]);
  const isListed = cohorts.some((listed) => listed.cohort.key === cohort.key);
  return { ...page, cohort, cohorts: isListed ? cohorts : [...cohorts, shown], best, finer, marked };
}
