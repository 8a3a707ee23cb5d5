import { incomparability, type LocalBoard } from "../ranking/board.ts";
import type { SmokeResult } from "../record/smoke.ts";
import { bullets, plain, section, sparseTable } from "./markdown.ts";
import { entriesOf } from "./sections/entries.ts";
import { tracks } from "./sections/horizon.ts";
import {
  agentFlags,
  flags,
  lostPoints,
  machines,
  quantizations,
  refusedRoutes,
  repeatsOf,
  scripts,
  suspectsOf,
  ties,
} from "./sections/notes.ts";
import { conditions, grid, incomplete, milestones, ranking, sideBySide } from "./sections/tables.ts";
import * as words from "./words.ts";

function cohortReport(board: LocalBoard, smoke: SmokeResult[], brief: boolean): string[] {
  const entries = entriesOf(board);
  return [
    `## ${words.cohortLabel(board.cohort, plain)}`,
    plain(words.cohortDetail(board.cohort)),
    ranking(entries, smoke),
    [
      ties(entries),
      bullets([...scripts(entries), ...entries.flatMap(flags), ...agentFlags(board), ...repeatsOf(board)]),
    ]
      .filter(Boolean)
      .join("\n"),
    tracks(board.cohort, entries) || grid(board, entries),
    milestones(entries),
    section("### Suspect scenarios", bullets(suspectsOf(board))),
    section("### Quantizations", bullets(quantizations(board))),
    incomplete(board),
    refusedRoutes(board),
    ...(brief
      ? []
      : [
          section("### Conditions", conditions(entries), bullets(machines(board))),
          section("### Lost points", ...entries.map(lostPoints)),
        ]),
  ];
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
