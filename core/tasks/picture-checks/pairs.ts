import type { AskedPicture, Attempt, Job, SavedImage } from "../../record/schema.ts";
import { readAnswer } from "../answer.ts";
import { areAlike, findAsked, findNamedJob, isSameComputation, NOTHING_WANTED, savedBy, type Wanted } from "./match.ts";
import { PICTURE_ANSWER } from "./scenario.ts";

// Which of an attempt's pictures to show beside which of the references.

export interface Pair {
  made?: SavedImage;
  asked?: AskedPicture;
  /** Why it is right, if it is. */
  match?: "computation" | "pixels";
  /** As the witness measured it. It measures a picture against its nearest reference alone. */
  distance?: NonNullable<NonNullable<SavedImage["nearest"]>[number]>;
}

export interface TurnPictures {
  /** The job that the turn's answer names, else the last one of the turn that saved anything. */
  job?: Job;
  isNamed: boolean;
  pairs: Pair[];
}

function pairsOf(saved: SavedImage[], turn: number, wanted: Wanted): Pair[] {
  const asked = wanted.asked[turn] ?? [];
  const pairs: Pair[] = asked.map((picture) => ({ asked: picture }));
  const isRight = (image: SavedImage): number => Number(findAsked(image, turn, wanted) !== undefined);
  const unplaced: SavedImage[] = [];
  // A right picture takes its place before a near miss can.
  for (const made of saved.toSorted((a, b) => isRight(b) - isRight(a))) {
    const distance = made.nearest?.[turn] ?? undefined;
    const right = findAsked(made, turn, wanted);
    const meant = right ?? asked[distance?.asked ?? -1];
    const pair = pairs.find((item) => !item.made && item.asked && meant && areAlike(item.asked, meant));
    const match = right && (isSameComputation(made, right) ? "computation" : "pixels");
    if (pair) Object.assign(pair, { made, distance, match });
    else unplaced.push(made);
  }
  for (const made of unplaced) {
    const open = pairs.find((item) => !item.made);
    if (open) open.made = made;
    else pairs.push({ made });
  }
  return pairs;
}

/** None for a task that is not judged by its pictures. */
export function picturesByTurn({ evidence, turns }: Attempt): TurnPictures[] {
  const wanted = evidence.pictures ?? NOTHING_WANTED;
  return wanted.asked.map((_asked, turn) => {
    const id = readAnswer(turns?.[turn]?.reply ?? "", PICTURE_ANSWER).answer.prompt_id;
    const named = findNamedJob(evidence.jobs, id, turn);
    const job = named ?? evidence.jobs.findLast((own) => (own.turn ?? 0) === turn && savedBy(own).length > 0);
    return { job, isNamed: named !== undefined, pairs: pairsOf(job ? savedBy(job) : [], turn, wanted) };
  });
}
