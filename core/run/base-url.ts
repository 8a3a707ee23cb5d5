import type { Api, Provider } from "../models/provider.ts";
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

/**
 * --base-url as a provider gives it. Azure's address of a deployment answers as that deployment whichever model is
 * asked for, so it is kept only for one model. Otherwise Azure's /openai/v1 is used, which needs no version.
 */
export function baseUrlOf(api: Api, text: string, label: string, models: number): Pick<Provider, "endpoint" | "query"> {
  const known = hostOf(text);
  if (api === "ollama" && known) throw new SetupError(`${label} is no Ollama's address. Pass --api openai with it.`);
  if (api === "ollama") return { endpoint: ollamaAddressOf(text, label) };

  const [address = "", search] = text.split(/\?(.*)/s);
  const query = search ? Object.fromEntries(new URLSearchParams(search)) : undefined;
  const endpoint = addressOf(address, label, { strip: OPENAI_ROUTES });
  const { origin, pathname, port } = new URL(endpoint.url);
  if (pathname === "/" && port === String(OLLAMA_PORT))
    return { endpoint: { ...endpoint, url: `${origin}/v1` }, query };
  const isShort = known && (known.path.startsWith(pathname) || pathname === "/v1" || known.also?.test(pathname));
  const { "api-version": version, ...unversioned } = query ?? {};
  const isOneDeployment = version && pathname.startsWith("/openai/deployments/") && api === "openai" && models <= 1;
  if (!isShort || isOneDeployment) return { endpoint, query };
  return { endpoint: { ...endpoint, url: origin + known.path }, query: query && unversioned };
}
