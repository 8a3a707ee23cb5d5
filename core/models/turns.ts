import { isObject } from "../record/json.ts";

/**
 * Adds a user's message after a turn that may have broken off. Providers refuse a call that has no result, an empty
 * reply, and a user's message that follows no reply, and that refusal would pass the model's failure for an outage.
 */
export function addTurn(messages: unknown[], content: string): void {
  const roleOf = (message: unknown): unknown => isObject(message) && message.role;
  const last = messages.findLastIndex((message) => roleOf(message) === "assistant");
  const reply = messages[last];
  if (isObject(reply)) {
    const calls = Array.isArray(reply.tool_calls) ? reply.tool_calls.length : 0;
    const results = messages.slice(last).filter((message) => roleOf(message) === "tool").length;
    const isEmpty = calls === 0 && !String(reply.content ?? "").trim();
    if (isEmpty || results < calls) messages.splice(last, 1 + results);
  }
  if (roleOf(messages.at(-1)) !== "assistant") messages.push({ role: "assistant", content: "(no answer)" });
  messages.push({ role: "user", content });
}
