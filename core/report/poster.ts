import { type Board, markedScenarios } from "../ranking/board.ts";
import { type Cell, isScripted, type Row, successAt } from "../ranking/rows.ts";
import { listTracks } from "../ranking/tracks.ts";
import type { ScenarioId } from "../record/schema.ts";
import { figure, plural } from "../record/text.ts";
import { distinctions, keyText } from "./distinctions.ts";
import { horizonRangeText, horizonText, limitsText } from "./horizon-words.ts";
import { type Font, shortenToFit } from "./svg-text.ts";
import * as words from "./words.ts";

export const POSTER_ROWS = 20;

/** Each kind of text at its smallest, and the pixels that it has. */
export const SLOTS = {
  subtitle: { size: 12, room: 550 },
  column: { size: 12, room: 180 },
  name: { size: 13, bold: true, room: 308 },
  facts: { size: 11.5, room: 308 },
  note: { size: 12, room: 926 },
} satisfies Record<string, Font & { room: number }>;
/** Text may be this much too wide, and is then drawn narrower. */
const SQUEEZE = 1.12;

export interface PosterRow {
  rank: string;
  name: string;
  facts: string;
  /** What tells it from a row that would look the same. Like `cost`, it may be empty. */
  distinction: string;
  cost: string;
  isScripted: boolean;
  /** In a suite with tracks. */
  horizon?: { text: string; range: string; tokens: string };
  score: string;
  max: number;
  /** Shares of the maximum. */
  share: number;
  interval: [number, number] | null;
  /** In a suite with tracks, a size that was reached has its `success`. */
  cells: { shade: words.Shade; text: string; success?: ReturnType<typeof successAt> }[];
}

/** All that a leaderboard picture shows. Equal posters give equal pictures. */
export interface Poster {
  subtitle: string;
  notes: string[];
  columns: { name: string; suspect: boolean }[];
  /** They divide the columns among them, in order. */
  tracks: { name: string; sizes: number[] }[];
  rows: PosterRow[];
}

/** The top of a hub's board. It has many owners, so each row says how far it has been reproduced. */
interface Excerpt extends Pick<Board, "cohort" | "rows"> {
  marked: ScenarioId[];
}

function shorten(text: string, slot: keyof typeof SLOTS): string {
  return shortenToFit(text, SLOTS[slot], SLOTS[slot].room * SQUEEZE);
}

function posterCellOf(cell: Cell): PosterRow["cells"][number] {
  const text = cell.score === null ? "" : figure(cell.score);
  return { shade: words.shadeOf(cell), text, ...(cell.share !== undefined && { success: successAt(cell) }) };
}

function posterRowOf(row: Row, { shared, distinction = "" }: { shared: boolean; distinction?: string }): PosterRow {
  const shareOf = (score: number): number => Math.round((score / row.max) * 1000) / 1000;
  const status = shared || row.model.api === "imported" ? [words.statusText(row)] : [];
  return {
    rank: words.rankText(row),
    name: shorten(row.model.name, "name"),
    facts: shorten([...words.modelFacts(row), plural(row.trials, "trial"), ...status].join(" · "), "facts"),
    distinction: shorten(distinction, "facts"),
    cost: row.cost ? `${words.money(row.cost)} a trial` : "",
    isScripted: isScripted(row),
    horizon: row.horizon && {
      text: horizonText(row.horizon),
      range: row.horizon.interval ? `95%: ${horizonRangeText(row.horizon)}` : "",
      tokens: row.tokens ? `${words.tokensText(row.tokens)} tokens` : "",
    },
    score: figure(row.score),
    max: row.max,
    share: shareOf(row.score),
    interval: row.interval && [shareOf(row.interval[0]), shareOf(row.interval[1])],
    cells: row.cells.map(posterCellOf),
  };
}

function posterRowsOf(rows: Row[], shared: boolean): PosterRow[] {
  const differences = distinctions(rows);
  const made = rows.map((row) => ({ row, shown: posterRowOf(row, { shared, distinction: differences.get(row.key) }) }));
  // Shortening may have taken out the very letters that differ.
  const lookOf = ({ row, shown }: (typeof made)[number]): string =>
    JSON.stringify([shown.name, shorten(words.modelFacts(row).join(" · "), "facts"), shown.distinction]);
  const looks = made.map(lookOf);
  return made.map(({ row, shown }, index) => {
    const isUnique = looks.every((look, other) => other === index || look !== looks[index]);
    if (isUnique) return shown;
    return { ...shown, distinction: shorten([shown.distinction, keyText(row)].filter(Boolean).join(", "), "facts") };
  });
}

export function posterOf(board: Board | Excerpt | undefined, { notes = [] }: { notes?: string[] }): Poster {
  const hidden = (board?.rows.length ?? 0) - POSTER_ROWS;
  const limited = board?.rows.slice(0, POSTER_ROWS).filter((row) => limitsText(row)) ?? [];
  const allNotes = [
    ...limited.map((row) => `${shorten(row.model.name, "name")}: ${limitsText(row)}`),
    ...(hidden > 0 ? [`${plural(hidden, "more model")} not shown.`] : []),
    ...notes,
  ];
  const shortNotes = allNotes.map((note) => shorten(note, "note"));
  if (!board)
    return { subtitle: "Can this LLM really drive ComfyUI?", notes: shortNotes, columns: [], tracks: [], rows: [] };
  const shared = "marked" in board;
  const marked = shared ? board.marked : markedScenarios(board);
  return {
    subtitle: shorten(words.cohortLabel(board.cohort), "subtitle"),
    notes: shortNotes,
    columns: board.cohort.scenarios.map((id) => ({ name: shorten(id, "column"), suspect: marked.includes(id) })),
    tracks: listTracks(board.cohort).map(({ name, steps }) => ({ name, sizes: steps.map(({ size }) => size) })),
    rows: posterRowsOf(board.rows.slice(0, POSTER_ROWS), shared),
  };
}
