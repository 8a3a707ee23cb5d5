import { mean, middleOf, settled, sum } from "./stats.ts";
import type { Tally } from "./tally.ts";
import { listTracks, type ModelLimit, type Track } from "./tracks.ts";
import type { Cohort } from "./trial.ts";

/** The counts are of trials. */
export interface TrackHorizon extends Record<ModelLimit, number> {
  name: string;
  size: number;
}

/** How large a job a row gets right. A size under 1 means "below 1", and `largest` "that or more". */
export interface Horizon {
  size: number;
  interval: [number, number] | null;
  largest: number;
  tracks: TrackHorizon[];
}

/** Passing the sizes 1, 2 and 4, for 6 points, gives 4. */
function sizeFor(points: number): number {
  return 2 ** (settled(points) / 2 - 1);
}

/** The one or two middle totals of a row's owners, each as the owners who have it. Their mean is the row's score. */
function findMedianOwners(owners: Tally[]): Tally[][] {
  const meanTotal = ({ total, trials }: Tally): number => settled(total / trials);
  const middle = middleOf(owners.map(meanTotal));
  return middle.map((total) => owners.filter((owner) => meanTotal(owner) === total));
}

/** The tracks are those of the owners who decide the score, so that the whole is their geometric mean. */
export function horizonOf(score: number, interval: Horizon["interval"], owners: Tally[], cohort: Cohort): Horizon {
  const tracks = listTracks(cohort);
  const deciding = findMedianOwners(owners);
  const ofTrack = ({ name, steps }: Track): TrackHorizon => {
    const count = (tally: Tally, key: "passes" | ModelLimit): number =>
      sum(steps.map(({ scenario }) => tally.scenarios.get(scenario)?.[key] ?? 0));
    const meanPasses = (some: Tally[]): number => mean(some.map((owner) => count(owner, "passes") / owner.trials));
    const ended = (limit: ModelLimit): number => sum(owners.map((owner) => count(owner, limit)));
    const size = sizeFor(2 * mean(deciding.map(meanPasses)));
    return { name, size, endedByWindow: ended("endedByWindow"), endedByOutput: ended("endedByOutput") };
  };
  const overall = (total: number): number => sizeFor(total / tracks.length);
  return {
    size: overall(score),
    interval: interval && [overall(interval[0]), overall(interval[1])],
    largest: overall(cohort.max),
    tracks: tracks.map(ofTrack),
  };
}
