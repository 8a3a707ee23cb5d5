import { incomparability, type LocalBoard, markedScenarios } from "../ranking/board.ts";
import { finerSiblings, pairedDifference } from "../ranking/quantization.ts";
import type { Row } from "../ranking/rows.ts";
import { groupBy } from "../ranking/stats.ts";
import { bestTrial, normalName, type Trial } from "../ranking/trial.ts";
import type { SmokeResult } from "../record/smoke.ts";
import { figure, fileNameOf, plural } from "../record/text.ts";
import { byMilestoneOrder } from "../scenarios/finding.ts";
import { scenarioGrid } from "./grid.ts";
import { bullets, plain, section, sparseTable } from "./markdown.ts";
import * as words from "./words.ts";

/** The longest list of trials or totals that a report spells out. */
const MAX_LISTED = 20;

interface Entry {
  row: Row;
  name: string;
  trials: Trial[];
}

function nameOf({ model }: Pick<Row, "model">): string {
  return `${plain(model.name)}${model.api === "baseline" ? " (scripted)" : ""}`;
}

function entriesOf({ rows, trials }: LocalBoard): Entry[] {
  const byRow = new Map(
    groupBy(
      trials.filter(({ complete }) => complete),
      ({ row }) => row,
    ).map((group) => [group[0].row, group]),
  );
  return rows.map((row) => {
    const hasTwin = rows.some((other) => other !== row && other.model.name === row.model.name);
    const apart = hasTwin ? ` (${plain([...words.modelFacts(row), words.samplingText(row.model)].join(", "))})` : "";
    return { row, name: nameOf(row) + apart, trials: byRow.get(row.key) ?? [] };
  });
}

function totalsText(trials: Trial[]): string {
  const latest = trials.slice(-MAX_LISTED).map(({ total }) => total);
  return `${trials.length > MAX_LISTED ? `${trials.length}, ending ` : ""}${latest.join("-")}`;
}

function ranking(entries: Entry[], smoke: SmokeResult[]): string {
  const panel = ({ model }: Row): string =>
    smoke.find((item) => normalName(item.model) === normalName(model.name))?.verdict ?? "";
  const columns: [string, (entry: Entry) => string][] = [
    ["#", ({ row }) => words.rankText(row)],
    ["Model", ({ name }) => name],
    ["Score", ({ row }) => `**${words.scoreText(row)}**`],
    ["Trial totals", ({ trials }) => totalsText(trials)],
    ["Best", ({ row }) => String(row.best)],
    ["95% interval", ({ row }) => words.rangeText(row.interval)],
    ["pass^3", ({ row }) => words.percent(row.passCubed)],
    ["Nudges", ({ row }) => (row.rounds ? figure(row.nudges) : "")],
    ["Rounds", ({ row }) => (row.rounds ? figure(row.rounds) : "")],
    ["Seconds", ({ row }) => (row.rounds ? figure(row.seconds) : "")],
    ["Panel", ({ row }) => panel(row)],
  ];
  return sparseTable(columns, entries);
}

