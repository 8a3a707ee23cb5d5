import type { LocalBoard } from "../../ranking/board.ts";
import type { Row } from "../../ranking/rows.ts";
import { groupBy } from "../../ranking/stats.ts";
import type { Trial } from "../../ranking/trial.ts";
import { namesApart } from "../distinctions.ts";
import { plain } from "../markdown.ts";

/** The longest list of trials or totals that a report spells out. */
export const MAX_LISTED = 20;

/** A ranked row, with its name as Markdown and its complete trials. */
export interface Entry {
  row: Row;
  name: string;
  trials: Trial[];
}

export function nameOf({ model }: Pick<Row, "model">, name = model.name): string {
  return `${plain(name)}${model.api === "baseline" ? " (scripted)" : ""}`;
}

export function entriesOf({ rows, trials }: LocalBoard): Entry[] {
  const complete = trials.filter((trial) => trial.complete);
  const byRow = new Map(groupBy(complete, ({ row }) => row).map((group) => [group[0].row, group]));
  const nameApart = namesApart(rows);
  return rows.map((row) => ({ row, name: nameOf(row, nameApart(row)), trials: byRow.get(row.key) ?? [] }));
}
