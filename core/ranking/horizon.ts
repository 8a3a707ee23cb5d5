import type { ScenarioId } from "../record/schema.ts";
import { settled, sum } from "./stats.ts";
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

interface Scores {
  score: number;
  interval: [number, number] | null;
  cells: { scenario: ScenarioId; score: number | null }[];
}

/** Passing the sizes 1, 2 and 4, for 6 points, gives 4. */
function sizeFor(points: number): number {
  return 2 ** (settled(points) / 2 - 1);
}

export function horizonOf({ score, interval, cells }: Scores, tally: Tally, cohort: Cohort): Horizon {
  const tracks = listTracks(cohort);
  const ofTrack = ({ name, steps }: Track): TrackHorizon => {
    const own = cells.filter((cell) => steps.some(({ scenario }) => scenario === cell.scenario));
    const count = (limit: ModelLimit): number =>
      sum(own.map(({ scenario }) => tally.scenarios.get(scenario)?.[limit] ?? 0));
    const size = sizeFor(sum(own.map((cell) => cell.score ?? 0)));
    return { name, size, endedByWindow: count("endedByWindow"), endedByOutput: count("endedByOutput") };
  };
  const overall = (total: number): number => sizeFor(total / tracks.length);
  return {
    size: overall(score),
    interval: interval && [overall(interval[0]), overall(interval[1])],
    largest: overall(cohort.max),
    tracks: tracks.map(ofTrack),
  };
}
