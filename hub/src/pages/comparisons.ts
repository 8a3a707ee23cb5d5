import { quantizationOf } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import { type Contender, measureGap } from "../../../core/ranking/versus.ts";
import type { Comparisons } from "./site.ts";

/** Each row against the rows that `finer` has for its key. */
export function compareRows(rows: Row[], finer: Map<string, Row[]>, withTrials: (row: Row) => Contender): Comparisons {
  const against = (row: Row) =>
    (finer.get(row.key) ?? []).map((other) => ({
      row: other.key,
      quantization: quantizationOf(other.model) ?? "",
      status: other.status,
      gap: measureGap(withTrials(row), withTrials(other)),
    }));
  return Object.fromEntries(rows.map((row) => [row.key, against(row)]));
}
