import { argumentsText, readCall } from "../../models/calls.ts";
import type { Toolbox } from "../../models/toolbox.ts";
import { addTurn } from "../../models/turns.ts";
import type { Attempt, Call, Ending, Turn } from "../../record/schema.ts";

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

class History {
  readonly messages: Message[] = [];
  readonly #toolbox: Toolbox;
  readonly #isAgent: boolean;
  readonly #endings: Ending[];
  readonly #ids = new Set<string>();
  #turns = 0;
  /** The reply that the next call belongs to. An agent's rounds are not known, so each of its calls gets its own. */
  #round: Reply | undefined;

  constructor(toolbox: Toolbox, isAgent: boolean, endings: Ending[]) {
    this.#toolbox = toolbox;
    this.#isAgent = isAgent;
    this.#endings = endings;
  }

  /** Retries, an agent's own requests, its standard error and the arena's remarks were never messages. */
  add(turn: Turn): void {
    if (turn.role === "system") this.messages.push({ role: "system", content: turn.text });
    else if (turn.role === "nudge") this.messages.push({ role: "user", content: turn.text });
    else if (turn.role === "user") this.#addTurn(turn.text);
    else if (turn.role === "assistant") this.#addReply(turn.text, turn.reasoning);
    else if (turn.role === "tool") this.#addCall(turn);
  }

  #addTurn(content: string): void {
    const earlier = this.#turns++;
    if (earlier === 0 || this.#isAgent) {
      this.messages.push({ role: "user", content });
      return;
    }
    if (this.#round && stoppedAmidCalls(this.#endings[earlier - 1]))
      this.messages.splice(this.messages.lastIndexOf(this.#round));
    addTurn(this.messages, content);
  }

  #addReply(content: string, reasoning?: string): Reply {
    const reply: Reply = { role: "assistant", content, ...(reasoning && { reasoning_content: reasoning }) };
    this.messages.push(reply);
    if (!this.#isAgent) this.#round = reply;
    return reply;
  }

  /** The first release stored no ids. These have the strictest form that a provider asks for: nine letters and digits. */
  #idFor({ id }: Call): string {
    let free = id;
    for (let place = this.#ids.size + 1; !free || this.#ids.has(free); place++)
      free = `call${String(place).padStart(5, "0")}`;
    return free;
  }

  #addCall(stored: Call): void {
    const wire = { id: this.#idFor(stored), function: { name: stored.function, arguments: stored.arguments } };
    const call = readCall(wire, this.#ids, "text", this.#toolbox);
    const sent = { name: this.#toolbox.wireName(stored.function), arguments: argumentsText(call) };
    const reply = this.#round ?? this.#addReply("");
    reply.content ||= null;
    reply.tool_calls ??= [];
    reply.tool_calls.push({ id: call.id, type: "function", function: sent });
    const wasNotRun = !call.args && !stored.ok && stored.text === "";
    if (!wasNotRun) this.messages.push({ role: "tool", content: stored.text, tool_call_id: call.id });
  }
}

/** The last request's messages, and the reply to it. None for an attempt that was not played. */
export function rebuildMessages({ transcript, turns = [] }: Attempt, toolbox: Toolbox, isAgent: boolean): Message[] {
  const endings = turns.map(({ ending }) => ending);
  const history = new History(toolbox, isAgent, endings);
  for (const turn of transcript) history.add(turn);
  const { messages } = history;
  const last = messages.at(-1);
  // A round that ran out of time or room is in the transcript as a reply with nothing in it.
  const isBlank = last?.role === "assistant" && !last.content && !last.reasoning_content && !last.tool_calls;
  return isBlank ? messages.slice(0, -1) : messages;
}
