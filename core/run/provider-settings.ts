import { APIS, type Provider } from "../models/provider.ts";
import { isObject, tryJson } from "../record/json.ts";
import { TIERS } from "../record/model-info.ts";
import type { Sampling } from "../record/schema.ts";
import { type Endpoint, isPrivateHost } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { baseUrlOf, ollamaAddressOf } from "./base-url.ts";
import type { Environment, Typed } from "./options.ts";
import { choiceOf, decimal, listOf, readerOf, secretOf, short, switchOf, unquote, whole } from "./typed.ts";

const MAX_EXTRA_LENGTH = 2_000;
/** The loop owns these fields of a request. */
const RESERVED = ["model", "messages", "tools", "stream", "truncate", "shift"];

function extraOf(text: string, label: string): Sampling["extra"] {
  const extra = tryJson(text);
  if (!isObject(extra) || JSON.stringify(extra).length > MAX_EXTRA_LENGTH) {
    throw new SetupError(
      `${label} must be a JSON object of at most ${MAX_EXTRA_LENGTH} characters, such as {"reasoning_effort": "low"}.`,
    );
  }
  const reserved = RESERVED.find((name) => name in extra);
  if (reserved === "stream") throw new SetupError(`${label} cannot set "stream". Use --stream.`);
  if (reserved) throw new SetupError(`${label} cannot set "${reserved}": the arena sends that field itself.`);
  return extra as Sampling["extra"];
}

/** So that --api responses is all that a command has to change. */
function forResponses({ reasoning_effort: effort, ...extra }: Sampling["extra"]): Sampling["extra"] {
  if (effort === undefined) return extra;
  return { ...extra, reasoning: { effort, ...(isObject(extra.reasoning) && extra.reasoning) } };
}

function tierAt({ url }: Endpoint): string {
  const { hostname } = new URL(url);
  // These are no part of `isPrivateHost`, which goes into rows' keys.
  const isOwn = isPrivateHost(hostname) || /\.(fritz\.box|localdomain|svc)$/.test(hostname);
  return isOwn ? TIERS.local : TIERS.hosted;
}

export function providerOf(typed: Typed, env: Environment): Provider {
  const { read, need } = readerOf(typed);
  const api = need("api", (text, label) => choiceOf(text, label, APIS));
  const ollama = (): Endpoint => {
    const endpoint = ollamaAddressOf(unquote(env.OLLAMA_HOST ?? "") || "127.0.0.1", "OLLAMA_HOST");
    return api === "ollama" ? endpoint : { ...endpoint, url: `${endpoint.url}/v1` };
  };
  const extra = read("extra", extraOf) ?? {};
  const models = read("models", listOf)?.length ?? 0;
  const given = read("base-url", (text, label) => baseUrlOf(api, text, label, models));
  const endpoint = given?.endpoint ?? ollama();
  return {
    api,
    endpoint,
    query: given?.query,
    apiKey: secretOf(env.ARENA_API_KEY, "ARENA_API_KEY"),
    tier: read("tier", short) ?? tierAt(endpoint),
    sampling: {
      temperature: need("temperature", decimal(0, 2)),
      contextTokens: need("context", whole(256, 10_000_000)),
      maxOutputTokens: need("max-output-tokens", whole(1, 1_000_000)),
      maxOutputField: null,
      extra: api === "responses" ? forResponses(extra) : extra,
    },
    streams: need("stream", switchOf),
    needsUsage: Boolean(read("max-cost", String) ?? read("max-tokens", String)),
  };
}
