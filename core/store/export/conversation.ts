import { argumentsText, readCall } from "../../models/calls.ts";
import type { Toolbox } from "../../models/toolbox.ts";
import { addTurn } from "../../models/turns.ts";
import type { Attempt, Call, Ending } from "../../record/schema.ts";

// A transcript, as the messages of OpenAI's chat format. It goes through the steps that the loop's history went through.

interface WireCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

interface Reply {
  role: "assistant";
  content: string | null;
  reasoning_content?: string;
  tool_calls?: WireCall[];
}

export type Message =
  Reply | { role: "system" | "user"; content: string } | { role: "tool"; content: string; tool_call_id: string };

/** The loop stopped amid a reply's calls. The transcript has only those that ran. */
function stoppedAmidCalls(ending: Ending | undefined): boolean {
  return ending?.cause === "round_limit" && ending.detail.endsWith("tool calls");
}

/** The first release stored no ids. These have the strictest form that a provider asks for: nine letters and digits. */
function chooseId({ id }: Call, taken: Set<string>): string {
  let free = id;
  for (let place = taken.size + 1; !free || taken.has(free); place++) free = `call${String(place).padStart(5, "0")}`;
  return free;
}

/** The last request's messages, and the reply to it. None for an attempt that was not played. */
export function rebuildMessages({ transcript, turns = [] }: Attempt, toolbox: Toolbox, isAgent: boolean): Message[] {
  const messages: Message[] = [];
  const ids = new Set<string>();
  let turnsBegun = 0;
  /** The reply that the next call belongs to. An agent's rounds are not known, so each of its calls gets its own. */
  let round: Reply | undefined;

  function addUserTurn(content: string): void {
    const earlier = turnsBegun++;
    if (round && stoppedAmidCalls(turns[earlier - 1]?.ending)) messages.splice(messages.lastIndexOf(round));
    if (earlier === 0 || isAgent) messages.push({ role: "user", content });
    else addTurn(messages, content);
  }

  function addReply(content: string, reasoning?: string): Reply {
    const reply: Reply = { role: "assistant", content, ...(reasoning && { reasoning_content: reasoning }) };
    messages.push(reply);
    if (!isAgent) round = reply;
    return reply;
  }

  function addCall(stored: Call): void {
    const wire = { id: chooseId(stored, ids), function: { name: stored.function, arguments: stored.arguments } };
    const call = readCall(wire, ids, "text", toolbox);
    const sent = { name: toolbox.wireName(stored.function), arguments: argumentsText(call) };
    const reply = round ?? addReply("");
    reply.content ||= null;
    reply.tool_calls ??= [];
    reply.tool_calls.push({ id: call.id, type: "function", function: sent });
    const wasNotRun = !call.args && !stored.ok && stored.text === "";
    if (!wasNotRun) messages.push({ role: "tool", content: stored.text, tool_call_id: call.id });
  }

  // Retries, an agent's own requests, its standard error and the arena's remarks were never messages.
  for (const turn of transcript) {
    if (turn.role === "system") messages.push({ role: "system", content: turn.text });
    else if (turn.role === "nudge") messages.push({ role: "user", content: turn.text });
    else if (turn.role === "user") addUserTurn(turn.text);
    else if (turn.role === "assistant") addReply(turn.text, turn.reasoning);
    else if (turn.role === "tool") addCall(turn);
  }
  const last = messages.at(-1);
  // A round that ran out of time or room is in the transcript as a reply with nothing in it.
  const isBlank = last?.role === "assistant" && !last.content && !last.reasoning_content && !last.tool_calls;
  return isBlank ? messages.slice(0, -1) : messages;
}
