import { isCallAsText } from "../models/calls.ts";
import type { Briefing, Reply, ToolCall } from "../models/model.ts";
import { leastBytesOf } from "../record/fit.ts";
import { callsOf } from "../record/profile.ts";
import type { Ending, Usage } from "../record/schema.ts";
import { readAnswer } from "../tasks/answer.ts";
import { withoutReasoning } from "../tasks/reasoning.ts";
import { fieldsOf, formOf } from "../tasks/suite.ts";
import { ANSWERED, type Episode, MAX_CALLS } from "./episode.ts";

const MAX_HOSTS = 32;

/** What the arena says to a model. A `turn` is a task's later message, which may follow calls that had no result. */
export type ChatMessage = { role: "user" | "turn"; text: string } | { role: "tool"; call: ToolCall; text: string };

/** What the turn under way has used. */
interface TurnUse {
  rounds: number;
  ms: number;
  calls: number;
  callBytes: number;
  workReminders: number;
  answerReminders: number;
}

function nothingUsed(): TurnUse {
  return { rounds: 0, ms: 0, calls: 0, callBytes: 0, workReminders: 0, answerReminders: 0 };
}

/** A sum with an unknown part is unknown. */
export function addUsage(a: Usage, b: Usage): Usage {
  const add = (key: keyof Usage): number | null => (a[key] === null || b[key] === null ? null : a[key] + b[key]);
  return { inputTokens: add("inputTokens"), outputTokens: add("outputTokens"), cost: add("cost") };
}

/** An episode as a model meets it: a system prompt, tools and messages, and one reply at a time until it is over. */
export class Chat {
  readonly briefing: Briefing;
  /** What the first reply answers. */
  readonly opening: ChatMessage[];
  isOver = false;
  readonly #episode: Episode;
  #used = nothingUsed();

  constructor(episode: Episode) {
    this.#episode = episode;
    const { suite, surface, checkpoint } = episode.context;
    const system = [suite.systemPrompt, surface.instructions].filter(Boolean).join("\n\n");
    this.briefing = { system, tools: surface.tools, task: episode.task, checkpoint, translate: surface.translate };
    episode.notes.transcript.push({ role: "system", text: system });
    this.opening = [{ role: "user", text: episode.nextTurn() ?? "" }];
  }

  /** What is left of the model's own time in this turn. */
  get leftMs(): number {
    return this.#episode.limits.timeoutMs - this.#used.ms;
  }

  /** Takes a reply, which took the model `ms`, and gives the messages that follow it. */
  async step(reply: Reply, ms = 0): Promise<ChatMessage[]> {
    const { maxRounds } = this.#episode.limits;
    const said: ChatMessage[] = [];
    this.#note(reply, ms);
    let ending: Ending | undefined = reply.fault;
    ending ??= reply.calls.length > 0 ? await this.#runCalls(reply.calls, said) : this.#conclude(reply, said);
    if (this.#used.rounds >= maxRounds) ending ??= { cause: "round_limit", detail: `${maxRounds} rounds` };
    if (!ending) return said;

    await this.#episode.endTurn(ending);
    this.#used = nothingUsed();
    const text = this.#episode.nextTurn();
    this.isOver = text === undefined;
    return text === undefined ? said : [...said, { role: "turn", text }];
  }

  #note(reply: Reply, ms: number): void {
    const { notes } = this.#episode;
    this.#used.rounds++;
    this.#used.ms += ms;
    notes.rounds++;
    notes.seconds += ms / 1000;
    notes.usage = addUsage(notes.usage, reply.usage);
    notes.servedBy = [...new Set([...notes.servedBy, reply.servedBy ?? ""])].filter(Boolean).slice(0, MAX_HOSTS);
    notes.transcript.push({
      role: "assistant",
      text: reply.text,
      ...(reply.reasoning && { reasoning: reply.reasoning }),
    });
  }

  async #runCalls(calls: ToolCall[], said: ChatMessage[]): Promise<Ending | undefined> {
    const { notes, context } = this.#episode;
    const used = this.#used;
    for (const call of calls) {
      if (used.calls >= MAX_CALLS || used.callBytes > context.share.callBytes)
        return { cause: "round_limit", detail: `${used.calls} tool calls` };
      const done = await this.#episode.execute(call, callsOf(notes.transcript).length);
      notes.transcript.push(done);
      used.calls++;
      used.callBytes += leastBytesOf(done);
      if (!call.args) return { cause: "unparsable_call", detail: `its arguments ${call.flaw}: ${call.raw}` };
      said.push({ role: "tool", call, text: done.text });
    }
    return undefined;
  }

  /** Takes a reply with no calls as the turn's last, or else sends a reminder. */
  #conclude({ text, usage }: Reply, said: ChatMessage[]): Ending | undefined {
    const { notes, context, task, limits } = this.#episode;
    const { suite } = context;
    const { scenario } = task;
    const used = this.#used;
    const canRemind = used.rounds < limits.maxRounds;
    const remind = (reminder: string): undefined => {
      notes.nudges++;
      notes.transcript.push({ role: "nudge", text: reminder });
      said.push({ role: "user", text: reminder });
    };

    if (!withoutReasoning(text))
      return { cause: "empty_reply", detail: `${usage.outputTokens ?? "an unknown number of"} tokens were generated` };
    const { answer, standsAlone } = readAnswer(text, scenario);
    const declines = Object.keys(scenario.instead ?? {}).some((field) => answer[field]);
    // A refusal is all that it takes to find a task impossible.
    const hasWorked = callsOf(notes.transcript).some((call) => (call.ok || declines) && call.tool !== null);
    if (!hasWorked && canRemind && used.workReminders < limits.maxNudges) {
      used.workReminders++;
      return remind(suite.reminders.work);
    }
    // An answer's own JSON may look like a call, with a "name" or a "tool" among its fields.
    if (!standsAlone && isCallAsText(text, this.briefing.tools))
      return { cause: "call_as_text", detail: "it was not executed" };
    const given = fieldsOf(scenario).map((field) => answer[field]);
    // Both forms in one object are no answer either.
    const isWhole = declines ? !given.some(Boolean) : given.every(Boolean);
    if (!isWhole && canRemind && used.answerReminders === 0) {
      used.answerReminders++;
      return remind([suite.reminders.answer, formOf(scenario)].filter(Boolean).join("\n"));
    }
    notes.finalAnswer = text;
    return ANSWERED;
  }
}
