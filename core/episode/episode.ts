import { randomUUID } from "node:crypto";
import { stopAtLogin } from "../comfy/login.ts";
import type { Witness } from "../comfy/witness/witness.ts";
import { NO_USAGE, type ToolCall } from "../models/model.ts";
import { scaleShare, type Unscored } from "../record/fit.ts";
import { type Attempt, type Call, type Ending, type Evidence, emptyEvidence, type Limits } from "../record/schema.ts";
import { Outage, ToolServerFailure } from "../system/errors.ts";
import { scoreAttempt } from "../tasks/score.ts";
import { scaleLimits, type Task, turnWeightOf } from "../tasks/suite.ts";
import { assetsIn } from "../tools/dispatch.ts";
import type { EpisodeContext } from "./context.ts";
import { reviewEvidence } from "./review.ts";
import { storedAttempt } from "./stored.ts";
import { execute } from "./tool-calls.ts";
import { openWorkplace, rootOutage, type Workplace } from "./workplace.ts";

/** One reply may hold many calls, so the round limit alone does not bound a turn's. */
export const MAX_CALLS = 200;
const MAX_ASSETS = 100;

export const ANSWERED: Ending = { cause: "answered", detail: "" };

/** What is written down as an attempt goes, so that an outage loses none of it. */
export type Notes = Pick<
  Unscored,
  "transcript" | "finalAnswer" | "turns" | "rounds" | "nudges" | "seconds" | "usage" | "servedBy"
>;

function blankNotes(): Notes {
  return { transcript: [], finalAnswer: "", rounds: 0, nudges: 0, seconds: 0, usage: NO_USAGE, servedBy: [] };
}

export function outageEnding(outage: Outage): Ending {
  const stderr = outage instanceof ToolServerFailure ? outage.stderr.trim() : "";
  return { cause: "outage", detail: outage.message, ...(stderr && { stderr }) };
}

/** What is scored is what is stored: redacted, and cut to fit. */
function judge(context: EpisodeContext, task: Task, played: Omit<Unscored, "scenario" | "task">): Attempt {
  // An interruption cuts requests short, so the evidence may be incomplete.
  context.signal.throwIfAborted();
  const attempt = storedAttempt(context, task, played);
  return { ...attempt, result: scoreAttempt(task.scenario, attempt, context.surface.info.profile) };
}

/** The attempt at a task that nobody was shown. */
export function unplayedAttempt(context: EpisodeContext, task: Task, ending: Ending): Attempt {
  return judge(context, task, { id: randomUUID(), ...blankNotes(), evidence: emptyEvidence(), ending });
}

/**
 * One attempt at a task, from its set-up to its verdict. Its caller owns the loop: it takes each turn's message from
 * `nextTurn`, has the calls carried out, ends the turn, and asks for the verdict. A `Chat` does the middle of that for
 * a caller that has a model's replies. Any step throws an Outage if something other than the player breaks.
 */
export class Episode {
  readonly context: EpisodeContext;
  readonly task: Task;
  readonly notes = blankNotes();
  readonly #id: string;
  readonly #workplace: Workplace;
  readonly #endings: Ending[] = [];
  readonly #assets = new Map<string, string>();

  private constructor(context: EpisodeContext, task: Task, id: string, workplace: Workplace) {
    this.context = context;
    this.task = task;
    this.#id = id;
    this.#workplace = workplace;
    if (task.scenario.turns) this.notes.turns = [];
  }

  /** `trial` tags the episode's jobs, for whoever cleans up after a kill. End it with `finish` or `abandon`. */
  static async start(shared: EpisodeContext, task: Task, trial: string): Promise<Episode> {
    const context = { ...shared, share: scaleShare(shared.share, turnWeightOf(task.scenario)) };
    const attempt = randomUUID();
    return new Episode(context, task, attempt, await openWorkplace(context, task, { trial, attempt }));
  }

  /** What a turn of this task may use. */
  get limits(): Limits {
    return scaleLimits(this.context.limits, this.task.scenario);
  }

  get witness(): Witness {
    return this.#workplace.witness;
  }

  get folder(): string | undefined {
    return this.#workplace.folder;
  }

  /** How many turns have ended. */
  get turn(): number {
    return this.#endings.length;
  }

  /** Starts a turn, however the last one ended, and gives its message. Undefined when none is left. */
  nextTurn(): string | undefined {
    const { prompt, followUps = [] } = this.task;
    const text = [prompt, ...followUps][this.turn];
    if (text === undefined) return undefined;
    this.notes.transcript.push({ role: "user", text });
    this.notes.finalAnswer = "";
    return text;
  }

  /** Carries out the player's tool call number `index`. */
  async execute(call: ToolCall, index: number): Promise<Call> {
    const done = await execute(
      this.context,
      this.witness,
      this.#workplace.tools,
      call,
      index,
      this.task.spec?.lack?.name,
    );
    for (const { id, job } of assetsIn(done.text)) this.#assets.set(id, job);
    this.checkServices();
    return done;
  }

  /** Throws an Outage if a service that the task needs has broken. */
  checkServices(): void {
    const { comfy, registry } = this.witness.outages;
    // In a scenario that does not need the registry, its being down is one more failed call.
    const outage = comfy ?? (this.task.scenario.needs.includes("packs") && registry);
    if (outage) throw outage;
  }

  async endTurn(ending: Ending): Promise<void> {
    this.#endings.push(ending);
    if (this.notes.turns) {
      this.notes.turns.push({ reply: this.notes.finalAnswer, ending });
      // A job is judged by what it saves, whether or not the player waited for it.
      await this.witness.settle(this.context.signal);
      this.witness.nextTurn();
    }
    this.witness.endRetries();
    this.checkServices();
  }

  /** The verdict: after the last turn, or after the `outage` that a step threw. */
  async finish(outage?: Outage): Promise<Attempt> {
    const { context, task } = this;
    const assets = [...this.#assets].slice(0, MAX_ASSETS).map(([id, job]) => ({ id, job }));
    const seen = { ...(await this.#workplace.close({ keepFiles: true })), assets };
    const ending = this.#endings.find(({ cause }) => cause !== "answered") ?? ANSWERED;
    const played = { id: this.#id, ...this.notes, evidence: seen, ending };
    const score = (evidence: Evidence): number => {
      const attempt = { ...played, scenario: task.scenario.id, task, evidence };
      return scoreAttempt(task.scenario, attempt, context.surface.info.profile).score ?? 0;
    };
    const replies = this.notes.turns?.map(({ reply }) => reply);
    try {
      const broken = outage ? rootOutage(this.witness, outage) : this.witness.outages.comfy;
      if (broken) throw broken;
      return judge(context, task, {
        ...played,
        evidence: await reviewEvidence(context, this.#workplace, seen, score, replies),
      });
    } catch (error) {
      stopAtLogin(error);
      if (error instanceof Outage) return judge(context, task, { ...played, ending: outageEnding(error) });
      throw error;
    } finally {
      await this.witness.emptyFiles();
    }
  }

  /** Cleans up, and gives no verdict. */
  async abandon(): Promise<void> {
    await this.#workplace.close();
  }
}
