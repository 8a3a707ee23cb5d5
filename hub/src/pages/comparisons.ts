import type { Row } from "../../../core/ranking/rows.ts";
import { type Contender, type Difference, measureGap } from "../../../core/ranking/versus.ts";

/** By a row's key: how it stands to each finer quantization of its model. */
export type Comparisons = Record<string, { finer: Pick<Row, "key" | "model" | "status">; gap: Difference }[]>;

/** Each row against the rows that `finer` has for its key. */
export function compareRows(rows: Row[], finer: Map<string, Row[]>, withTrials: (row: Row) => Contender): Comparisons {
  const against = (row: Row) =>
    (finer.get(row.key) ?? []).map((other) => ({
      finer: { key: other.key, model: other.model, status: other.status },
      gap: measureGap(withTrials(row), withTrials(other)),
    }));
  return Object.fromEntries(rows.map((row) => [row.key, against(row)]));
}