function grid(board: LocalBoard, entries: Entry[]): string {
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

function milestones(entries: Entry[]): string {
  const known = entries.filter(({ row }) => row.milestones.length > 0);
  const names = groupBy(known.flatMap(({ row }) => row.milestones).sort(byMilestoneOrder), ({ name }) => name);
  const columnOf = ([{ name }]: (typeof names)[number]): [string, (entry: Entry) => string] => [
    plain(name),
    ({ row }) =>
      row.milestones
        .filter((milestone) => milestone.name === name)
        .map(words.milestoneText)
        .join(),
  ];
  return section(
    "### Milestones",
    sparseTable([["Model", ({ name }) => name], ...names.map(columnOf)], known),
    known.length > 0 &&
      "How far each model gets: the attempts that met a condition, of those that had it. It changes no score.",
  );
}

function repeatsOf({ repeats }: LocalBoard): string[] {
  return groupBy(repeats, ({ row }) => row).map((own) => `${nameOf(own[0])}: ${words.repeatsText(own.length)}.`);
}

function ties(entries: Entry[]): string {
  const groups = groupBy(
    entries.filter(({ row }) => row.tied),
    ({ row }) => row.score.toFixed(6),
  );
  return bullets(
    groups.map(
      (group) =>
        `Tied at ${figure(group[0].row.score)}: ${group.map(({ name }) => name).join(", ")}. Fewer nudges, then rounds, then time set the order.`,
    ),
  );
}

function quantizations({ rows, trials }: LocalBoard): string[] {
  const siblings = finerSiblings(rows);
  return rows.flatMap((row) => {
    const finer = siblings.get(row.key);
    if (!finer) return [];
    const paired = pairedDifference(row, finer, trials);
    const [a, b] = [row, finer].map(({ model }) => plain(`${model.name} (${model.quantization})`));
    return [`${a} against ${b}, over ${plural(paired.pairs, "shared seed")}: ${words.differenceText(paired)}.`];
  });
}

function flags({ row, name, trials }: Entry): string[] {
  const hosts = [...new Set(trials.flatMap(({ servedBy }) => servedBy))];
  const asText = trials.flatMap(({ results }) => results).filter(({ cause }) => cause === "call_as_text").length;
  const offload = trials.map(({ model }) => words.offloadText(model)).find(Boolean);
  return [
    row.timeouts > 0 &&
      `${name} ran out of time in ${plural(row.timeouts, "attempt")}${offload ? ` (${offload})` : ""}. A faster machine may score it higher.`,
    asText > 0 &&
      `${name} ended ${plural(asText, "attempt")} with a tool call written as text. Its chat template may be at fault.`,
    hosts.length > 1 && `${name} was served by mixed hosts (${plain(hosts.join(", "))}). Pin one with \`--extra\`.`,
  ].filter((flag) => flag !== false);
}

function conditions(entries: Entry[]): string {
  const played = entries.filter(({ row }) => row.model.api !== "baseline");
  const columns: [string, (entry: Entry) => string][] = [
    ["Model", ({ name }) => name],
    ["Tier", ({ row }) => plain(row.model.tier)],
    ["Parameters", ({ row }) => plain(row.model.parameterSize ?? "")],
    ["Quantization", ({ row }) => plain(row.model.quantization ?? "")],
    ["Loaded", ({ row }) => words.gigabytes(row.loadedBytes)],
    [
      "In VRAM",
      ({ row }) => [words.gigabytes(row.model.vramBytes), words.offloadText(row.model)].filter(Boolean).join(", "),
    ],
    ["Sampling", ({ row }) => plain(words.samplingText(row.model))],
    ["Tokens a trial", ({ row }) => (row.tokens === null ? "" : figure(row.tokens, 0))],
    ["Cost a trial", ({ row }) => words.money(row.cost)],
  ];
  return sparseTable(columns, played);
}

function machines({ trials }: LocalBoard): string[] {
  const labels = {
    gpu: "Device",
    comfyui: "ComfyUI",
    checkpoint: "Checkpoint",
    registry: "Node registry",
    surface: "Tool surface version",
    arena: "Comfy Arena",
  };
  return (Object.keys(labels) as (keyof typeof labels)[]).flatMap((key) => {
    const blank = ["comfyui", "surface", "arena"].includes(key) ? "unversioned" : "";
    const values = [...new Set(trials.map((trial) => trial.conditions[key] ?? blank))].filter(Boolean);
    return values.length > 0 ? [`${labels[key]}: ${plain(values.join("; "))}`] : [];
  });
}

function incomplete({ trials, cohort }: LocalBoard): string {
  const all = trials.filter(({ complete }) => !complete);
  const gaps = ({ results }: Trial): string => {
    const missing = cohort.scenarios.filter((id) => !results.some(({ scenario }) => scenario === id));
    const errors = results
      .filter(({ verdict }) => verdict === "ERROR")
      .map(({ scenario, reason }) => `${scenario}: ERROR (${reason})`);
    return plain([...errors, ...(missing.length > 0 ? [`not run: ${missing.join(", ")}`] : [])].join("; "));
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

function lostPoints({ name, trials }: Entry): string {
  const best = bestTrial(trials);
  const lost = best?.results.filter(({ score }) => score !== null && score < 2) ?? [];
  if (!best?.file || lost.length === 0) return "";
  const lines = lost.map(
    ({ scenario, verdict, reason }) =>
      `[${plain(scenario)}](transcripts/${best.file}/${fileNameOf(scenario)}.json) ${verdict}: ${plain(reason)}`,
  );
  return `**${name}**, in its best trial:\n\n${bullets(lines)}`;
}

function cohortReport(board: LocalBoard, smoke: SmokeResult[], brief: boolean): string[] {
  const entries = entriesOf(board);
  const suspects = [
    ...board.suspects
      .filter(({ marked }) => marked)
      .slice(0, MAX_LISTED)
      .map(
        (suspect) =>
          `**${plain(suspect.scenario)}**: ${plain(`${suspect.models.join(", ")} reached for ${suspect.tool}`)}, ${words.suspectText(suspect)}. The tool's description is the likelier fault.`,
      ),
    ...board.tooHard.map((hard) => `**${plain(hard.scenario)}**: ${plain(words.tooHardText(hard))}.`),
  ];
  return [
    `## ${plain(words.cohortLabel(board.cohort))}`,
    plain(words.cohortDetail(board.cohort)),
    ranking(entries, smoke),
    [ties(entries), bullets([...entries.flatMap(flags), ...repeatsOf(board)])].filter(Boolean).join("\n"),
    grid(board, entries),
    milestones(entries),
    section("### Suspect scenarios", bullets(suspects)),
    section("### Quantizations", bullets(quantizations(board))),
    incomplete(board),
    ...(brief
      ? []
      : [
          section("### Conditions", conditions(entries), bullets(machines(board))),
          section("### Lost points", ...entries.map(lostPoints)),
        ]),
  ];
}

/** The rows of the models that played one suite on several tool surfaces, on the same kind of server. */
function surfacesGrid(boards: [LocalBoard, ...LocalBoard[]]): string {
  const placed = boards.flatMap(({ cohort, rows }) => rows.map((row) => ({ cohort, row })));
  const byModel = groupBy(placed, ({ cohort, row }) => cohort.kind + row.key);
  const onSeveral = byModel.filter((group) => new Set(group.map(({ cohort }) => cohort.toolTextHash)).size > 1);
  const rows = onSeveral.flat().map(({ cohort, row }) => ({
    row,
    labels: [nameOf(row), plain(`${cohort.surface} (${cohort.toolTextHash?.slice(0, 8)})`), words.scoreText(row)],
  }));
  return rows.length > 0
    ? scenarioGrid({ cohort: boards[0].cohort, headings: ["Model", "Surface", "Score"], rows })
    : "";
}

function sideBySide(boards: LocalBoard[]): string {
  const played = boards.filter(({ cohort }) => cohort.kind !== "imported");
  const bySuite = groupBy(played, ({ cohort }) => words.suiteText(cohort));
  const grids = bySuite.flatMap((group) => {
    const grid = surfacesGrid(group);
    return grid ? [`${plain(words.suiteText(group[0].cohort))}:`, grid] : [];
  });
  const note = "The same model on different tool surfaces. This compares the surfaces, and is no ranking of models.";
  return section("## Tool surfaces side by side", grids.length > 0 && note, ...grids);
}

export function smokeMarkdown(smoke: SmokeResult[]): string {
  const columns: [string, (item: SmokeResult) => string][] = [
    ["Model", ({ model }) => plain(model)],
    ["Verdict", ({ verdict }) => verdict],
    ["Reason", ({ reason }) => plain(reason)],
  ];
  return section("## Panel smoke test", sparseTable(columns, smoke));
}

/** arena-report.md. A `brief` one leaves out what needs the folder's other files, for a summary or a comment. */
export function renderReport(
  boards: LocalBoard[],
  { smoke, brief = false }: { smoke: SmokeResult[]; brief?: boolean },
): string {
  const doubts = incomparability(boards);
  const blocks = [
    "# Comfy Arena results",
    !brief &&
      '<picture><source media="(prefers-color-scheme: dark)" srcset="leaderboard-dark.svg"><img alt="Leaderboard" src="leaderboard-light.svg"></picture>',
    "Each task is judged on what the ComfyUI server really did. PASS is 2 points, PARTIAL 1 and FAIL 0; a score is the mean total of complete trials.",
    doubts.length > 0 && `> **Warning: not directly comparable.** Here ${doubts.join(", and ")}.`,
    boards.length === 0 && "No trials yet.",
    ...boards.flatMap((board) => cohortReport(board, smoke, brief)),
    sideBySide(boards),
    smokeMarkdown(smoke),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
