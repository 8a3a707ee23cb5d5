import OpenAI from "openai";
import { z } from "zod";
import { isObject } from "../record/json.ts";
import { blankInfo } from "../record/model-info.ts";
import type { Sampling, Usage } from "../record/schema.ts";
import { type Endpoint, isPrivateHost } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { readCall, WireCall } from "./calls.ts";
import { errorText, isUnknownModel, ProviderError, replyToFailure } from "./failures.ts";
import type { Briefing, Conversation, Fault, Model, Reply } from "./model.ts";
import { toolboxOf } from "./toolbox.ts";
import { PROBE_TIMEOUT_MS, unreachable } from "./transport.ts";
import { addTurn } from "./turns.ts";

const figure = z.number().min(0).nullish().catch(undefined);
const words = z.string().nullish().catch(undefined);
const Parts = z.array(z.looseObject({ type: z.string(), text: words }));
const Choice = z.object({
  message: z.looseObject({
    content: z.union([z.string(), Parts]).nullish(),
    reasoning: words,
    reasoning_content: words,
    refusal: words,
    tool_calls: z.array(WireCall).nullish(),
  }),
  finish_reason: words,
});
const Completion = z.object({
  choices: z.tuple([Choice], Choice),
  provider: words,
  usage: z
    .object({
      prompt_tokens: figure,
      completion_tokens: figure,
      cost: figure,
      is_byok: z.boolean().nullish(),
      cost_details: z.object({ upstream_inference_cost: figure }).nullish(),
    })
    .nullish(),
});
type Completion = z.infer<typeof Completion>;

function createSdk(endpoint: Endpoint, apiKey: string | undefined): OpenAI {
  return new OpenAI({
    baseURL: endpoint.url,
    // All explicit: the SDK would otherwise send the user's OPENAI_ variables to whatever server this is.
    apiKey: apiKey ?? "none",
    organization: null,
    project: null,
    defaultHeaders: apiKey ? {} : { authorization: endpoint.headers.authorization ?? null },
    // The agent loop retries and keeps time, so that waiting is never the model's.
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: "off",
    fetch: patientFetch,
  });
}

function usageOf({ usage }: Completion): Usage {
  // With the user's own upstream key, a gateway's cost is its fee alone.
  const upstream = (usage?.is_byok && usage.cost_details?.upstream_inference_cost) || 0;
  return {
    inputTokens: usage?.prompt_tokens ?? null,
    outputTokens: usage?.completion_tokens ?? null,
    cost: typeof usage?.cost === "number" ? usage.cost + upstream : null,
  };
}

function faultOf(completion: Completion, sampling: Sampling): Fault | undefined {
  const reason = completion.choices[0].finish_reason?.toLowerCase() ?? "";
  if (reason.includes("malformed_function_call")) return { cause: "unparsable_call", detail: reason };
  if (reason === "content_filter")
    throw new ProviderError("rejected", "the provider's content filter stopped the reply");
  if (/error|abort|insufficient|cancel|timeout/.test(reason))
    throw new ProviderError("outage", `the provider broke off the reply (${reason})`);
  if (reason !== "length") return undefined;
  return {
    cause: "output_limit",
    detail: `${completion.usage?.completion_tokens ?? "unknown"} of ${sampling.maxOutputTokens} tokens`,
  };
}

/** An error that came inside a 200, at the top or in the first choice. */
function innerError(body: unknown): unknown {
  const [choice] = isObject(body) && Array.isArray(body.choices) ? body.choices : [];
  return (isObject(body) && body.error) || (isObject(choice) && choice.error);
}

/** Changes `sampling` as a refusal of what was `sent` asks, and says whether another try is worth making. */
function adapt(sampling: Sampling, sent: Sampling, refusal: string): boolean {
  if (sent.maxOutputField === "max_tokens" && /max_completion_tokens/.test(refusal) && !/too large/.test(refusal)) {
    sampling.maxOutputField = "max_completion_tokens";
  } else if (sent.temperature !== null && /temperature/i.test(refusal)) sampling.temperature = null;
  else return false;
  return true;
}

export interface OpenAiOptions {
  endpoint: Endpoint;
  apiKey: string | undefined;
  name: string;
  tier: string;
  sampling: Sampling;
}

