import { mean, median } from "../../ranking/stats.ts";
import type { Ahead } from "./ahead.ts";

/** Fewer attempts than this are no pace: a model's first is often far slower than its second. */
const ENOUGH = 3;

export interface Range {
  low: number;
  high: number;
}

/** An attempt that has been played in this run. */
export interface Sample {
  ahead: Ahead;
  /** The model's own time. */
  seconds: number;
  jobs: number;
}

/** What an attempt will take: the model's own seconds, and the jobs that it submits. */
export interface Guess extends Range {
  jobs: number;
  /** It goes by other scenarios. Suites start with their easiest, so this one may take several times as long. */
  isFloor: boolean;
}

function between(a: number, b: number): Range {
  return { low: Math.min(a, b), high: Math.max(a, b) };
}

/** This run's times over those of earlier trials. While it has few, either may be the truer. */
function paceOf(samples: Sample[]): Range {
  const ratios = samples.flatMap(({ ahead, seconds }) =>
    ahead.expected.seconds ? [seconds / ahead.expected.seconds] : [],
  );
  if (ratios.length === 0) return between(1, 1);
  const ratio = median(ratios);
  return between(ratio, ratios.length < ENOUGH ? 1 : ratio);
}

/** Guesses from one model's `samples`, and from its earlier trials. Undefined for an attempt of which neither tells. */
export function guesserFor(samples: Sample[]): (ahead: Ahead) => Guess | undefined {
  const pace = paceOf(samples);
  const perTurn = median(samples.map(({ ahead, seconds }) => seconds / ahead.turns));
  return ({ scenario, turns, renders, maxSeconds, expected }) => {
    const withinLimit = (seconds: number): number => Math.min(seconds, maxSeconds);
    const same = samples.filter(({ ahead }) => ahead.scenario === scenario);
    if (same.length > 0) {
      const seconds = mean(same.map((sample) => sample.seconds));
      return { low: seconds, high: seconds, jobs: mean(same.map(({ jobs }) => jobs)), isFloor: false };
    }
    const { seconds, jobs = renders ? turns : 0 } = expected;
    if (seconds !== undefined)
      return { low: withinLimit(seconds * pace.low), high: withinLimit(seconds * pace.high), jobs, isFloor: false };
    if (samples.length < ENOUGH) return undefined;
    const floor = withinLimit(perTurn * turns);
    return { low: floor, high: floor, jobs, isFloor: true };
  };
}
