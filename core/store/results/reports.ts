import { basename, join } from "node:path";
import { incomparability, type LocalBoard, localBoards } from "../../ranking/board.ts";
import { type Trial, trialOf } from "../../ranking/trial.ts";
import type { RunRecord } from "../../record/schema.ts";
import type { SmokeResult } from "../../record/smoke.ts";
import { leaderboardSvg } from "../../report/leaderboard.ts";
import { posterOf } from "../../report/poster.ts";
import { renderReport } from "../../report/report.ts";
import { resultsJson } from "../../report/results-json.ts";
import { SetupError } from "../../system/errors.ts";
import { exclusively, save, saveJson, type Warn } from "./files.ts";
import { readFolderFile } from "./folder.ts";
import { importedTrials, prepareResultsPath, REPORT_FILE } from "./imports.ts";
import { mapRecords } from "./records.ts";
import { readSmoke } from "./smoke.ts";

export interface Results {
  trials: Trial[];
  boards: LocalBoard[];
  smoke: SmokeResult[];
}

export async function readTrials(out: string, warn: Warn): Promise<Trial[]> {
  await readFolderFile(out, warn);
  // One copy for each cohort: a surface's tool text may be far larger than all else that is kept of a trial.
  const descriptions = new Map<string, Trial["descriptions"]>();
  const keep = async (record: RunRecord, path: string): Promise<Trial> => {
    const trial = await trialOf(record);
    const shared = descriptions.get(trial.cohort.key) ?? trial.descriptions;
    descriptions.set(trial.cohort.key, shared);
    return { ...trial, descriptions: shared, file: basename(path, ".json") };
  };
  return [...(await importedTrials(out, warn)), ...(await mapRecords(out, keep, warn))];
}

async function drawPictures(out: string, boards: LocalBoard[], cohort: string | undefined): Promise<void> {
  const board = cohort
    ? boards.find((item) => item.cohort.key === cohort)
    : (boards.find(({ rows }) => rows.length > 0) ?? boards[0]);
  if (cohort && !board)
    throw new SetupError(
      `${out} has no cohort ${cohort}. It has: ${boards.map((item) => item.cohort.key).join(", ") || "none"}.`,
    );
  const all = (key: "gpu" | "comfyui" | "checkpoint"): string =>
    [...new Set(board?.trials.flatMap(({ conditions }) => conditions[key] ?? []))].join(", ");
  const facts = [all("comfyui") && `ComfyUI ${all("comfyui")}`, all("gpu"), all("checkpoint")]
    .filter(Boolean)
    .join(" · ");
  const doubts = incomparability(board ? [board] : []).map((doubt) => `Not directly comparable: ${doubt}.`);
  const others =
    boards.length > 1 ? ["The report has other cohorts, which are not directly comparable with this one."] : [];
  const poster = posterOf(board, { notes: [facts, ...doubts, ...others].filter(Boolean) });
  for (const theme of ["light", "dark"] as const)
    await save(join(out, `leaderboard-${theme}.svg`), await leaderboardSvg(poster, theme));
}

/** Rebuilds all that is derived from a folder's records. The pictures show `cohort`, or the first that has a ranking. */
export function rebuildReports(out: string, warn: Warn, cohort?: string): Promise<Results> {
  return exclusively(out, async () => {
    const resultsPath = await prepareResultsPath(out, warn);
    const trials = await readTrials(out, warn);
    const boards = localBoards(trials);
    const smoke = (await readSmoke(out, warn)) ?? [];
    await drawPictures(out, boards, cohort);
    await saveJson(resultsPath, resultsJson(boards));
    await save(join(out, REPORT_FILE), renderReport(boards, { smoke }));
    return { trials, boards, smoke };
  });
}
