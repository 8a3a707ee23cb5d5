import type { LocalBoard } from "../core/ranking/board.ts";
import { groupBy } from "../core/ranking/stats.ts";
import type { Trial } from "../core/ranking/trial.ts";
import type { ScenarioId } from "../core/record/schema.ts";
import { findSuite } from "../core/tasks/suites/catalog.ts";
import { findGaps, listScores } from "../hub/src/pages/scores.ts";
import type { Peer, TrialLine, TrialState } from "../hub/src/pages/site.ts";
import { type FolderTrial, isUnderWay, type Snapshot } from "./folder.ts";

export function getTrialState(found: FolderTrial, snapshot: Snapshot, board: LocalBoard): TrialState {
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

/** Newest first. */
export function listTrials(snapshot: Snapshot, board: LocalBoard, isWanted: (trial: Trial) => boolean): TrialLine[] {
  const own = [...snapshot.trials.values()].filter(
    ({ trial }) => trial.cohort.key === board.cohort.key && isWanted(trial),
  );
  return own.reverse().map((found) => {
    const { id, row, model, seed, total, max, conditions, usage } = found.trial;
    return {
      id,
      row,
      model,
      seed,
      total,
      max,
      state: getTrialState(found, snapshot, board),
      when: found.head?.startedAt ?? null,
      device: conditions.gpu,
      cost: usage.cost,
      scores: listScores(found.trial),
      gaps: findGaps(found.trial, found.head?.scenarios),
    };
  });
}

/** Each other row's attempt at a trial's task: the one that counts, else its newest with a score, else its newest. */
export function listPeers({ trials }: LocalBoard, own: Trial, scenario: ScenarioId): Peer[] {
  const others = trials.filter(({ row, seed }) => row !== own.row && seed !== null && seed === own.seed);
  const attempts = others.flatMap((trial): Peer[] => {
    const result = trial.results.find((item) => item.scenario === scenario);
    return result || trial.unreached?.includes(scenario) ? [{ trial, result }] : [];
  });
  return groupBy(attempts, ({ trial }) => trial.row).map(
    (group) =>
      group.find(({ trial }) => trial.complete) ??
      group.findLast(({ result }) => result?.score !== null) ??
      group.at(-1) ??
      group[0],
  );
}
