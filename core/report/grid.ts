import type { Cell, Row } from "../ranking/rows.ts";
import { type Cohort, scenariosOfCohort } from "../ranking/trial.ts";
import type { ScenarioId } from "../record/schema.ts";
import { figure } from "../record/text.ts";
import { plain, table } from "./markdown.ts";

/** With more scenarios, a table is too wide to read, and each gets a line instead of a column. */
const MAX_COLUMNS = 12;

function cellText(cell: Cell | undefined): string {
  if (!cell) return "not offered";
  if (cell.score === null) return cell.unreached ? "not reached" : "";
  if (cell.attempts === 1 && !cell.unreached) return ["FAIL", "PARTIAL", "PASS"][cell.score] ?? "";
  return `${figure(cell.score)} (${cell.passes}/${cell.attempts})`;
}

export interface Grid {
  cohort: Cohort;
  /** What tells the rows apart: headings, and each row's text under them, as Markdown. */
  headings: string[];
  rows: { labels: string[]; row: Row }[];
  suspects?: ScenarioId[];
}

/** Each row's result in each scenario of the cohort's suite, offered or not. */
export function scenarioGrid({ cohort, headings, rows, suspects = [] }: Grid): string {
  const ids = scenariosOfCohort(cohort)?.map(({ id }) => id) ?? cohort.scenarios;
  const titleOf = (id: ScenarioId): string => `${plain(id)}${suspects.includes(id) ? " (suspect)" : ""}`;
  const textOf = ({ cells }: Row, id: ScenarioId): string => cellText(cells.find(({ scenario }) => scenario === id));
  if (ids.length <= MAX_COLUMNS) {
    const lines = rows.map(({ labels, row }) => [...labels, ...ids.map((id) => textOf(row, id))]);
    return table([...headings, ...ids.map(titleOf)], lines);
  }
  const lines = ids.map((id) => [titleOf(id), ...rows.map(({ row }) => textOf(row, id))]);
  return table(["Scenario", ...rows.map(({ labels }) => labels.join(", "))], lines);
}