export function connectOpenAi({ endpoint, apiKey, name, tier, ...options }: OpenAiOptions): Model {
  const sdk = createSdk(endpoint, apiKey);
  const sampling: Sampling = { ...options.sampling, contextTokens: null, maxOutputField: "max_tokens" };
  const { hostname } = new URL(endpoint.url);
  const info = blankInfo({
    name,
    api: "openai",
    tier,
    provider: isPrivateHost(hostname) ? "self-hosted" : hostname,
    sampling,
  });

  async function complete(request: object, signal: AbortSignal): Promise<Completion | Reply> {
    const sent = { ...sampling };
    const limits = {
      [sent.maxOutputField ?? "max_tokens"]: sent.maxOutputTokens,
      temperature: sent.temperature ?? undefined,
    };
    let body: unknown;
    try {
      const params = { ...limits, ...sent.extra, ...request, model: name, stream: false };
      body = await sdk.chat.completions.create(params as OpenAI.ChatCompletionCreateParamsNonStreaming, { signal });
    } catch (error) {
      if (!(error instanceof OpenAI.APIError) || !error.status) throw unreachable(error);
      const refusal = errorText(error.error) || error.message;
      if ([400, 422].includes(error.status) && adapt(sampling, sent, `${error.param} ${refusal}`))
        return complete(request, signal);
      return replyToFailure("openai", error.status, refusal, error.headers);
    }
    const inner = innerError(body);
    if (inner) return replyToFailure("openai", (isObject(inner) && Number(inner.code)) || 502, inner);
    const completion = Completion.safeParse(body).data;
    if (!completion) throw new ProviderError("outage", "the provider answered 200 without a completion");
    return completion;
  }

  function converse({ system, tools }: Briefing): Conversation {
    const messages: unknown[] = [{ role: "system", content: system }];
    const usedIds = new Set<string>();
    const toolbox = toolboxOf(tools);
    return {
      addUser: (content) => messages.push({ role: "user", content }),
      addTurn: (content) => addTurn(messages, content),
      addResult: (call, content) => messages.push({ role: "tool", content, tool_call_id: call.id }),
      async next(signal) {
        const completion = await complete({ messages, tools: toolbox.wire }, signal);
        if (!("choices" in completion)) return completion;
        const fault = faultOf(completion, sampling);
        const { message } = completion.choices[0];
        const wire = message.tool_calls ?? [];
        const calls = wire.map((call) => readCall(call, usedIds, "text", toolbox));
        const tool_calls = calls.map(({ id, name, args, raw, repairs }, index) => ({
          type: "function",
          ...wire[index],
          id,
          function: {
            ...wire[index]?.function,
            name: toolbox.wireName(name),
            arguments: repairs.length > 0 ? JSON.stringify(args) : raw,
          },
        }));
        messages.push({ ...message, role: "assistant", tool_calls: calls.length > 0 ? tool_calls : undefined });
        const { content } = message;
        return {
          text:
            (Array.isArray(content)
              ? content.map((part) => (part.type === "text" && part.text) || "").join("")
              : content) ||
            message.refusal ||
            "",
          reasoning: message.reasoning_content ?? message.reasoning ?? undefined,
          calls,
          usage: usageOf(completion),
          servedBy: completion.provider ?? undefined,
          fault,
        };
      },
    };
  }

  return {
    info: () => info,
    converse,
    isReachable: () =>
      sdk.models.list({ timeout: PROBE_TIMEOUT_MS }).then(
        () => true,
        (error) => error instanceof OpenAI.APIError && error.status < 500,
      ),
  };
}

/** Stops on a server that is down, a refused key or a model that the server does not know. */
export async function checkOpenAi(endpoint: Endpoint, apiKey: string | undefined, names: string[]): Promise<void> {
  const sdk = createSdk(endpoint, apiKey);
  const listed = await sdk.models.list({ timeout: PROBE_TIMEOUT_MS }).then(
    (page) => page.data.map((model) => model.id),
    (error): string[] => {
      if (error instanceof OpenAI.APIConnectionError) {
        throw new SetupError(`Cannot reach ${endpoint.url}: ${unreachable(error).message}. Check --base-url.`, {
          unavailable: true,
        });
      }
      if (error instanceof OpenAI.AuthenticationError) {
        const fix = apiKey ? "Check ARENA_API_KEY." : "Set ARENA_API_KEY.";
        throw new SetupError(`${endpoint.url} refused the key (HTTP 401). ${fix}`, { unavailable: true });
      }
      // Not every server lists its models.
      return [];
    },
  );
  // A name that is not listed may still be an alias, so one token is spent on finding out.
  for (const model of listed.length > 0 ? names.filter((name) => !listed.includes(name)) : []) {
    const probe = { model, messages: [{ role: "user" as const, content: "Hi" }], max_tokens: 1 };
    await sdk.chat.completions.create(probe, { timeout: PROBE_TIMEOUT_MS }).catch((error) => {
      if (error instanceof OpenAI.APIError && (error.status === 404 || isUnknownModel(error.message))) {
        throw new SetupError(
          `${endpoint.url} has no model "${model}". Among its models: ${listed.slice(0, 20).join(", ")}.`,
        );
      }
    });
  }
}
