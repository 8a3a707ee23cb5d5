import { toolboxOf } from "../../models/toolbox.ts";
import { isObject, tryJson } from "../../record/json.ts";
import type { RunRecord, ToolSpec } from "../../record/schema.ts";
import { suiteOf } from "../../tasks/suites/rescore.ts";
import { builtinSurface } from "../../tools/builtin/router.ts";
import { describeAttempt, type Loaded } from "./attempts.ts";
import { rebuildMessages } from "./conversation.ts";

/** Undefined where they are not known. The first release stored none, but its hash shows if they were `builtin`'s. */
export async function loadTools(record: RunRecord): Promise<ToolSpec[] | undefined> {
  const { tools: stored, toolTextHash } = record.surface;
  if (!stored) {
    const builtin = await builtinSurface(suiteOf(record));
    return builtin.info.toolTextHash === toolTextHash ? builtin.tools : undefined;
  }
  const tools: ToolSpec[] = [];
  for (const tool of stored) {
    const parameters = typeof tool.parameters === "string" ? tryJson(tool.parameters) : tool.parameters;
    if (!isObject(parameters)) return undefined;
    tools.push({ ...tool, parameters });
  }
  return tools;
}

/** Strict readers refuse half of a surrogate pair, and some end a line at any of Unicode's line breaks. */
export function toJsonLine(value: object): string {
  const json = JSON.stringify(value, (_key, item) => (typeof item === "string" ? item.toWellFormed() : item));
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${json.replace(/[\u0085\u2028\u2029]/g, escaped)}\n`;
}

export async function* jsonl(trials: AsyncIterable<Loaded>): AsyncGenerator<string> {
  for await (const loaded of trials) {
    const tools = await loadTools(loaded.record);
    const toolbox = toolboxOf(tools ?? []);
    const isAgent = loaded.trial.cohort.agent ?? false;
    for (const attempt of loaded.attempts) {
      const requests = attempt.transcript.filter((turn) => turn.role === "request");
      yield toJsonLine({
        ...describeAttempt(loaded, attempt),
        messages: rebuildMessages(attempt, toolbox, isAgent),
        tools: tools ? toolbox.wire : null,
        ...(isAgent && { requests: requests.map(({ role: _role, ...request }) => request) }),
      });
    }
  }
}
