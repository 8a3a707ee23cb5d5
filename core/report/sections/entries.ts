import type { LocalBoard } from "../../ranking/board.ts";
import type { Row } from "../../ranking/rows.ts";
import { groupBy } from "../../ranking/stats.ts";
import type { Trial } from "../../ranking/trial.ts";
import { plain } from "../markdown.ts";
import * as words from "../words.ts";

/** The longest list of trials or totals that a report spells out. */
export const MAX_LISTED = 20;

/** A ranked row, with its name as Markdown and its complete trials. */
export interface Entry {
  row: Row;
  name: string;
  trials: Trial[];
}

export function nameOf({ model }: Pick<Row, "model">): string {
  return `${plain(model.name)}${model.api === "baseline" ? " (scripted)" : ""}`;
}

export function entriesOf({ rows, trials }: LocalBoard): Entry[] {
  const complete = trials.filter((trial) => trial.complete);
  const byRow = new Map(groupBy(complete, ({ row }) => row).map((group) => [group[0].row, group]));
  return rows.map((row) => {
    const hasTwin = rows.some((other) => other !== row && other.model.name === row.model.name);
    const apart = hasTwin
      ? ` (${plain([...words.modelFacts(row), words.samplingText(row.model)].filter(Boolean).join(", "))})`
      : "";
    return { row, name: nameOf(row) + apart, trials: byRow.get(row.key) ?? [] };
  });
}
