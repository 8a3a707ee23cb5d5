import { isObject } from "../record/json.ts";
import type { Sampling } from "../record/schema.ts";
import { escapeRegExp } from "../record/text.ts";
import type { Message } from "./conversation.ts";
import type { Failure } from "./failures.ts";

/** How one model is asked. Its provider's refusals change that, for the rest of the run. */
export interface RequestStyle {
  /** The record's own, so that it holds what was sent. */
  sampling: Sampling;
  streams: boolean;
  /** A refusal chose the mode, so nothing else changes it. */
  isModeFixed: boolean;
  /** The dialect's extras, and the fields of earlier replies, that the provider does not take. */
  refused: Set<string>;
}

/** What one request held, which may no longer be the style: trials of one model run side by side. */
export interface SentRequest {
  sampling: Sampling;
  streams: boolean;
  extras: string[];
  messages: Message[];
}

/** What a history cannot do without. */
const OWN_FIELDS = ["role", "content", "tool_calls", "id", "type", "function", "output"];
const NOT_TAKEN =
  /unsupported|not (supported|permitted|allowed)|extra_forbidden|unknown|unrecogni[sz]ed|unexpected|additional propert/i;

function listCalls({ tool_calls }: Message): Record<string, unknown>[] {
  return Array.isArray(tool_calls) ? tool_calls.filter(isObject) : [];
}

export function omit(fields: object, refused: Set<string>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !refused.has(name)));
}

/** The history as this provider takes it. */
export function replayHistory(messages: Message[], { refused }: RequestStyle): Message[] {
  if (refused.size === 0) return messages;
  return messages.map((message) => {
    if (message.role !== "assistant") return message;
    const calls = listCalls(message).map((call) => omit(call, refused));
    return { ...omit(message, refused), role: message.role, ...(calls.length > 0 && { tool_calls: calls }) };
  });
}

/** The fields of earlier replies that went back as the provider had sent them. */
function listEchoedFields(messages: Message[]): string[] {
  const replies = messages.filter(({ role, output }) => role === "assistant" && !output);
  const names = [...replies, ...replies.flatMap(listCalls)].flatMap(Object.keys);
  return [...new Set(names)].filter((name) => !OWN_FIELDS.includes(name));
}

/** Changes the style as a refusal of what was sent asks, and says whether another try is worth making. */
export function adaptStyle(style: RequestStyle, sent: SentRequest, failure: Failure): boolean {
  const isStreamNamed = failure.means === "rejected" && failure.param === "stream";
  if (failure.means === "other_mode" || isStreamNamed) {
    if (style.isModeFixed) return style.streams !== sent.streams;
    Object.assign(style, { streams: !sent.streams, isModeFixed: true });
    return true;
  }
  if (failure.means !== "rejected" || failure.advice || ![400, 422].includes(failure.status)) return false;
  const refusal = `${failure.param} ${failure.text}`;
  const isNamed = (name: string): boolean => new RegExp(`(?<!\\w)${escapeRegExp(name)}(?!\\w)`).test(refusal);
  // "store" and "include" are also ordinary words.
  const isField = (name: string): boolean =>
    name.includes("_") || failure.param.startsWith(name) || new RegExp(`(['"\`]|: )${name}\\b`).test(failure.text);
  const echoed = NOT_TAKEN.test(refusal) ? listEchoedFields(sent.messages) : [];
  const fields = [...sent.extras.filter(isField), ...echoed].filter(isNamed);
  if (fields.length > 0) for (const name of fields) style.refused.add(name);
  else if (sent.sampling.maxOutputField === "max_tokens" && isNamed("max_completion_tokens"))
    style.sampling.maxOutputField = "max_completion_tokens";
  else if (sent.sampling.temperature !== null && /temperature/i.test(refusal)) style.sampling.temperature = null;
  else return false;
  return true;
}
