import { readCall, type WireCall } from "./calls.ts";
import type { Briefing, Conversation, Reply, ToolCall } from "./model.ts";
import { type Toolbox, toolboxOf } from "./toolbox.ts";
import { addTurn } from "./turns.ts";

/** A message in the shape of a chat. A reply keeps whatever else the provider put in it. */
export type Message = { role: string } & Record<string, unknown>;

/** A conversation as it stands when its next reply is asked for. */
export interface ReplyRequest {
  messages: Message[];
  toolbox: Toolbox;
  readCall(wire: WireCall, argumentsAs: "text" | "object"): ToolCall;
  signal: AbortSignal;
}

/** Without a message, the provider refused the model's reply, and the history gains nothing. */
export type Exchange = { reply: Reply; message?: Message };
export type AskProvider = (request: ReplyRequest) => Promise<Exchange>;

export function openConversation(
  { system, tools }: Briefing,
  ask: AskProvider,
  { namesResults = false } = {},
): Conversation {
  const messages: Message[] = [{ role: "system", content: system }];
  const usedIds = new Set<string>();
  const toolbox = toolboxOf(tools);
  const read: ReplyRequest["readCall"] = (wire, argumentsAs) => readCall(wire, usedIds, argumentsAs, toolbox);
  return {
    addUser: (content) => messages.push({ role: "user", content }),
    addTurn: (content) => addTurn(messages, content),
    addResult({ id, name }, content) {
      messages.push({
        role: "tool",
        content,
        ...(namesResults && { tool_name: toolbox.wireName(name) }),
        tool_call_id: id,
      });
    },
    async next(signal) {
      const { reply, message } = await ask({ messages, toolbox, readCall: read, signal });
      if (message) messages.push(message);
      return reply;
    },
  };
}
