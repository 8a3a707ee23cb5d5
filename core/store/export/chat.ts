import { toolboxOf } from "../../models/toolbox.ts";
import { isObject, tryJson } from "../../record/json.ts";
import { plural } from "../../record/text.ts";
import { findSuite } from "../../tasks/suites/catalog.ts";
import type { Warn } from "../results/files.ts";
import { type Chosen, describeAttempt, type Loaded, splitOf } from "./attempts.ts";
import { type Message, rebuildMessages } from "./conversation.ts";
import { loadTools, toJsonLine } from "./jsonl.ts";

/** Raise it when a field changes its meaning or goes. */
const CHAT_VERSION = 1;

/** Templates join a content to other text, go through the arguments' items, and may name a result's tool. */
function toTemplateMessages(messages: Message[]): object[] | undefined {
  const calls = messages.flatMap((message) => (message.role === "assistant" && message.tool_calls) || []);
  if (!calls.every((call) => isObject(tryJson(call.function.arguments)))) return undefined;
  const names = new Map(calls.map((call) => [call.id, call.function.name]));
  return messages.map((message) => {
    if (message.role === "tool") return { ...message, name: names.get(message.tool_call_id) };
    if (message.role !== "assistant") return message;
    const tool_calls = message.tool_calls?.map((call) => ({
      ...call,
      function: { name: call.function.name, arguments: tryJson(call.function.arguments) },
    }));
    return { ...message, content: message.content ?? "", tool_calls };
  });
}

function isBenchmark({ trial }: Chosen): boolean {
  return splitOf(trial) === "test" && findSuite(trial.cohort.suite, trial.cohort.suiteVersion) !== undefined;
}

/** Conversations as Hugging Face's chat templates take them. */
export async function* chat(trials: AsyncIterable<Loaded>, chosen: Chosen[], warn: Warn): AsyncGenerator<string> {
  if (chosen.some(isBenchmark))
    warn("This has test tasks, and a model trained on them cannot be measured here. --split train leaves them out.");
  let leftOut = 0;
  for await (const loaded of trials) {
    const toolbox = toolboxOf((await loadTools(loaded.record)) ?? []);
    for (const attempt of loaded.attempts) {
      const { model, suite, scenario, seed, verdict, agent } = describeAttempt(loaded, attempt);
      const rebuilt = rebuildMessages(attempt, toolbox, agent === true);
      const messages = rebuilt.some(({ role }) => role === "assistant") ? toTemplateMessages(rebuilt) : undefined;
      const about = { chatVersion: CHAT_VERSION, model, suite, split: splitOf(loaded.trial), scenario, seed, verdict };
      if (messages) yield toJsonLine({ ...about, messages, tools: toolbox.wire });
      else leftOut++;
    }
  }
  if (leftOut > 0) warn(`Left out: ${plural(leftOut, "attempt")} with no reply, or with arguments that are no object.`);
}
