import { type Difference, quantizationOf } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import type { Comparisons } from "./site.ts";

/** Each row against the rows that `finer` has for its key. */
export function compareRows(
  rows: Row[],
  finer: Map<string, Row[]>,
  compare: (coarse: Row, fine: Row) => Difference,
): Comparisons {
  const against = (row: Row) =>
    (finer.get(row.key) ?? []).map((other) => {
      const { difference, interval } = compare(row, other);
      return {
        row: other.key,
        quantization: quantizationOf(other.model) ?? "",
        status: other.status,
        difference,
        interval,
      };
    });
  return Object.fromEntries(rows.map((row) => [row.key, against(row)]));
}
