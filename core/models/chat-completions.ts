import type { OpenAI } from "openai";
import { z } from "zod";
import { argumentsText, WireCall } from "./calls.ts";
import { assembleChat } from "./chat-stream.ts";
import { brokenOff, type Dialect, OptionalText } from "./dialect.ts";
import { ProviderError } from "./failures.ts";
import type { Fault } from "./model.ts";
import { readUsage } from "./usage.ts";

const Parts = z.array(z.looseObject({ type: z.string(), text: OptionalText }));
const Choice = z.object({
  message: z.looseObject({
    content: z.union([z.string(), Parts]).nullish(),
    reasoning: OptionalText,
    reasoning_content: OptionalText,
    refusal: OptionalText,
    tool_calls: z.array(WireCall).nullish(),
  }),
  finish_reason: OptionalText,
});
const Completion = z.object({
  choices: z.tuple([Choice], Choice),
  provider: OptionalText,
  usage: z.unknown().optional(),
});

function readFinishReason(reason: string): Fault | undefined {
  if (reason.includes("malformed_function_call")) return { cause: "unparsable_call", detail: reason };
  // vLLM, with its detection of repetition on
  if (reason === "repetition") return { cause: "looping", detail: "the server broke off the reply" };
  if (/content_filter|error|abort|insufficient|cancel|timeout/.test(reason)) throw brokenOff(reason);
  return undefined;
}

function joinText({ content, refusal }: z.infer<typeof Choice>["message"]): string {
  const text = Array.isArray(content)
    ? content.map((part) => (part.type === "text" && part.text) || "").join("")
    : content;
  return text || refusal || "";
}

export const chatCompletions: Dialect = {
  create: (client, body) => client.chat.completions.create(body as OpenAI.ChatCompletionCreateParams),
  limitField: "max_tokens",
  request: (messages, toolbox) => ({ messages, ...(toolbox.wire.length > 0 && { tools: toolbox.wire }) }),
  extras: (isStreamed) => (isStreamed ? { stream_options: { include_usage: true } } : {}),
  assemble: assembleChat,
  read(body, { readCall, toolbox }) {
    const completion = Completion.safeParse(body).data;
    if (!completion) throw new ProviderError("outage", "the provider answered 200 without a completion");
    const [{ message, finish_reason }] = completion.choices;
    const reason = finish_reason?.toLowerCase() ?? "";
    const fault = readFinishReason(reason);
    const wire = message.tool_calls ?? [];
    const calls = wire.map((call) => readCall(call, "text"));
    const tool_calls = calls.map((call, index) => ({
      type: "function",
      ...wire[index],
      id: call.id,
      function: { ...wire[index]?.function, name: toolbox.wireName(call.name), arguments: argumentsText(call) },
    }));
    return {
      message: { ...message, role: "assistant", tool_calls: calls.length > 0 ? tool_calls : undefined },
      reply: {
        text: joinText(message),
        reasoning: message.reasoning_content || message.reasoning || undefined,
        calls,
        usage: readUsage(completion.usage),
        servedBy: completion.provider ?? undefined,
        fault,
      },
      isCut: reason === "length",
    };
  },
};
