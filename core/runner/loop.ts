import { isCallAsText } from "../models/calls.ts";
import { type Briefing, type Model, NO_USAGE, type Reply, type ToolCall } from "../models/model.ts";
import { leastBytesOf, type Share, type Unscored } from "../record/fit.ts";
import { callsOf } from "../record/profile.ts";
import type { Call, Ending, Limits } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { readAnswer } from "../scenarios/answer.ts";
import { withoutReasoning } from "../scenarios/reasoning.ts";
import { fieldsOf, formOf, type Suite } from "../scenarios/suite.ts";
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
  suite: Suite;
  share: Share;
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
  const { model, briefing, suite, limits, budget, share } = options;
  const { scenario, prompt } = briefing.task;
  const { transcript } = notes;
  const conversation = model.converse(briefing);
  transcript.push({ role: "system", text: briefing.system }, { role: "user", text: prompt });
  conversation.addUser(prompt);

  const reminded = { toWork: 0, toAnswer: false };
  const nudge = (text: string): void => {
    notes.nudges++;
    transcript.push({ role: "nudge", text });
    conversation.addUser(text);
  };

  let callBytes = 0;
  const runCalls = async (calls: ToolCall[]): Promise<Ending | undefined> => {
    for (const call of calls) {
      const index = callsOf(transcript).length;
      if (index >= MAX_CALLS || callBytes > share.callBytes)
        return { cause: "round_limit", detail: `${index} tool calls` };
      const done = await options.execute(call, index);
      transcript.push(done);
      callBytes += leastBytesOf(done);
      if (!call.args)
        return { cause: "unparsable_call", detail: `its arguments are no JSON object: ${cut(call.raw, 200)}` };
      conversation.addResult(call, done.text);
    }
    return undefined;
  };

  /** Takes a reply with no calls as the last one, or else sends a reminder. */
  const conclude = ({ text, usage }: Reply): Ending | undefined => {
    if (!withoutReasoning(text))
      return { cause: "empty_reply", detail: `${usage.outputTokens ?? "an unknown number of"} tokens were generated` };
    const hasRoundsLeft = notes.rounds < limits.maxRounds;
    const hasWorked = callsOf(transcript).some((call) => call.ok && call.tool !== null);
    if (!hasWorked && hasRoundsLeft && reminded.toWork < limits.maxNudges) {
      reminded.toWork++;
      nudge(suite.reminders.work);
      return undefined;
    }
    const { missing, standsAlone } = readAnswer(text, fieldsOf(scenario));
    // An answer's own JSON may look like a call, with a "name" or a "tool" among its fields.
    if (!standsAlone && isCallAsText(text, briefing.tools))
      return { cause: "call_as_text", detail: "it was not executed" };
    if (missing.length > 0 && hasRoundsLeft && !reminded.toAnswer) {
      reminded.toAnswer = true;
      nudge([suite.reminders.answer, formOf(scenario)].filter(Boolean).join("\n"));
      return undefined;
    }
    notes.finalAnswer = text;
    return { cause: "answered", detail: "" };
  };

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
    const ending = reply.fault ?? (reply.calls.length > 0 ? await runCalls(reply.calls) : conclude(reply));
    if (ending) return ending;
  }
  return { cause: "round_limit", detail: `${limits.maxRounds} rounds` };
}
