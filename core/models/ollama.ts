import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { isObject, tryJson } from "../record/json.ts";
import { blankInfo } from "../record/model-info.ts";
import type { Sampling } from "../record/schema.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { readCall, WireCall } from "./calls.ts";
import { ProviderError, replyToFailure } from "./failures.ts";
import type { Briefing, Conversation, Fault, Model, Reply } from "./model.ts";
import { toolboxOf } from "./toolbox.ts";
import { PROBE_TIMEOUT_MS, unreachable } from "./transport.ts";
import { addTurn } from "./turns.ts";

const UNLOAD_PATIENCE_MS = 10_000;
/** Long enough to outlast a render between two replies; the run unloads the model itself. */
const KEEP_ALIVE = "30m";

const text = z.string().max(200).optional().catch(undefined);
const Details = z.object({ family: text, parameter_size: text, quantization_level: text }).optional();
const Tags = z.object({ models: z.array(z.object({ name: z.string(), digest: text })) });
const Shown = z.object({ capabilities: z.array(z.string()).optional(), details: Details });
const Loaded = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      digest: text,
      size: z.number().optional(),
      size_vram: z.number().optional(),
      context_length: z.number().optional(),
    }),
  ),
});
const Chat = z.object({
  message: z.looseObject({
    content: z.string().nullish(),
    thinking: z.string().nullish(),
    tool_calls: z.array(WireCall).nullish(),
  }),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
  load_duration: z.number().optional(),
});

async function send(
  endpoint: Endpoint,
  path: string,
  body: unknown,
  signal: AbortSignal,
): Promise<{ response: Response; body: unknown }> {
  try {
    const response = await patientFetch(endpoint.url + path, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...endpoint.headers },
      body: body ? JSON.stringify(body) : undefined,
      signal,
    });
    const answer = await response.text();
    return { response, body: tryJson(answer) ?? answer };
  } catch (error) {
    throw unreachable(error);
  }
}

/** What a probe cannot answer stays unknown. */
async function probe<T>(
  endpoint: Endpoint,
  path: string,
  schema: z.ZodType<T>,
  body?: unknown,
): Promise<T | undefined> {
  const answer = await send(endpoint, path, body, AbortSignal.timeout(PROBE_TIMEOUT_MS)).catch(() => undefined);
  return answer?.response.ok ? schema.safeParse(answer.body).data : undefined;
}

export type Installed = z.infer<typeof Tags>["models"];

export async function installedModels(endpoint: Endpoint): Promise<Installed> {
  const { response, body } = await send(endpoint, "/api/tags", undefined, AbortSignal.timeout(PROBE_TIMEOUT_MS)).catch(
    (error: Error) => {
      throw new SetupError(
        `Cannot reach Ollama at ${endpoint.url}: ${error.message}. Start it with \`ollama serve\`, or set --base-url or OLLAMA_HOST.`,
        { unavailable: true },
      );
    },
  );
  const tags = Tags.safeParse(body).data;
  if (tags) return tags.models;
  const refused = [401, 403].includes(response.status);
  throw new SetupError(
    `${endpoint.url} answered /api/tags with HTTP ${response.status}, and not as Ollama does. ` +
      (refused ? "Check ARENA_API_KEY." : "For an OpenAI-compatible server, pass --api openai."),
    { unavailable: refused || response.status >= 500 },
  );
}

export function findInstalled(installed: Installed, name: string): Installed[number] | undefined {
  return installed.find((model) =>
    [name, `${name}:latest`].some((full) => full.toLowerCase() === model.name.toLowerCase()),
  );
}

function faultOf(chat: z.infer<typeof Chat>, sampling: Sampling): Fault | undefined {
  if (!chat.done) {
    if (
      !/(.{1,24}?)\1{15}\s*$/s.test(
        `${chat.message.thinking ?? ""}${chat.message.content ?? ""}`.slice(-1_000).trimEnd(),
      )
    ) {
      throw new ProviderError("outage", "Ollama broke off the reply");
    }
    return { cause: "looping", detail: "Ollama broke off the reply" };
  }
  if (chat.done_reason !== "length") return undefined;
  // With shifting off, a full window ends the reply too.
  return (chat.eval_count ?? Number.POSITIVE_INFINITY) < (sampling.maxOutputTokens ?? 0)
    ? { cause: "context_overflow", detail: `a window of ${sampling.contextTokens} tokens` }
    : { cause: "output_limit", detail: `${chat.eval_count ?? "unknown"} of ${sampling.maxOutputTokens} tokens` };
}

