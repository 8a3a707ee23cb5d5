import { z } from "zod";
import { isObject } from "../record/json.ts";
import { WireCall } from "./calls.ts";
import { grow } from "./chat-stream.ts";
import type { Exchange, ReplyRequest } from "./conversation.ts";
import { explainCut, explainUnfinished } from "./cuts.ts";
import { ProviderError } from "./failures.ts";
import { Figure } from "./usage.ts";

const Chat = z.object({
  message: z.looseObject({
    content: z.string().nullish(),
    thinking: z.string().nullish(),
    tool_calls: z.array(WireCall).nullish(),
  }),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: Figure,
  eval_count: Figure,
  load_duration: z.number().optional(),
});

/** Ollama's stream, as the body that a plain request would have got: the last line, with all of the message in it. */
export async function assembleOllama(lines: AsyncIterable<unknown>): Promise<unknown> {
  let last: Record<string, unknown> = {};
  const message = {};
  for await (const line of lines) {
    if (!isObject(line)) return line;
    if (isObject(line.message)) grow(message, line.message);
    last = line;
    if (line.done) break;
  }
  return { done: false, ...last, message };
}

export function readChat(body: unknown, { readCall, toolbox }: ReplyRequest, limit: number | null): Exchange {
  const chat = Chat.safeParse(body).data;
  if (!chat) throw new ProviderError("outage", "Ollama's answer is no chat reply");
  const text = chat.message.content ?? "";
  const reasoning = chat.message.thinking ?? undefined;
  const usage = { inputTokens: chat.prompt_eval_count ?? null, outputTokens: chat.eval_count ?? null, cost: null };
  let fault = chat.done ? undefined : explainUnfinished({ reasoning, text });
  if (chat.done_reason === "length") fault = explainCut(usage, limit);
  const wire = chat.message.tool_calls ?? [];
  const calls = wire.map((call) => readCall(call, "object"));
  const tool_calls = calls.map(({ id, name, args }, index) => ({
    ...wire[index],
    id,
    function: { ...wire[index]?.function, name: toolbox.wireName(name), arguments: args },
  }));
  return {
    message: {
      ...chat.message,
      role: "assistant",
      content: text,
      tool_calls: calls.length > 0 ? tool_calls : undefined,
    },
    reply: { text, reasoning, calls, usage, loadMs: (chat.load_duration ?? 0) / 1e6, fault },
  };
}
