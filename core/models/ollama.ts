import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { isObject } from "../record/json.ts";
import { blankInfo } from "../record/model-info.ts";
import { SetupError } from "../system/errors.ts";
import { type AskProvider, openConversation } from "./conversation.ts";
import { ProviderError, replyToFailure } from "./failures.ts";
import type { Model } from "./model.ts";
import { assembleOllama, readChat } from "./ollama-chat.ts";
import { type Provider, RUNS_IN_CLOUD } from "./provider.ts";
import { send } from "./transport.ts";
import { dropImpossibleFigures } from "./usage.ts";

const DEFAULT_MODELS = ["gemma4:e4b", "gemma4:e2b", "qwen3:8b", "qwen3:4b", "llama3.1:8b"];
const UNLOAD_PATIENCE_MS = 10_000;
/** Long enough to outlast a render between two replies; the run unloads the model itself. */
const KEEP_ALIVE = "30m";

/** The first that obeys `truncate: false`. */
const MIN_VERSION = "0.12.6";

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

/** What a probe cannot answer stays unknown. */
async function probe<T>(provider: Provider, path: string, schema: z.ZodType<T>, body?: object): Promise<T | undefined> {
  const answer = await send(provider, (client) => (body ? client.post(path, { body }) : client.get(path))).catch(
    () => undefined,
  );
  return answer?.status === 200 ? schema.safeParse(answer.body).data : undefined;
}

type Installed = z.infer<typeof Tags>["models"][number];

async function listInstalled(provider: Provider): Promise<Installed[]> {
  const { endpoint } = provider;
  const { status, body } = await send(provider, (client) => client.get("/api/tags")).catch((error: Error) => {
    throw new SetupError(
      `Cannot reach Ollama at ${endpoint.url}: ${error.message}. Start it with \`ollama serve\`, or set --base-url or OLLAMA_HOST.`,
      { unavailable: true },
    );
  });
  const tags = Tags.safeParse(body).data;
  if (tags) return tags.models;
  const refused = [401, 403].includes(status);
  throw new SetupError(
    `${endpoint.url} answered /api/tags with HTTP ${status}, and not as Ollama does. ` +
      `${refused ? "Check ARENA_API_KEY. " : ""}For an OpenAI-compatible server, pass --api openai.`,
    { unavailable: refused || status >= 500 },
  );
}

/** The installed models that `names` stand for, once each. No names means those of the default models that are there. */
export async function findInstalled(provider: Provider, names: string[] | undefined): Promise<Set<Installed>> {
  const all = await listInstalled(provider);
  const find = (name: string): Installed | undefined =>
    all.find((model) => [name, `${name}:latest`].some((full) => full.toLowerCase() === model.name.toLowerCase()));
  const have = `Installed: ${all.map((model) => model.name).join(", ") || "none"}.`;
  const chosen = (names ?? DEFAULT_MODELS.filter(find)).map((name) => {
    const installed = find(name);
    if (!installed) throw new SetupError(`The model "${name}" is not installed. Run \`ollama pull ${name}\`. ${have}`);
    return installed;
  });
  if (chosen.length > 0) return new Set(chosen);
  throw new SetupError(
    `None of the default models (${DEFAULT_MODELS.join(", ")}) is installed. Name yours with --models. ${have}`,
  );
}

function requireRecentVersion(version: string | null): void {
  // A build from source calls itself 0.0.0.
  const release = version?.match(/^(?!0\.0\.0)\d+\.\d+\.\d+/)?.[0];
  if (!release || release.localeCompare(MIN_VERSION, "en", { numeric: true }) >= 0) return;
  throw new SetupError(
    `Ollama ${release} cuts long conversations without a word, which would be scored against the model. Upgrade to ${MIN_VERSION} or later.`,
  );
}

/** Throws a `no_tools` ProviderError for a model that cannot take tools. */
export async function connectOllama(provider: Provider, installed: Installed): Promise<Model> {
  const model = installed.name;
  const shown = await probe(provider, "/api/show", Shown, { model });
  if (shown?.capabilities && !shown.capabilities.includes("tools")) {
    throw new ProviderError("no_tools", "Ollama lists no tools capability for it");
  }
  const known = (value: string | undefined): string | null => (value && value !== "unknown" ? value : null);
  const info = blankInfo({
    name: model,
    api: "ollama",
    tier: provider.tier,
    provider: "ollama",
    providerVersion: known((await probe(provider, "/api/version", z.object({ version: text })))?.version),
    digest: known(installed.digest),
    family: known(shown?.details?.family),
    parameterSize: known(shown?.details?.parameter_size),
    quantization: known(shown?.details?.quantization_level),
    sampling: { ...provider.sampling, maxOutputField: "num_predict" },
  });
  requireRecentVersion(info.providerVersion);
  const { temperature, contextTokens, maxOutputTokens, extra } = provider.sampling;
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
    (await probe(provider, "/api/ps", Loaded))?.models.find(
      (item) => item.name === model || (info.digest && item.digest === info.digest),
    );

  const chat = (fields: object, signal: AbortSignal) =>
    send(provider, (client) => client.post("/api/chat", { body: { ...request, ...fields } }), {
      signal,
      assemble: assembleOllama,
    });

  const ask: AskProvider = async (asked) => {
    const fields = { stream: provider.streams, messages: asked.messages, tools: asked.toolbox.wire };
    const { body, failure } = await chat(fields, asked.signal);
    const { reply, message } = failure
      ? { reply: replyToFailure(failure), message: undefined }
      : readChat(body, asked, Number(request.options.num_predict));
    if (reply.fault?.cause === "context_overflow")
      reply.fault.detail = `a window of ${info.sampling.contextTokens} tokens`;
    const usage = dropImpossibleFigures({ ...reply.usage, cost: null }, model, provider.warn);
    return { message, reply: { ...reply, usage } };
  };

  let measured = false;
  return {
    info: () => info,
    converse: (briefing) => openConversation(briefing, ask, { namesResults: true }),
    async load(signal) {
      // Loaded by somebody else, it may have another context size, and would be loaded again on our clock.
      if (measured && (await resident())) return;
      if (!RUNS_IN_CLOUD.test(model)) await provider.makeRoom?.(signal);
      const { failure } = await chat({ messages: [] }, signal);
      if (failure) replyToFailure(failure);
      const loaded = await resident();
      measured = true;
      info.loadedBytes = loaded?.size ?? info.loadedBytes;
      info.vramBytes = loaded?.size_vram ?? info.vramBytes;
      // Ollama lowers a window that is longer than the model was trained for.
      info.sampling.contextTokens = loaded?.context_length || info.sampling.contextTokens;
    },
    async unload() {
      await probe(provider, "/api/generate", z.unknown(), { model, keep_alive: 0 });
      for (const deadline = Date.now() + UNLOAD_PATIENCE_MS; Date.now() < deadline && (await resident()); )
        await sleep(100);
    },
    isReachable: async () => (await probe(provider, "/api/tags", Tags)) !== undefined,
  };
}
