import { randomBytes } from "node:crypto";
import { z } from "zod";
import { isObject, MAX_NESTING, nestsTooDeep, parseExactJson, tryJson } from "../record/json.ts";
import type { ToolSpec } from "../record/schema.ts";
import { withoutReasoning } from "../tasks/reasoning.ts";
import type { ToolCall } from "./model.ts";
import type { Toolbox } from "./toolbox.ts";

/** A call as either dialect sends it. Fields that we do not know are kept, to be sent back. */
export const WireCall = z.looseObject({
  id: z.string().nullish(),
  function: z.looseObject({ name: z.string().nullish(), arguments: z.unknown().optional() }),
});
export type WireCall = z.infer<typeof WireCall>;

/** With no limit on nesting: a model's own arguments may be in it, and are refused by themselves. */
export function parseWireJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Arguments that came as an object. What lies deeper than any tool reads is left out, as it could not be written. */
function stringifyShallow(args: unknown): string {
  const shallow = (value: unknown, depth: number): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_NESTING) return ["..."];
    if (Array.isArray(value)) return value.map((item) => shallow(item, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, shallow(item, depth + 1)]));
  };
  return JSON.stringify(shallow(args, 1));
}

/** Reads a call, mending what is the provider's doing and not the model's. `usedIds` is the conversation's. */
export function readCall(
  wire: WireCall,
  usedIds: Set<string>,
  argumentsAs: "text" | "object",
  toolbox: Toolbox,
): ToolCall {
  const repairs: string[] = [];
  let id = wire.id ?? "";
  if (!id || usedIds.has(id)) {
    // Nine letters and digits: the strictest form that any provider asks for.
    id = randomBytes(5).toString("hex").slice(0, 9);
    repairs.push("call id replaced");
  }
  usedIds.add(id);
  const given = wire.function.arguments ?? "";
  const raw = typeof given === "string" ? given : stringifyShallow(given);
  if (!raw.trim()) repairs.push("empty arguments read as {}");
  else if ((typeof given === "string") !== (argumentsAs === "text"))
    repairs.push(`arguments were not sent as ${argumentsAs}`);
  let json = raw.trim() || "{}";
  let args = tryJson(json, parseExactJson);
  if (typeof args === "string") {
    json = args;
    args = tryJson(json, parseExactJson);
    repairs.push("arguments were encoded twice");
  }
  // vLLM leaves the rest of gpt-oss's header, such as "<|channel|>commentary", on the name (openai/harmony#114).
  const [name = "", leaked] = (wire.function.name ?? "").split("<|");
  if (leaked !== undefined) repairs.push("control tokens taken off the name");
  const call = { id, name: toolbox.ownName(name), raw, repairs };
  if (isObject(args)) return { ...call, args };
  const flaw = nestsTooDeep(json) ? `nest deeper than ${MAX_NESTING} levels` : "are no JSON object";
  return { ...call, args: undefined, flaw };
}

/** A call's arguments as they go back to a provider that takes them as text. */
export function argumentsText({ args, raw, repairs }: ToolCall): string {
  return args && repairs.length > 0 ? JSON.stringify(args) : raw;
}

/** Whether a reply's text is a tool call that the server's parser did not take. */
export function isCallAsText(text: string, tools: ToolSpec[]): boolean {
  const bare = withoutReasoning(text)
    .replace(/```\w*/g, "")
    .trim();
  if (/<tool_call>|<function[= ]|\[TOOL_CALLS\]|<\|(python_tag|tool_call)/.test(bare)) return true;
  const isNamed = (name: string): boolean => bare.includes(`"${name}"`) || bare.includes(`'${name}'`);
  if (/^[[{]/.test(bare) && /["'](name|tool|function)["']\s*:/.test(bare)) {
    if (/["'](arguments|parameters|args)["']\s*:/.test(bare) || tools.some(({ name }) => isNamed(name))) return true;
  }
  return tools.some(({ name }) => bare.replace(/^\[/, "").startsWith(`${name}(`));
}
