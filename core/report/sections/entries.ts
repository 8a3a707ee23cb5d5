import { type LocalBoard, toContender } from "../../ranking/board.ts";
import type { Row } from "../../ranking/rows.ts";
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

export function entriesOf(board: LocalBoard): Entry[] {
  const nameApart = namesApart(board.rows);
  return board.rows.map((row) => ({ row, name: nameOf(row, nameApart(row)), trials: toContender(board, row).trials }));
}
