import { type LocalBoard, markedScenarios, toContender } from "../core/ranking/board.ts";
import { failuresOf } from "../core/ranking/failures.ts";
import { finerSiblings, fits, weightsName } from "../core/ranking/quantization.ts";
import { type Row, withRanks } from "../core/ranking/rows.ts";
import { groupBy, sum } from "../core/ranking/stats.ts";
import { describeTool, isBehind, type Suspect } from "../core/ranking/suspects.ts";
import { type Cohort, normalName, type Trial } from "../core/ranking/trial.ts";
import { namesApart } from "../core/report/distinctions.ts";
import { type Comparisons, compareRows } from "../hub/src/pages/comparisons.ts";
import type { BoardView, Front, ModelView, Site, SuspectView } from "../hub/src/pages/site.ts";
import { notFound } from "../hub/src/problem.ts";
import { type Filters, isNamed } from "../hub/src/views/filters.ts";
import { type Folder, type FolderTrial, isUnderWay, type Snapshot } from "./folder.ts";
import { findPictureFile } from "./pictures.ts";
import { listTrials, toTrialLine } from "./trials.ts";

const TRIALS_A_PAGE = 100;
const MAX_WARNINGS = 5;
const MAX_EXAMPLES = 8;

function buildFront(out: string, { trials, boards, warnings }: Snapshot): Front {
  const runs = groupBy([...trials.values()].filter(isUnderWay), ({ trial }) => trial.cohort.key).map((group) => ({
    cohort: group[0].trial.cohort,
    attemptsLeft: sum(group.map(({ trial }) => trial.owed)),
    mayStopEarly: group.some(({ head }) => head?.earlyStop),
  }));
  const more = warnings.length > MAX_WARNINGS ? [`And ${warnings.length - MAX_WARNINGS} more like these.`] : [];
  return {
    cohorts: boards.map(({ cohort }) => cohort),
    warnings: [...warnings.slice(0, MAX_WARNINGS), ...more],
    folder: { path: out, runs },
  };
}

/** With none named: the one that a run is playing or has just played, else the first that has a ranking. */
export function findBoard(
  { boards, followed }: Snapshot,
  filters: Pick<Filters, "cohort" | "suite" | "tools">,
): LocalBoard | undefined {
  const named = boards.filter(({ cohort }) =>
    filters.cohort ? cohort.key === filters.cohort : isNamed(cohort, filters),
  );
  if (named.length === 0 && (filters.cohort || filters.suite || filters.tools)) throw notFound("cohort in this folder");
  return named.find(({ cohort }) => cohort.key === followed) ?? named.find(({ rows }) => rows.length > 0) ?? named[0];
}

/** The rows that the filters leave, ranked among themselves. */
export function filtered({ rows }: LocalBoard, { tier, vram }: Filters): Row[] {
  const isTier = ({ model }: Row): boolean => !tier || model.tier.toLowerCase() === tier.toLowerCase();
  return withRanks(rows.filter((row) => isTier(row) && (!vram || fits(row, vram))));
}

function isSought({ model }: Pick<Row, "model">, q = ""): boolean {
  return q.split(/\s+/).every((word) => normalName(model.name).includes(normalName(word)));
}

/** Searching and sorting change no rank. A folder's board is one page. */
function listRows(ranked: Row[], { q, sort, page }: Filters): Row[] {
  const found = ranked.filter((row) => page === 1 && isSought(row, q));
  if (sort !== "size" && sort !== "cost") return found;
  const amount = (row: Row): number =>
    (row.rank > 0 ? row[sort === "size" ? "loadedBytes" : "cost"] : null) ?? Number.MAX_VALUE;
  return found.sort((a, b) => amount(a) - amount(b));
}

function compareWithFiner(board: LocalBoard, shown: Row[]): Comparisons {
  return compareRows(shown, finerSiblings(board.rows), (row) => toContender(board, row));
}

function buildBoardView(snapshot: Snapshot, board: LocalBoard, filters: Filters): BoardView {
  const rows = listRows(filtered(board, filters), filters);
  const saved = board.trials.flatMap(
    ({ id, complete }) => (complete && snapshot.trials.get(id)?.sealed?.savedAt) || [],
  );
  const incomplete = listTrials(snapshot, board, (trial) => !trial.complete && isSought(trial, filters.q));
  // What is being played comes first, and in the order in which it is played.
  const running = ["playing", "queued", "silent"].flatMap((kind) =>
    incomplete.filter(({ state }) => state === kind).reverse(),
  );
  const unranked = [...new Set([...running, ...incomplete])].slice(0, TRIALS_A_PAGE);
  const { cohort, rows: best } = board;
  return {
    cohort,
    rows,
    best,
    unranked,
    changedAt: saved.sort().at(-1) ?? null,
    hasMore: false,
    marked: markedScenarios(board),
    comparisons: compareWithFiner(board, rows),
  };
}

