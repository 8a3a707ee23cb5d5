import type { OpenAI } from "openai";
import { z } from "zod";
import { isObject } from "../record/json.ts";
import { RESPONSES_LIMIT_FIELD } from "../record/model-info.ts";
import { argumentsText } from "./calls.ts";
import type { Message } from "./conversation.ts";
import { brokenOff, type Dialect, OptionalText } from "./dialect.ts";
import { ProviderError, StreamStopped } from "./failures.ts";
import type { ToolCall } from "./model.ts";
import { readUsage } from "./usage.ts";

const Parts = z.array(z.looseObject({ text: OptionalText, refusal: OptionalText })).nullish();
/** A message, a block of reasoning or a call. Fields that we do not know are kept, to be sent back. */
const Item = z.looseObject({
  type: z.string(),
  content: Parts,
  summary: Parts,
  call_id: OptionalText,
  name: OptionalText,
});
type Item = z.infer<typeof Item>;
const Finished = z.object({
  status: OptionalText,
  incomplete_details: z.object({ reason: OptionalText }).nullish(),
  output: z.array(Item),
  provider: OptionalText,
  usage: z.unknown().optional(),
});

const LAST_EVENTS = ["response.completed", "response.incomplete", "response.failed", "response.done"];

/** The stream's last event holds the whole response, though some servers leave out the items that they have sent. */
async function assemble(events: AsyncIterable<unknown>): Promise<unknown> {
  const items: unknown[] = [];
  for await (const event of events) {
    if (!isObject(event)) continue;
    if (event.type === "response.output_item.done") items.push(event.item);
    if (!LAST_EVENTS.includes(String(event.type)) || !isObject(event.response)) continue;
    const { output } = event.response;
    return { ...event.response, output: Array.isArray(output) && output.length > 0 ? output : items };
  }
  // Ollama ends a stream this way in place of an error, and nothing in these events tells Ollama from other servers.
  throw new StreamStopped({ hidesError: true });
}

function toItems({ role, content, tool_call_id, output }: Message): unknown[] {
  if (role === "tool") return [{ type: "function_call_output", call_id: tool_call_id, output: content }];
  return Array.isArray(output) ? output : [{ type: "message", role, content }];
}

function joinText(items: Item[], type: string, between: string): string {
  const parts = items
    .filter((item) => item.type === type)
    .flatMap(({ content, summary }) => (content?.length ? content : (summary ?? [])));
  return parts.map(({ text, refusal }) => text ?? refusal ?? "").join(between);
}

function isCut({ status, incomplete_details }: z.infer<typeof Finished>): boolean {
  const reason = incomplete_details?.reason ?? status;
  if (!reason || reason === "completed") return false;
  if (/^max_(output_)?tokens$/.test(reason)) return true;
  throw brokenOff(reason);
}

/** Nothing is stored with the provider: each request holds the whole conversation, encrypted reasoning included. */
export const responses: Dialect = {
  create: (client, body) => client.responses.create(body as OpenAI.Responses.ResponseCreateParams),
  limitField: RESPONSES_LIMIT_FIELD,
  request: (messages, toolbox) => ({
    input: messages.flatMap(toItems),
    // Strict is the default here, and would make every optional argument a required one.
    tools: toolbox.wire.map(({ type, function: spec }) => ({ type, ...spec, strict: false })),
  }),
  extras: () => ({ store: false, include: ["reasoning.encrypted_content"] }),
  assemble,
  read(body, { readCall, toolbox }) {
    const response = Finished.safeParse(body).data;
    if (!response) throw new ProviderError("outage", "the provider answered 200 without a response");
    const wasCut = isCut(response);
    const calls: ToolCall[] = [];
    const output = response.output.map((item) => {
      if (item.type !== "function_call") return item;
      const call = readCall({ id: item.call_id, function: { name: item.name, arguments: item.arguments } }, "text");
      calls.push(call);
      return { ...item, call_id: call.id, name: toolbox.wireName(call.name), arguments: argumentsText(call) };
    });
    const text = joinText(response.output, "message", "\n");
    return {
      message: { role: "assistant", content: text, tool_calls: calls, output },
      reply: {
        text,
        reasoning: joinText(response.output, "reasoning", "\n\n") || undefined,
        calls,
        usage: readUsage(response.usage),
        servedBy: response.provider ?? undefined,
      },
      isCut: wasCut,
    };
  },
};
