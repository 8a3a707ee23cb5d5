import { type LocalBoard, localBoards } from "../../ranking/board.ts";
import type { Row } from "../../ranking/rows.ts";
import type { Cohort, Trial } from "../../ranking/trial.ts";
import { ChoiceError, SetupError } from "../../system/errors.ts";
import { cohortChoices, hasCohort, rowChoices, trialsNamed } from "./naming.ts";

/** One row's trials, as a board counts them: complete, and each seed once. */
export interface Side {
  row: Row;
  trials: Trial[];
}

export interface Opponents {
  cohort: Cohort;
  a: Side;
  b: Side;
}

/** The counted trials of the rows that `word` names. A row has all its trials, under whatever name they were played. */
function findCountedTrials(word: string, all: Trial[], counted: Trial[]): Trial[] {
  const named = trialsNamed(all, word);
  const played = named.filter(({ cohort }) => cohort.kind !== "imported");
  if (played.length === 0)
    throw new SetupError(`${word} has only imported results, which have no seeds to compare on.`);
  const rows = new Set(played.map(({ cohort, row }) => cohort.key + row));
  const own = counted.filter(({ cohort, row }) => rows.has(cohort.key + row));
  if (own.length > 0) return own;
  throw new SetupError(
    `${word} has no complete trial: one with a score for every scenario. \`run --resume\` finishes a trial that was stopped.`,
  );
}

function sharedCohort(a: Trial[], b: Trial[], key: string | undefined): Cohort {
  const keysOfB = new Set(b.map(({ cohort }) => cohort.key));
  const sharedKeys = new Set(a.map(({ cohort }) => cohort.key).filter((own) => keysOfB.has(own)));
  const both = [...new Set([...a, ...b])];
  const shared = both.filter(({ cohort }) => sharedKeys.has(cohort.key));
  const [first] = shared;
  if (!first) {
    const cause = "They played in different cohorts, so their scores do not compare. Play both with the same settings.";
    throw new ChoiceError(`${cause} Their cohorts are:`, cohortChoices(both));
  }
  if (key === undefined) {
    if (sharedKeys.size === 1) return first.cohort;
    throw new ChoiceError(`They share ${sharedKeys.size} cohorts. Choose one with --cohort:`, cohortChoices(shared));
  }
  const chosen = shared.find((trial) => hasCohort(trial, key));
  if (chosen) return chosen.cohort;
  throw new ChoiceError(`They share no cohort "${key}". They share:`, cohortChoices(shared));
}

function chooseSide(word: string, own: Trial[], { key }: Cohort, boards: LocalBoard[]): Side {
  const trials = own.filter(({ cohort }) => cohort.key === key);
  const row = boards.find(({ cohort }) => cohort.key === key)?.rows.find((item) => item.key === trials[0]?.row);
  if (row && trials.every((trial) => trial.row === row.key)) return { row, trials };
  throw new ChoiceError(`${word} has more than one row. Name one by its key:`, rowChoices(trials));
}

/** The two rows of one cohort that two names or row keys mean. Nothing is guessed. */
export function findOpponents(all: Trial[], wordA: string, wordB: string, cohortKey?: string): Opponents {
  const boards = localBoards(all);
  const counted = boards.flatMap(({ trials }) => trials.filter(({ complete }) => complete));
  const ofA = findCountedTrials(wordA, all, counted);
  const ofB = findCountedTrials(wordB, all, counted);
  const cohort = sharedCohort(ofA, ofB, cohortKey);
  const a = chooseSide(wordA, ofA, cohort, boards);
  const b = chooseSide(wordB, ofB, cohort, boards);
  if (a.row === b.row) throw new SetupError(`${wordA} and ${wordB} are the same row. Name two different ones.`);
  return { cohort, a, b };
}
