import { mean, sum } from "../../ranking/stats.ts";
import type { Effort } from "../known.ts";
import type { Ahead } from "./ahead.ts";
import { type Guess, guesserFor, type Range, type Sample } from "./guess.ts";
import { spanOf } from "./span.ts";

/** Enough for a steady mean over any suite, and few enough to follow a provider that slows down. */
const KEPT_SAMPLES = 300;

export interface PacedTrial {
  id: string;
  model: string;
  isAlone: boolean;
  /** Those that are left, in the order of play. */
  attempts: Ahead[];
}

/** In seconds. */
export interface TimeLeft extends Range {
  /** Some of it goes by easier scenarios than those that are left. */
  isFloor: boolean;
  /** How many attempts it leaves out, since nothing tells of them yet. */
  untimed: number;
  /** Renders are to come, and none has been timed yet. */
  lacksRenders: boolean;
}

/** An attempt's time that was not the model's own. */
interface Overhead {
  seconds: number;
  jobs: number;
}

/** What tools and retries add to an attempt, and what each of its jobs adds beyond that. */
function ratesOf(overheads: Overhead[]): { perAttempt: number; perJob: number | undefined } {
  const idle = overheads.filter(({ jobs }) => jobs === 0);
  const busy = overheads.filter(({ jobs }) => jobs > 0);
  const perAttempt = idle.length > 0 ? mean(idle.map(({ seconds }) => seconds)) : 0;
  if (busy.length === 0) return { perAttempt, perJob: undefined };
  const rendering = sum(busy.map(({ seconds }) => Math.max(0, seconds - perAttempt)));
  return { perAttempt, perJob: rendering / sum(busy.map(({ jobs }) => jobs)) };
}

/** Follows a run, and tells how long the rest of it will take. */
export class Pace {
  readonly #trials: Map<string, PacedTrial>;
  readonly #concurrency: number;
  readonly #now: () => number;
  readonly #startedAt = new Map<string, number>();
  readonly #samples = new Map<string, Sample[]>();
  /** By model and scenario. A model's are forgotten with each of its samples. */
  readonly #guesses = new Map<string, Map<string, Guess | undefined>>();
  #overheads: Overhead[] = [];

  constructor(trials: PacedTrial[], options: { concurrency: number; now?(): number }) {
    this.#trials = new Map(trials.map((trial) => [trial.id, { ...trial, attempts: [...trial.attempts] }]));
    this.#concurrency = options.concurrency;
    this.#now = options.now ?? (() => performance.now());
  }

  /** The trial's next attempt has begun. */
  started(id: string): void {
    this.#startedAt.set(id, this.#now());
  }

  /** With no `effort`, the attempt was dropped or ended in ERROR, and its time tells nothing. */
  ended(id: string, effort: Effort | undefined): void {
    const elapsed = this.#elapsed(id);
    this.#startedAt.delete(id);
    const trial = this.#trials.get(id);
    const ahead = trial?.attempts.shift();
    if (!trial || !ahead?.isOffered || !effort) return;

    const { seconds, jobs } = effort;
    const samples = this.#samples.get(trial.model) ?? [];
    this.#samples.set(trial.model, [...samples, { ahead, seconds, jobs }].slice(-KEPT_SAMPLES));
    this.#guesses.delete(trial.model);
    const hasLoadedModel = trial.isAlone && samples.length === 0;
    if (hasLoadedModel) return;
    this.#overheads = [...this.#overheads, { seconds: Math.max(0, elapsed - seconds), jobs }].slice(-KEPT_SAMPLES);
  }

  /** No more of the trial will be played. */
  drop(id: string): void {
    this.#trials.delete(id);
  }

  #elapsed(id: string): number {
    const now = this.#now();
    return (now - (this.#startedAt.get(id) ?? now)) / 1000;
  }

  #guess(model: string, ahead: Ahead): Guess | undefined {
    const guesses = this.#guesses.get(model) ?? new Map<string, Guess | undefined>();
    this.#guesses.set(model, guesses);
    if (!guesses.has(ahead.scenario)) guesses.set(ahead.scenario, guesserFor(this.#samples.get(model) ?? [])(ahead));
    return guesses.get(ahead.scenario);
  }

  /** Undefined while nothing tells of any attempt that is left. */
  timeLeft(): TimeLeft | undefined {
    const trials = [...this.#trials.values()].map(({ id, model, isAlone, attempts }) => {
      const offered = attempts.filter(({ isOffered }) => isOffered);
      return { isAlone, elapsed: this.#elapsed(id), guesses: offered.map((ahead) => this.#guess(model, ahead)) };
    });
    const all = trials.flatMap(({ guesses }) => guesses);
    const timed = all.filter((guess) => guess !== undefined);
    if (timed.length === 0) return undefined;

    const { perAttempt, perJob } = ratesOf(this.#overheads);
    const span = (end: keyof Range): number => {
      const wholeTime = (guess: Guess | undefined): number =>
        guess ? guess[end] + perAttempt + guess.jobs * (perJob ?? 0) : 0;
      const rests = trials.map(({ isAlone, elapsed, guesses }) => {
        const [underWay = 0, ...later] = guesses.map(wholeTime);
        return { isAlone, seconds: Math.max(0, underWay - elapsed) + sum(later) };
      });
      return spanOf(rests, this.#concurrency);
    };
    return {
      low: span("low"),
      high: span("high"),
      isFloor: timed.some(({ isFloor }) => isFloor),
      untimed: all.length - timed.length,
      lacksRenders: perJob === undefined && timed.some(({ jobs }) => jobs > 0),
    };
  }
}