function findRow({ rows }: LocalBoard, { model = "" }: Filters): Row {
  const row =
    rows.find(({ key }) => key === model) ?? rows.find((item) => normalName(item.model.name) === normalName(model));
  if (!row) throw notFound("ranked model in this cohort");
  return row;
}

function buildModelView(snapshot: Snapshot, board: LocalBoard, filters: Filters): ModelView {
  const row = findRow(board, filters);
  const kin = board.rows.filter(({ model }) => weightsName(model) === weightsName(row.model));
  const lines = listTrials(snapshot, board, (trial) => trial.row === row.key);
  // A trial's cursor is its place from the oldest, which a new trial does not move.
  const skipped = Math.max(0, lines.length - (filters.before ?? lines.length));
  const left = lines.length - skipped - TRIALS_A_PAGE;
  return {
    cohort: board.cohort,
    row,
    kin,
    owners: [],
    comparisons: compareWithFiner(board, kin),
    failures: failuresOf(board.trials.filter((trial) => trial.complete && trial.row === row.key)),
    trials: lines.slice(skipped, skipped + TRIALS_A_PAGE),
    older: left > 0 ? left : undefined,
  };
}

function buildSuspectView(suspect: Suspect, { cohort, trials }: LocalBoard): SuspectView {
  const calledTool = ({ model, results }: Trial): boolean =>
    model.api !== "baseline" && results.some((result) => isBehind(suspect, result));
  const newestOfEach = groupBy(trials.filter(calledTool).reverse(), ({ row }) => row).map(([trial]) => trial);
  const nameOf = namesApart(trials.map(({ row, model }) => ({ key: row, model })));
  return {
    ...suspect,
    description: describeTool(suspect.tool, trials[0]?.descriptions ?? {}, cohort),
    transcripts: newestOfEach
      .slice(0, MAX_EXAMPLES)
      .map(({ id, row, model }) => ({ id, model: nameOf({ key: row, model }) })),
  };
}

/** A results folder, as the pages see it. One page is made from one snapshot. */
export function folderSite(out: string, folder: Folder, snapshot: Snapshot): Site {
  const getBoard = ({ key }: Cohort): LocalBoard => findBoard(snapshot, { cohort: key }) as LocalBoard;
  const findTrial = (id: string): FolderTrial => {
    const found = snapshot.trials.get(id);
    if (!found) throw notFound("trial in this folder");
    return found;
  };
  return {
    front: () => buildFront(out, snapshot),
    cohort: async (filters) => findBoard(snapshot, filters)?.cohort,
    board: async (cohort, filters) => buildBoardView(snapshot, getBoard(cohort), filters),
    row: async (cohort, filters) => findRow(getBoard(cohort), filters),
    async model(filters) {
      const board = findBoard(snapshot, filters);
      if (!board) throw notFound("model in this folder");
      return buildModelView(snapshot, board, filters);
    },
    async trial(id) {
      const found = findTrial(id);
      const { trial } = found;
      const board = getBoard(trial.cohort);
      const isRanked = board.rows.some(({ key }) => key === trial.row);
      const peers = board.trials.filter(({ row, seed }) => row !== trial.row && seed !== null && seed === trial.seed);
      return { ...toTrialLine(found, snapshot, board), cohort: trial.cohort, trial, isRanked, peers };
    },
    async attempt({ id }, scenario) {
      const found = findTrial(id);
      if (found.trial.cohort.kind === "imported") return undefined;
      const attempt = await folder.readAttempt(found, scenario);
      if (!attempt) throw notFound("attempt in this trial");
      return { attempt, findFile: (picture) => findPictureFile(out, picture) };
    },
    counted: async (cohort, { key }) =>
      listTrials(snapshot, getBoard(cohort), ({ row }) => row === key).filter(({ state }) => state === "counted"),
    async suspects(cohort) {
      if (!cohort) return { suspects: [], tooHard: [] };
      const board = getBoard(cohort);
      return { suspects: board.suspects.map((suspect) => buildSuspectView(suspect, board)), tooHard: board.tooHard };
    },
  };
}
