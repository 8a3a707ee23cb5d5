import { type Board, markedScenarios } from "../ranking/board.ts";
import type { ScenarioId } from "../record/schema.ts";
import { figure, oneLine, plural } from "../record/text.ts";
import * as words from "./words.ts";

export const POSTER_ROWS = 20;

/** All that a leaderboard picture shows. Equal posters give equal pictures. */
export interface Poster {
  subtitle: string;
  notes: string[];
  columns: { name: string; suspect: boolean }[];
  rows: {
    rank: string;
    name: string;
    facts: string;
    score: string;
    max: number;
    /** Shares of the maximum. */
    share: number;
    interval: [number, number] | null;
    cells: { shade: words.Shade; text: string }[];
  }[];
}

/** Shortened in the middle: a long name ends in what tells it from its neighbours. */
function shorten(text: string, limit: number): string {
  const letters = [...oneLine(text)];
  return letters.length <= limit
    ? letters.join("")
    : `${letters.slice(0, limit - 15).join("")}…${letters.slice(-14).join("")}`;
}

/** The top of a hub's board. It has many owners, so each row says how far it has been reproduced. */
interface Excerpt extends Pick<Board, "cohort" | "rows"> {
  marked: ScenarioId[];
}

export function posterOf(board: Board | Excerpt | undefined, { notes = [] }: { notes?: string[] }): Poster {
  if (!board) return { subtitle: "Can this LLM really drive ComfyUI?", notes, columns: [], rows: [] };
  const shared = "marked" in board;
  const marked = shared ? board.marked : markedScenarios(board);
  const hidden = board.rows.length - POSTER_ROWS;
  const round = (share: number): number => Math.round(share * 1000) / 1000;
  return {
    subtitle: shorten(words.cohortLabel(board.cohort), 100),
    notes: [...(hidden > 0 ? [`${plural(hidden, "more model")} not shown.`] : []), ...notes].map((note) =>
      shorten(note, 160),
    ),
    columns: board.cohort.scenarios.map((id) => ({ name: shorten(id, 26), suspect: marked.includes(id) })),
    rows: board.rows.slice(0, POSTER_ROWS).map((row) => ({
      rank: words.rankText(row),
      name: shorten(row.model.name, 38),
      facts: shorten(
        [...words.modelFacts(row), plural(row.trials, "trial"), ...(shared ? [words.statusText(row)] : [])].join(" · "),
        58,
      ),
      score: figure(row.score),
      max: row.max,
      share: round(row.score / row.max),
      interval: row.interval && [round(row.interval[0] / row.max), round(row.interval[1] / row.max)],
      cells: row.cells.map((cell) => ({
        shade: words.shadeOf(cell),
        text: cell.score === null ? "" : figure(cell.score),
      })),
    })),
  };
}
