import { type LocalBoard, markedScenarios } from "../../ranking/board.ts";
import { quantizationOf } from "../../ranking/quantization.ts";
import type { Row } from "../../ranking/rows.ts";
import { groupBy } from "../../ranking/stats.ts";
import { type Cohort, normalName, type Trial } from "../../ranking/trial.ts";
import { isHosted } from "../../record/model-info.ts";
import type { SmokeResult } from "../../record/smoke.ts";
import { figure } from "../../record/text.ts";
import { byMilestoneOrder } from "../../tasks/finding.ts";
import { scenarioGrid } from "../grid.ts";
import { horizonRangeText, horizonText } from "../horizon-words.ts";
import { plain, section, sparseTable } from "../markdown.ts";
import * as words from "../words.ts";
import { type Entry, MAX_LISTED, nameOf } from "./entries.ts";

function totalsText(trials: Trial[]): string {
  const latest = trials.slice(-MAX_LISTED).map(({ total }) => total);
  return `${trials.length > MAX_LISTED ? `${trials.length}, ending ` : ""}${latest.join("-")}`;
}

export function ranking(entries: Entry[], smoke: SmokeResult[]): string {
  const panel = ({ model }: Row): string =>
    smoke.find((item) => normalName(item.model) === normalName(model.name))?.verdict ?? "";
  const columns: [string, (entry: Entry) => string][] = [
    ["#", ({ row }) => words.rankText(row)],
    ["Model", ({ name }) => name],
    ["Horizon", ({ row: { horizon } }) => (horizon ? `**${horizonText(horizon)}**` : "")],
    ["Its 95% interval", ({ row: { horizon } }) => (horizon ? horizonRangeText(horizon) : "")],
    ["Score", ({ row }) => `**${words.scoreText(row)}**`],
    ["Trial totals", ({ trials }) => totalsText(trials)],
    ["Best", ({ row }) => String(row.best)],
    ["95% interval", ({ row }) => words.rangeText(row.interval)],
    ["pass^3", ({ row }) => words.percent(row.passCubed)],
    ["Nudges", ({ row }) => (row.rounds ? figure(row.nudges) : "")],
    ["Rounds", ({ row }) => (row.rounds ? figure(row.rounds) : "")],
    ["Seconds", ({ row }) => (row.rounds || row.seconds ? figure(row.seconds) : "")],
    ["Tokens a trial", ({ row }) => (row.horizon ? words.tokensText(row.tokens) : "")],
    ["Cost a trial", ({ row }) => (row.cost || isHosted(row.model) ? words.money(row.cost) : "")],
    ["Panel", ({ row }) => panel(row)],
  ];
  return sparseTable(columns, entries);
}

export function grid(board: LocalBoard, entries: Entry[]): string {
  const known = entries.filter(({ row }) => row.cells.some(({ score }) => score !== null));
  if (known.length === 0) return "";
  const rows = known.map(({ row, name }) => ({ row, labels: [name] }));
  return section(
    "### Scenarios",
    scenarioGrid({ cohort: board.cohort, headings: ["Model"], rows, suspects: markedScenarios(board) }),
    known.some(({ row }) => row.trials > 1) &&
      "With several trials, a cell is the mean score out of 2, then the trials that passed.",
  );
}

export function milestones(entries: Entry[]): string {
  const known = entries.filter(({ row }) => row.milestones.length > 0);
  const names = groupBy(known.flatMap(({ row }) => row.milestones).sort(byMilestoneOrder), ({ name }) => name);
  const columnOf = ([{ name }]: (typeof names)[number]): [string, (entry: Entry) => string] => [
    plain(name),
    ({ row }) => {
      const own = row.milestones.find((milestone) => milestone.name === name);
      return own ? `${own.met}/${own.attempts}` : "";
    },
  ];
  return section(
    "### Milestones",
    sparseTable([["Model", ({ name }) => name], ...names.map(columnOf)], known),
    known.length > 0 &&
      "How far each model gets: the attempts that met a condition, of those that had it. It changes no score.",
  );
}

