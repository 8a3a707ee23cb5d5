import type { Api } from "../models/provider.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { addressOf } from "./typed.ts";

const OLLAMA_PORT = 11434;
const OLLAMA_ROUTES = /(\/v1)?(\/chat\/completions)?$|\/api(\/chat|\/generate|\/tags)?$/;
/** A provider's page often shows one whole route. */
const OPENAI_ROUTES = /\/(chat\/completions|responses)$|(?<=\/v\d\w*)\/(completions|messages|models)$/;

/** Where hosts keep their OpenAI-compatible API, and the other paths that their consoles and manuals show. */
const HOSTS: { host: RegExp; path: string; also?: RegExp }[] = [
  { host: /^api\.(openai|anthropic)\.com$/, path: "/v1" },
  { host: /^openrouter\.ai$/, path: "/api/v1" },
  { host: /^api\.groq\.com$/, path: "/openai/v1" },
  { host: /^generativelanguage\.googleapis\.com$/, path: "/v1beta/openai", also: /^\/v1(beta)?\/models\// },
  {
    host: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    path: "/openai/v1",
    also: /^\/openai\/deployments\//,
  },
];

function hostOf(address: string): (typeof HOSTS)[number] | undefined {
  const url = URL.parse(address.includes("://") ? address : `https://${address}`);
  return HOSTS.find(({ host }) => host.test(url?.hostname ?? ""));
}

export function ollamaAddressOf(text: string, label: string): Endpoint {
  return addressOf(text, label, { port: OLLAMA_PORT, strip: OLLAMA_ROUTES });
}

/** --base-url as a provider gives it. */
export function baseUrlOf(api: Api, text: string, label: string): Endpoint {
  const known = hostOf(text);
  if (/[?&][\w-]*(key|token)=/i.test(text))
    throw new SetupError(`${label} must not hold the key. Leave out its "?" part, and put the key in ARENA_API_KEY.`);
  if (api === "ollama" && known) throw new SetupError(`${label} is no Ollama's address. Pass --api openai with it.`);
  if (api === "ollama") return ollamaAddressOf(text, label);

  // Azure's /openai/v1 needs no version.
  const endpoint = addressOf(known ? text.replace(/\?api-version=[\w.-]*$/, "") : text, label, {
    strip: OPENAI_ROUTES,
  });
  const { origin, pathname, port } = new URL(endpoint.url);
  if (pathname === "/" && port === String(OLLAMA_PORT)) return { ...endpoint, url: `${origin}/v1` };
  const isShort = known && (known.path.startsWith(pathname) || pathname === "/v1" || known.also?.test(pathname));
  return isShort ? { ...endpoint, url: origin + known.path } : endpoint;
}
