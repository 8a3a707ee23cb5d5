import { isCallAsText } from "../models/calls.ts";
import { type Briefing, type Conversation, type Model, NO_USAGE, type Reply, type ToolCall } from "../models/model.ts";
import { leastBytesOf, type Share, type Unscored } from "../record/fit.ts";
import { callsOf } from "../record/profile.ts";
import type { Call, Ending, Limits } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { readAnswer } from "../scenarios/answer.ts";
import { withoutReasoning } from "../scenarios/reasoning.ts";
import { allFieldsOf, fieldsOf, formOf, type Suite } from "../scenarios/suite.ts";
import { ask } from "./ask.ts";
import { addUsage, type Budget } from "./budget.ts";

/** One reply may hold many calls, so the round limit alone does not bound a turn's. */
const MAX_CALLS = 200;
const MAX_HOSTS = 32;

/** What the loop writes as it goes, so that an outage loses none of it. */
export type Notes = Pick<
  Unscored,
  "transcript" | "finalAnswer" | "turns" | "rounds" | "nudges" | "seconds" | "usage" | "servedBy"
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
  /** After each turn of a picture task. */
  endTurn(): Promise<void>;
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

/** Asks the model, runs its calls, and goes on until it answers or reaches one of the turn's limits. */
async function playTurn(options: LoopOptions, conversation: Conversation, notes: Notes): Promise<Ending> {
  const { model, briefing, suite, limits, budget, share } = options;
  const { scenario } = briefing.task;
  const { transcript } = notes;
  const before = { rounds: notes.rounds, seconds: notes.seconds, calls: callsOf(transcript).length };
  const hasRoundsLeft = (): boolean => notes.rounds - before.rounds < limits.maxRounds;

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
      if (index - before.calls >= MAX_CALLS || callBytes > share.callBytes)
        return { cause: "round_limit", detail: `${index - before.calls} tool calls` };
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
    const { answer, standsAlone } = readAnswer(text, allFieldsOf(scenario));
    const declines = Object.keys(scenario.instead ?? {}).some((field) => answer[field]);
    // A refusal is all that it takes to find a task impossible.
    const hasWorked = callsOf(transcript).some((call) => (call.ok || declines) && call.tool !== null);
    if (!hasWorked && hasRoundsLeft() && reminded.toWork < limits.maxNudges) {
      reminded.toWork++;
      nudge(suite.reminders.work);
      return undefined;
    }
    const isWhole = declines || fieldsOf(scenario).every((field) => answer[field]);
    // An answer's own JSON may look like a call, with a "name" or a "tool" among its fields.
    if (!standsAlone && isCallAsText(text, briefing.tools))
      return { cause: "call_as_text", detail: "it was not executed" };
    if (!isWhole && hasRoundsLeft() && !reminded.toAnswer) {
      reminded.toAnswer = true;
      nudge([suite.reminders.answer, formOf(scenario)].filter(Boolean).join("\n"));
      return undefined;
    }
    notes.finalAnswer = text;
    return { cause: "answered", detail: "" };
  };

  while (hasRoundsLeft()) {
    options.signal.throwIfAborted();
    if (model.info().api !== "baseline") budget.check();
    const { reply, ms } = await ask({
      ...options,
      conversation,
      leftMs: limits.timeoutMs - (notes.seconds - before.seconds) * 1000,
      onRetry: (text) => transcript.push({ role: "retry", text }),
    });
    record(notes, reply, ms);
    budget.charge(reply);
    const ending = reply.fault ?? (reply.calls.length > 0 ? await runCalls(reply.calls) : conclude(reply));
    if (ending) return ending;
  }
  return { cause: "round_limit", detail: `${limits.maxRounds} rounds` };
}

/** The agent loop. Every turn's message is sent whatever came before. Gives the first ending that was no answer. */
export async function runLoop(options: LoopOptions, notes: Notes): Promise<Ending> {
  const { model, briefing } = options;
  const { scenario, prompt, followUps = [] } = briefing.task;
  const conversation = model.converse(briefing);
  notes.transcript.push({ role: "system", text: briefing.system }, { role: "user", text: prompt });
  conversation.addUser(prompt);
  if (!scenario.turns) return playTurn(options, conversation, notes);

  const turns: NonNullable<Notes["turns"]> = [];
  notes.turns = turns;
  for (const message of [undefined, ...followUps]) {
    if (message !== undefined) {
      notes.transcript.push({ role: "user", text: message });
      conversation.addTurn(message);
    }
    notes.finalAnswer = "";
    const ending = await playTurn(options, conversation, notes);
    turns.push({ reply: notes.finalAnswer, ending });
    await options.endTurn();
  }
  return turns.find(({ ending }) => ending.cause !== "answered")?.ending ?? { cause: "answered", detail: "" };
}