/** Throws a `no_tools` ProviderError for a model that cannot take tools. */
export async function connectOllama(options: {
  endpoint: Endpoint;
  installed: Installed[number];
  tier: string;
  sampling: Sampling;
}): Promise<Model> {
  const { endpoint, installed, tier } = options;
  const model = installed.name;
  const shown = await probe(endpoint, "/api/show", Shown, { model });
  if (shown?.capabilities && !shown.capabilities.includes("tools")) {
    throw new ProviderError("no_tools", "Ollama lists no tools capability for it");
  }
  const known = (value: string | undefined): string | null => (value && value !== "unknown" ? value : null);
  const info = blankInfo({
    name: model,
    api: "ollama",
    tier,
    provider: "ollama",
    providerVersion: known((await probe(endpoint, "/api/version", z.object({ version: text })))?.version),
    digest: known(installed.digest),
    family: known(shown?.details?.family),
    parameterSize: known(shown?.details?.parameter_size),
    quantization: known(shown?.details?.quantization_level),
    sampling: { ...options.sampling, maxOutputField: "num_predict" },
  });
  const { temperature, contextTokens, maxOutputTokens, extra } = options.sampling;
  const request = {
    keep_alive: KEEP_ALIVE,
    ...extra,
    model,
    stream: false,
    // Without these, Ollama drops the oldest messages, the task among them, and says nothing.
    truncate: false,
    shift: false,
    options: {
      num_ctx: contextTokens,
      num_predict: maxOutputTokens,
      temperature,
      ...(isObject(extra.options) && extra.options),
    },
  };
  const resident = async () =>
    (await probe(endpoint, "/api/ps", Loaded))?.models.find(
      (item) => item.name === model || (info.digest && item.digest === info.digest),
    );

  function converse({ system, tools }: Briefing): Conversation {
    const messages: unknown[] = [{ role: "system", content: system }];
    const usedIds = new Set<string>();
    const toolbox = toolboxOf(tools);
    return {
      addUser: (content) => messages.push({ role: "user", content }),
      addTurn: (content) => addTurn(messages, content),
      addResult: (call, content) =>
        messages.push({ role: "tool", content, tool_name: toolbox.wireName(call.name), tool_call_id: call.id }),
      async next(signal): Promise<Reply> {
        const { response, body } = await send(
          endpoint,
          "/api/chat",
          { ...request, messages, tools: toolbox.wire },
          signal,
        );
        if (!response.ok || (isObject(body) && body.error)) {
          const failed = replyToFailure("ollama", response.ok ? 500 : response.status, body, response.headers);
          if (failed.fault?.cause === "context_overflow")
            failed.fault.detail = `a window of ${info.sampling.contextTokens} tokens`;
          return { ...failed, usage: { ...failed.usage, cost: null } };
        }
        const chat = Chat.safeParse(body).data;
        if (!chat) throw new ProviderError("outage", "Ollama's answer is no chat reply");
        const fault = faultOf(chat, info.sampling);
        const wire = chat.message.tool_calls ?? [];
        const calls = wire.map((call) => readCall(call, usedIds, "object", toolbox));
        const tool_calls = calls.map(({ id, name, args }, index) => ({
          ...wire[index],
          id,
          function: { ...wire[index]?.function, name: toolbox.wireName(name), arguments: args },
        }));
        messages.push({
          ...chat.message,
          role: "assistant",
          content: chat.message.content ?? "",
          tool_calls: calls.length > 0 ? tool_calls : undefined,
        });
        return {
          text: chat.message.content ?? "",
          reasoning: chat.message.thinking ?? undefined,
          calls,
          usage: { inputTokens: chat.prompt_eval_count ?? null, outputTokens: chat.eval_count ?? null, cost: null },
          loadMs: (chat.load_duration ?? 0) / 1e6,
          fault,
        };
      },
    };
  }

  let measured = false;
  return {
    info: () => info,
    converse,
    async load(signal) {
      // Loaded by somebody else, it may have another context size, and would be loaded again on our clock.
      if (measured && (await resident())) return;
      const { response, body } = await send(endpoint, "/api/chat", { ...request, messages: [] }, signal);
      if (!response.ok) replyToFailure("ollama", response.status, body, response.headers);
      const loaded = await resident();
      measured = true;
      info.loadedBytes = loaded?.size ?? info.loadedBytes;
      info.vramBytes = loaded?.size_vram ?? info.vramBytes;
      // Ollama lowers a window that is longer than the model was trained for.
      info.sampling.contextTokens = loaded?.context_length || info.sampling.contextTokens;
    },
    async unload() {
      await probe(endpoint, "/api/generate", z.unknown(), { model, keep_alive: 0 });
      for (const deadline = Date.now() + UNLOAD_PATIENCE_MS; Date.now() < deadline && (await resident()); )
        await sleep(100);
    },
    isReachable: async () => (await probe(endpoint, "/api/tags", Tags)) !== undefined,
  };
}
