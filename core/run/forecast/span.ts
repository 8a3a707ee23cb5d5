import { sum } from "../../ranking/stats.ts";

export interface Timed {
  /** Its model is loaded for it, and plays while no other does. */
  isAlone: boolean;
  seconds: number;
}

/** How long trials take from the first one's start to the last one's end, scheduled as `playAll` does it. */
export function spanOf(trials: Timed[], concurrency: number): number {
  const lanes = Array.from({ length: concurrency }, () => 0);
  for (const { seconds } of trials.filter(({ isAlone }) => !isAlone)) {
    const firstFree = Math.min(...lanes);
    lanes[lanes.indexOf(firstFree)] = firstFree + seconds;
  }
  const alone = trials.filter(({ isAlone }) => isAlone);
  return Math.max(...lanes) + sum(alone.map(({ seconds }) => seconds));
}