export function conditions(entries: Entry[]): string {
  const played = entries.filter(({ row }) => row.model.api !== "baseline");
  const columns: [string, (entry: Entry) => string][] = [
    ["Model", ({ name }) => name],
    ["Tier", ({ row }) => plain(row.model.tier)],
    ["Parameters", ({ row }) => plain(row.model.parameterSize ?? "")],
    ["Quantization", ({ row }) => plain(quantizationOf(row.model) ?? "")],
    ["Loaded", ({ row }) => words.gigabytes(row.loadedBytes)],
    [
      "In VRAM",
      ({ row }) => [words.gigabytes(row.model.vramBytes), words.offloadText(row.model)].filter(Boolean).join(", "),
    ],
    ["Sampling", ({ row }) => plain(words.samplingText(row.model))],
    ["Tokens a trial", ({ row }) => (row.tokens === null ? "" : figure(row.tokens, 0))],
  ];
  return sparseTable(columns, played);
}

export function incomplete({ trials, cohort }: LocalBoard): string {
  const all = trials.filter(({ complete }) => !complete);
  const gaps = ({ results, unreached = [] }: Trial): string => {
    const settled = [...results.map(({ scenario }) => scenario), ...unreached];
    const missing = cohort.scenarios.filter((id) => !settled.includes(id));
    const errors = results
      .filter(({ verdict }) => verdict === "ERROR")
      .map(({ scenario, reason }) => `${scenario}: ERROR (${reason})`);
    const told = [...errors, ...(missing.length > 0 ? [`not run: ${missing.join(", ")}`] : [])];
    return plain(told.join("; ") || "none, but its sizes were chosen");
  };
  const verdicts = ({ results }: Trial): string =>
    results
      .flatMap(({ scenario, verdict, score }) => (score === null ? [] : [`${plain(scenario)} ${verdict}`]))
      .join(", ");
  return section(
    "### Incomplete trials, not ranked",
    all.length > MAX_LISTED && `The latest ${MAX_LISTED} of ${all.length}.`,
    sparseTable<Trial>(
      [
        ["Model", nameOf],
        ["Seed", ({ seed }) => String(seed ?? "")],
        ["Score", ({ total, max }) => `${total}/${max}`],
        ["Scored", verdicts],
        ["Not scored", gaps],
      ],
      all.slice(-MAX_LISTED),
    ),
  );
}

/** The rows of the models that played one suite on several tool surfaces, on the same kind of server. */
function surfacesGrid(boards: [LocalBoard, ...LocalBoard[]]): string {
  const placed = boards.flatMap(({ cohort, rows }) => rows.map((row) => ({ cohort, row })));
  // Nothing is known of an agent's model but its row's name, as in "codex/MODEL".
  const modelOf = (row: Row): Row => {
    const isItsModel = ({ model }: Row): boolean =>
      model.api !== "agent" && `/${normalName(row.model.name)}`.endsWith(`/${normalName(model.name)}`);
    return (row.model.api === "agent" && placed.find((other) => isItsModel(other.row))?.row) || row;
  };
  const surfaceOf = ({ agent, surface, toolTextHash }: Cohort): string =>
    `${agent ? "agent program, " : ""}${surface} (${toolTextHash?.slice(0, 8)})`;
  const byModel = groupBy(placed, ({ cohort, row }) => cohort.kind + modelOf(row).key);
  const onSeveral = byModel.filter((group) => new Set(group.map(({ cohort }) => surfaceOf(cohort))).size > 1);
  const rows = onSeveral.flat().map(({ cohort, row }) => ({
    row,
    labels: [nameOf(row), plain(surfaceOf(cohort)), words.scoreText(row)],
  }));
  return rows.length > 0
    ? scenarioGrid({ cohort: boards[0].cohort, headings: ["Model", "Surface", "Score"], rows })
    : "";
}

export function sideBySide(boards: LocalBoard[]): string {
  const played = boards.filter(({ cohort }) => cohort.kind !== "imported");
  const bySuite = groupBy(played, ({ cohort }) => words.suiteText(cohort));
  const grids = bySuite.flatMap((group) => {
    const grid = surfacesGrid(group);
    const [{ cohort }] = group;
    return grid ? [`${(cohort.folder ? plain : String)(words.suiteText(cohort))}:`, grid] : [];
  });
  const note = "The same model on different tool surfaces. This compares the surfaces, and is no ranking of models.";
  return section("## Tool surfaces side by side", grids.length > 0 && note, ...grids);
}
