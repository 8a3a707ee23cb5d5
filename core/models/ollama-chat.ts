import { z } from "zod";
import { isObject } from "../record/json.ts";
import { WireCall } from "./calls.ts";
import type { Message, ReplyRequest } from "./conversation.ts";
import { explainCut, explainUnfinished } from "./cuts.ts";
import { ProviderError } from "./failures.ts";
import type { Reply } from "./model.ts";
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
  let [content, thinking] = ["", ""];
  const calls: unknown[] = [];
  for await (const line of lines) {
    if (!isObject(line)) return line;
    const piece = isObject(line.message) ? line.message : {};
    if (typeof piece.content === "string") content += piece.content;
    if (typeof piece.thinking === "string") thinking += piece.thinking;
    if (Array.isArray(piece.tool_calls)) calls.push(...piece.tool_calls);
    last = line;
    if (line.done) break;
  }
  const message = { role: "assistant", content, ...(thinking && { thinking }), tool_calls: calls };
  return { done: false, ...last, message };
}

export function readChat(
  body: unknown,
  { readCall, toolbox }: ReplyRequest,
  limit: number | null,
): { reply: Reply; message: Message } {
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
