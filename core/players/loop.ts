import type { RunContext } from "../episode/context.ts";
import { MAX_CALLS, type Notes, type Playing, playTurns } from "../episode/turns.ts";
import { isCallAsText } from "../models/calls.ts";
import type { Briefing, Conversation, Model, Reply, ToolCall } from "../models/model.ts";
import { leastBytesOf } from "../record/fit.ts";
import { callsOf } from "../record/profile.ts";
import type { Ending } from "../record/schema.ts";
import { readAnswer } from "../tasks/answer.ts";
import { withoutReasoning } from "../tasks/reasoning.ts";
import { allFieldsOf, fieldsOf, formOf, type Task } from "../tasks/suite.ts";
import { ask } from "./ask.ts";
import { addUsage } from "./budget.ts";
import { requireToolsTaken } from "./refused-tools.ts";

const MAX_HOSTS = 32;

interface LoopOptions extends Playing {
  model: Model;
  briefing: Briefing;
  conversation: Conversation;
}

function record(notes: Notes, reply: Reply, ms: number): void {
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

/** Asks the model, runs its calls, and goes on until it answers or reaches one of the turn's limits. */
async function playTurn(options: LoopOptions): Promise<Ending> {
  const { model, briefing, conversation, notes, suite, limits, budget, share } = options;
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
      if (!call.args) return { cause: "unparsable_call", detail: `its arguments ${call.flaw}: ${call.raw}` };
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
      waitTimeoutMs: options.services.waitTimeoutMs,
      leftMs: limits.timeoutMs - (notes.seconds - before.seconds) * 1000,
      onRetry: (text) => transcript.push({ role: "retry", text }),
      async onRejected() {
        if (options.surface.server && notes.rounds === 0) await requireToolsTaken(model, briefing, options.signal);
      },
    });
    record(notes, reply, ms);
    budget.charge(reply);
    const ending = reply.fault ?? (reply.calls.length > 0 ? await runCalls(reply.calls) : conclude(reply));
    if (ending) return ending;
  }
  return { cause: "round_limit", detail: `${limits.maxRounds} rounds` };
}

export function briefingOf({ suite, surface, checkpoint }: RunContext, task: Task): Briefing {
  const system = [suite.systemPrompt, surface.instructions].filter(Boolean).join("\n\n");
  return { system, tools: surface.tools, task, checkpoint, translate: surface.translate };
}

/** The arena's own agent loop. */
export function runLoop(model: Model, playing: Playing): Promise<Ending> {
  const briefing = briefingOf(playing, playing.task);
  const conversation = model.converse(briefing);
  playing.notes.transcript.push({ role: "system", text: briefing.system });
  return playTurns(playing, (message, turn) => {
    if (turn === 0) conversation.addUser(message);
    else conversation.addTurn(message);
    return playTurn({ ...playing, model, briefing, conversation });
  });
}
