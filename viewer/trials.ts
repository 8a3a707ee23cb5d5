import type { LocalBoard } from "../core/ranking/board.ts";
import type { Trial } from "../core/ranking/trial.ts";
import { findSuite } from "../core/tasks/suites/catalog.ts";
import { listScores } from "../hub/src/pages/scores.ts";
import type { TrialLine } from "../hub/src/pages/site.ts";
import { type FolderTrial, isUnderWay, type Snapshot } from "./folder.ts";

function getTrialState(found: FolderTrial, snapshot: Snapshot, board: LocalBoard): TrialLine["state"] {
  const { trial, head, open } = found;
  if (open && isUnderWay(found)) return open.activity;
  if (trial.complete) return board.repeats.includes(trial) ? "repeat" : "counted";
  if (!head || findSuite(trial.cohort.suite, trial.cohort.suiteVersion)?.retired) return "incomplete";
  if (!open && trial.owed === 0) return "chosen";
  const isReplay = (other: FolderTrial): boolean =>
    other.trial.complete && other.trial.seed === trial.seed && other.head?.plan === head.plan;
  if ([...snapshot.trials.values()].some(isReplay)) return "replayed";
  return open?.activity ?? (trial.results.some(({ verdict }) => verdict === "ERROR") ? "failed" : "interrupted");
}

export function toTrialLine(found: FolderTrial, snapshot: Snapshot, board: LocalBoard): TrialLine {
  const { trial, head } = found;
  const state = getTrialState(found, snapshot, board);
  const scores = listScores(trial, head?.scenarios);
  return {
    ...trial,
    state,
    scores,
    when: head?.startedAt ?? null,
    device: trial.conditions.gpu,
    cost: trial.usage.cost,
  };
}

/** Newest first. */
export function listTrials(snapshot: Snapshot, board: LocalBoard, isWanted: (trial: Trial) => boolean): TrialLine[] {
  const own = [...snapshot.trials.values()].filter(
    ({ trial }) => trial.cohort.key === board.cohort.key && isWanted(trial),
  );
  return own.reverse().map((found) => toTrialLine(found, snapshot, board));
}
