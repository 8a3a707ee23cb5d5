import { isObject } from "../record/json.ts";
import { withoutReasoning } from "../tasks/reasoning.ts";
import { parseWireJson } from "./calls.ts";
import { endsInLoop } from "./cuts.ts";
import { StreamStopped } from "./failures.ts";

type Fields = Record<string, unknown>;

interface StreamedCall {
  index: unknown;
  /** All but the index and the function. */
  fields: Fields;
  name: string;
  arguments: unknown;
}

/** A message's fields that come a piece at a time. Any other is sent whole, and its last value stands. */
const GROWING = /^(content|refusal|reasoning|reasoning_content|reasoning_text|thinking|text|summary)$/;

function asParts(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return value ? [{ type: "text", text: value }] : [];
}

/** Two pieces of one part of a list, such as a block of reasoning. Encrypted blocks hold no text, and stay apart. */
function isContinuedBy(part: Fields, next: Fields): boolean {
  const hasText = Object.keys(part).some((name) => GROWING.test(name));
  return hasText && part.type === next.type && part.index === next.index;
}

function growList(parts: unknown[], pieces: unknown[]): unknown[] {
  for (const piece of pieces) {
    const last = parts.at(-1);
    if (isObject(last) && isObject(piece) && isContinuedBy(last, piece)) grow(last, piece);
    else parts.push(piece);
  }
  return parts;
}

/** Adds a stream's piece of a message to what has come of it so far. */
export function grow(whole: Fields, delta: Fields): void {
  for (const [name, piece] of Object.entries(delta)) {
    const before = whole[name];
    if (piece === null || name === "__proto__") continue;
    if (Array.isArray(before) || Array.isArray(piece)) whole[name] = growList(asParts(before), asParts(piece));
    else if (GROWING.test(name) && typeof before === "string") whole[name] = before + String(piece);
    else if (piece !== "" || before === undefined) whole[name] = piece;
  }
}

function hasWholeArguments(call: StreamedCall): boolean {
  return isObject(typeof call.arguments === "string" ? parseWireJson(call.arguments) : call.arguments);
}

/**
 * The call that a delta continues. OpenAI numbers its calls, Gemini may not, and others give every call the number 0.
 * So a delta that names a function starts a call if it has a new id, or new arguments after whole ones.
 */
function findContinuedCall(calls: StreamedCall[], { index, id, function: part }: Fields): StreamedCall | undefined {
  const numbered = calls.filter((call) => call.index === (index ?? call.index));
  const call = (id ? numbered.findLast(({ fields }) => fields.id === id) : undefined) ?? numbered.at(-1);
  if (!call?.name || !isObject(part) || !part.name) return call;
  const hasNewId = Boolean(id && call.fields.id && id !== call.fields.id);
  const startsAgain = Boolean(part.arguments || part.name !== call.name) && hasWholeArguments(call);
  return hasNewId || startsAgain ? undefined : call;
}

function addToCalls(calls: StreamedCall[], delta: Fields): void {
  const { index, function: part, ...fields } = delta;
  let call = findContinuedCall(calls, delta);
  if (!call) {
    call = { index, fields: {}, name: "", arguments: "" };
    calls.push(call);
  }
  grow(call.fields, { ...fields, id: call.fields.id || (fields.id ?? null) });
  if (!isObject(part)) return;
  // Some servers repeat the name with every piece.
  if (typeof part.name === "string" && part.name !== call.name) call.name += part.name;
  const piece = part.arguments ?? "";
  if (typeof piece !== "string") call.arguments = piece;
  else if (typeof call.arguments === "string") call.arguments += piece;
}

function saysSomething({ content }: Fields): boolean {
  return Boolean(typeof content === "string" ? withoutReasoning(content) : content);
}

/** A chat completions stream, as the body that a plain request would have got. */
export async function assembleChat(events: AsyncIterable<unknown>): Promise<unknown> {
  const head: Fields = {};
  const message: Fields = {};
  const calls: StreamedCall[] = [];
  let finish: unknown;
  let isDone = false;
  for await (const event of events) {
    isDone = event === "[DONE]";
    if (isDone) break;
    if (!isObject(event)) continue;
    const choice = (Array.isArray(event.choices) ? event.choices : []).find((item) => isObject(item) && !item.index);
    // Where the figures come with every chunk, they are running totals.
    head.usage = event.usage ?? choice?.usage ?? head.usage;
    head.provider = event.provider ?? head.provider;
    head.system_fingerprint = event.system_fingerprint ?? head.system_fingerprint;
    finish = choice?.finish_reason || finish;
    if (!isObject(choice?.delta)) continue;
    const { tool_calls: deltas, ...rest } = choice.delta;
    grow(message, rest);
    for (const delta of Array.isArray(deltas) ? deltas.filter(isObject) : []) addToCalls(calls, delta);
  }
  const isOllama = head.system_fingerprint === "fp_ollama";
  if (!finish && isOllama && endsInLoop(`${message.reasoning ?? ""}${message.content ?? ""}`)) finish = "repetition";
  // The server's parser saw a call, and lost it on the way into the stream.
  if (finish === "tool_calls" && calls.length === 0) throw new StreamStopped({ hidesError: true });
  // Not every server gives a reason, but a gateway also closes properly a stream that broke behind it.
  const looksWhole = calls.length > 0 ? calls.every(hasWholeArguments) : saysSomething(message);
  if (!finish && !(isDone && looksWhole)) throw new StreamStopped({ hidesError: isOllama });
  const tool_calls = calls.map(({ fields, name, arguments: args }) => ({
    ...fields,
    function: { name, arguments: args },
  }));
  const whole = { ...message, content: message.content || null, ...(calls.length > 0 && { tool_calls }) };
  return { ...head, choices: [{ message: whole, finish_reason: finish }] };
}
