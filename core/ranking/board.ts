import type { ScenarioId } from "../record/schema.ts";
import { type Row, rowsOf } from "./rows.ts";
import { groupBy } from "./stats.ts";
import { findSuspects, type Suspect } from "./suspects.ts";
import { addTallies, type Standing, tallyOf } from "./tally.ts";
import { findTooHard, type TooHard } from "./too-hard.ts";
import { type Cohort, type Trial, withoutRepeats } from "./trial.ts";
import type { Contender } from "./versus.ts";

/** One cohort's ranking. */
export interface Board {
  cohort: Cohort;
  rows: Row[];
  suspects: Suspect[];
  tooHard: TooHard[];
}

export interface LocalBoard extends Board {
  /** Complete or not, oldest first. */
  trials: Trial[];
  /** Complete trials of a seed that their row had already played. They count for nothing, and are not in `trials`. */
  repeats: Trial[];
}

export function markedScenarios({ suspects, tooHard }: Pick<Board, "suspects" | "tooHard">): ScenarioId[] {
  return [...new Set([...suspects.filter(({ marked }) => marked), ...tooHard].map(({ scenario }) => scenario))];
}

export function standingsOf(trials: Trial[], owner = "local"): Standing[] {
  return groupBy(trials, ({ row }) => row).map((group) => {
    const { row, model } = group.at(-1) ?? group[0];
    return { row, owner, trust: null, model, tally: addTallies(group.map(tallyOf)) };
  });
}

export function toContender({ trials }: LocalBoard, row: Row): Contender<Trial> {
  return { row, trials: trials.filter((trial) => trial.complete && trial.row === row.key) };
}

const KINDS = ["real", "sandbox", "imported"];

/** A results folder's boards: real runs first and, among those, the cohort that was played last. */
export function localBoards(all: Trial[]): LocalBoard[] {
  return groupBy(all.toReversed(), ({ cohort }) => cohort.key)
    .map((group) => {
      const [{ cohort }] = group;
      const played = group.toReversed();
      const counted = new Set(withoutRepeats(played));
      const trials = played.filter((trial) => counted.has(trial) || !trial.complete);
      const repeats = played.filter((trial) => !counted.has(trial) && trial.complete);
      // An incomplete trial is not ranked, but its attempts still show what misleads a model.
      const rows = rowsOf(standingsOf(trials.filter(({ complete }) => complete)), cohort);
      const suspects = findSuspects(standingsOf([...counted]), cohort);
      return { cohort, rows, suspects, tooHard: findTooHard(rows, cohort), trials, repeats };
    })
    .sort((a, b) => KINDS.indexOf(a.cohort.kind) - KINDS.indexOf(b.cohort.kind));
}

function isUnversioned({ conditions }: Trial): boolean {
  return [conditions.arena, conditions.surface, conditions.comfyui].includes(null);
}

/** Why a report's numbers do not all compare; empty if they do. */
export function incomparability(boards: LocalBoard[]): string[] {
  const unversioned = boards.flatMap(({ trials }) => trials).filter(isUnversioned).length;
  return [
    ...(boards.length > 1 ? [`the trials fall into ${boards.length} cohorts, each ranked alone`] : []),
    ...(unversioned > 0 ? [`${unversioned} ${unversioned === 1 ? "trial is" : "trials are"} unversioned`] : []),
  ];
}
