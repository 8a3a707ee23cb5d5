import { isCallAsText } from "../models/calls.ts";
import { type Briefing, type Model, NO_USAGE, type Reply, type ToolCall } from "../models/model.ts";
import type { Unscored } from "../record/fit.ts";
import { callsOf } from "../record/profile.ts";
import type { Call, Ending, Limits } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { NUDGE } from "../scenarios/suite.ts";
import { ask } from "./ask.ts";
import { addUsage, type Budget } from "./budget.ts";

/** One reply may hold many calls, so the round limit alone does not bound them. */
const MAX_CALLS = 200;
const MAX_HOSTS = 32;

/** What the loop writes as it goes, so that an outage loses none of it. */
export type Notes = Pick<
  Unscored,
  "transcript" | "finalAnswer" | "rounds" | "nudges" | "seconds" | "usage" | "servedBy"
>;

export function blankNotes(): Notes {
  return { transcript: [], finalAnswer: "", rounds: 0, nudges: 0, seconds: 0, usage: NO_USAGE, servedBy: [] };
}

export interface LoopOptions {
  model: Model;
  briefing: Briefing;
  limits: Limits;
  budget: Budget;
  waitTimeoutMs: number;
  retryUnitMs: number;
  signal: AbortSignal;
  /** Carries out the model's tool call number `index`. */
  execute(call: ToolCall, index: number): Promise<Call>;
}

function record(notes: Notes, reply: Reply, ms: number): void {
  notes.rounds++;
  notes.seconds += ms / 1000;
  notes.usage = addUsage(notes.usage, reply.usage);
  notes.servedBy = [...new Set([...notes.servedBy, cut(reply.servedBy ?? "", 100)])]
    .filter(Boolean)
    .slice(0, MAX_HOSTS);
  notes.transcript.push({
    role: "assistant",
    text: reply.text,
    ...(reply.reasoning && { reasoning: reply.reasoning }),
  });
}

/** The agent loop: asks the model, runs its calls, and goes on until it answers or reaches a limit. */
export async function runLoop(options: LoopOptions, notes: Notes): Promise<Ending> {
  const { model, briefing, limits, budget } = options;
  const { transcript } = notes;
  const conversation = model.converse(briefing);
  transcript.push({ role: "system", text: briefing.system }, { role: "user", text: briefing.task.prompt });
  conversation.addUser(briefing.task.prompt);

  while (notes.rounds < limits.maxRounds) {
    options.signal.throwIfAborted();
    if (model.info().api !== "baseline") budget.check();
    const { reply, ms } = await ask({
      ...options,
      conversation,
      leftMs: limits.timeoutMs - notes.seconds * 1000,
      onRetry: (text) => transcript.push({ role: "retry", text }),
    });
    record(notes, reply, ms);
    budget.charge(reply);
    if (reply.fault) return reply.fault;

    for (const call of reply.calls) {
      const index = callsOf(transcript).length;
      if (index >= MAX_CALLS) return { cause: "round_limit", detail: `${MAX_CALLS} tool calls` };
      const done = await options.execute(call, index);
      transcript.push(done);
      if (!call.args)
        return { cause: "unparsable_call", detail: `its arguments are no JSON object: ${cut(call.raw, 200)}` };
      conversation.addResult(call, done.text);
    }
    if (reply.calls.length > 0) continue;

    if (!reply.text.replace(/^[\s\S]*<\/think>/i, "").trim()) {
      return {
        cause: "empty_reply",
        detail: `${reply.usage.outputTokens ?? "an unknown number of"} tokens were generated`,
      };
    }
    const hasWorked = callsOf(transcript).some((call) => call.ok && call.tool !== null);
    if (!hasWorked && notes.nudges < limits.maxNudges && notes.rounds < limits.maxRounds) {
      notes.nudges++;
      transcript.push({ role: "nudge", text: NUDGE });
      conversation.addUser(NUDGE);
      continue;
    }
    if (isCallAsText(reply.text, briefing.tools)) return { cause: "call_as_text", detail: "it was not executed" };
    notes.finalAnswer = reply.text;
    return { cause: "answered", detail: "" };
  }
  return { cause: "round_limit", detail: `${limits.maxRounds} rounds` };
}
