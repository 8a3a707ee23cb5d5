import { randomInt, randomUUID } from "node:crypto";
import { z } from "zod";
import { standardJson } from "../../comfy/python-json.ts";
import type { EpisodeContext } from "../../episode/context.ts";
import { Episode } from "../../episode/episode.ts";
import { messageOf } from "../../record/errors.ts";
import { describeIssues, isObject, parseExactJson } from "../../record/json.ts";
import { MAX_SEED } from "../../record/schema.ts";
import { logLine } from "../../system/log.ts";
import { pick, streamOf } from "../../tasks/random.ts";
import { drawTask, type Scenario, scenarioOf } from "../../tasks/suite.ts";
import type { RecentReferences } from "./recent-references.ts";
import { Rollout, type StepResult } from "./rollout.ts";

/** What all sessions share. */
export interface TrainingContext {
  context: EpisodeContext;
  references: RecentReferences;
  /** Those that a `reset` chooses from, if it names none. */
  scenarios: Scenario[];
  /** Why a scenario cannot be played, by its id. */
  refused: Map<string, string>;
}

// As on OpenEnv's own servers, `reset` ignores fields that it does not know: trainers pass a data set's whole row.
const Reset = z.object({
  scenario: z.string().nullish(),
  seed: z.int().min(0).max(MAX_SEED).nullish(),
  episode_id: z.string().max(255).nullish(),
});
const Incoming = z.discriminatedUnion("type", [
  z.object({ type: z.literal("reset"), data: Reset.nullish() }),
  z.object({ type: z.literal("step"), data: z.custom<Record<string, unknown>>(isObject, "expected an object") }),
  z.object({ type: z.literal("state") }),
  z.object({ type: z.literal("close") }),
]);

export interface Outgoing {
  type: "observation" | "state" | "error";
  data: object;
}

/** OpenEnv's own. */
type ErrorCode = "INVALID_JSON" | "UNKNOWN_TYPE" | "VALIDATION_ERROR" | "EXECUTION_ERROR" | "CAPACITY_REACHED";

export function errorReply(code: ErrorCode, message: string): Outgoing {
  return { type: "error", data: { code, message: logLine(message) } };
}

/** One connection's side of OpenEnv's protocol: one episode at a time. Wait for each answer before the next call. */
export class Session {
  readonly #training: TrainingContext;
  readonly #signal: AbortSignal;
  #state: { episode_id: string | null; step_count: number; scenario?: string; seed?: number; done?: boolean } = {
    episode_id: null,
    step_count: 0,
  };
  #rollout: Rollout | undefined;
  #release: (() => Promise<void>) | undefined;

  /** `signal` cuts short the step that is under way. */
  constructor(training: TrainingContext, signal: AbortSignal) {
    this.#training = training;
    this.#signal = signal;
  }

  /** Undefined if the client asks to close. */
  async answer(text: string): Promise<Outgoing | undefined> {
    let json: unknown;
    try {
      // A model's arguments come through Python, which writes NaN, and seeds of twenty digits.
      json = parseExactJson(standardJson(text));
    } catch (error) {
      return errorReply("INVALID_JSON", `The message is not JSON: ${messageOf(error)}`);
    }
    const { data: message, error } = Incoming.safeParse(json);
    if (error)
      return errorReply(
        error.issues[0]?.path[0] === "type" ? "UNKNOWN_TYPE" : "VALIDATION_ERROR",
        describeIssues(error),
      );
    if (message.type === "close") return undefined;
    if (message.type === "state") return { type: "state", data: this.#state };
    try {
      return await (message.type === "reset" ? this.#reset(message.data ?? {}) : this.#step(message.data));
    } catch (failure) {
      await this.endEpisode();
      return errorReply("EXECUTION_ERROR", `The episode cannot be played: ${messageOf(failure)}`);
    }
  }

  async #reset(wanted: z.infer<typeof Reset>): Promise<Outgoing> {
    const { context, scenarios, refused } = this.#training;
    const seed = wanted.seed ?? randomInt(MAX_SEED);
    const id = wanted.scenario ?? pick(streamOf(seed, "scenario"), scenarios).id;
    const scenario = scenarioOf(context.suite, id);
    if (!scenario) {
      const ids = context.suite.scenarios.map((known) => known.id).join(", ");
      return errorReply("VALIDATION_ERROR", `scenario takes ${ids}; "${id}" is none of them.`);
    }
    if (refused.has(id)) return errorReply("VALIDATION_ERROR", `${id} cannot be played: ${refused.get(id)}.`);

    await this.endEpisode();
    const task = drawTask(context.suite, scenario, seed, context.checkpoint);
    const trial = randomUUID();
    const { references, release } = await this.#training.references.hold(task, trial);
    this.#release = release;
    this.#rollout = new Rollout(await Episode.start({ ...context, references, signal: this.#signal }, task, trial));
    this.#state = { episode_id: wanted.episode_id ?? trial, step_count: 0, scenario: id, seed, done: false };
    const observation = { ...this.#rollout.opening, scenario: id, seed };
    return { type: "observation", data: { observation, reward: null, done: false } satisfies StepResult };
  }

  async #step(action: Record<string, unknown>): Promise<Outgoing> {
    if (!this.#rollout)
      return errorReply("EXECUTION_ERROR", "No episode is under way: it ended, or was idle too long. Send reset.");
    const result = await this.#rollout.step(action);
    this.#state.step_count++;
    if (result.done) {
      this.#rollout = undefined;
      await this.endEpisode();
    }
    return { type: "observation", data: result };
  }

  /** Gives up the episode that is under way, if any. */
  async endEpisode(): Promise<void> {
    const [rollout, release] = [this.#rollout, this.#release];
    this.#rollout = this.#release = undefined;
    if (this.#state.episode_id !== null) this.#state.done = true;
    try {
      await rollout?.episode.abandon();
    } finally {
      await release?.();
    }
  }
}
