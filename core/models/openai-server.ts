import { z } from "zod";
import { withoutHome } from "../record/paths.ts";
import { SetupError } from "../system/errors.ts";
import { quoted } from "../system/log.ts";
import { OptionalText } from "./dialect.ts";
import type { Failure } from "./failures.ts";
import type { Model } from "./model.ts";
import { connectOpenAi, pickDialect, recognizeOllama, type ServedModel } from "./openai.ts";
import type { Provider } from "./provider.ts";
import { toolboxOf } from "./toolbox.ts";
import { send } from "./transport.ts";

const MAX_NAMES_SHOWN = 20;
/** The least that the Responses API takes. */
const PROBE_TOKENS = 16;

const Entries = z.array(
  z.object({ id: z.string(), owned_by: OptionalText, max_model_len: z.int().positive().optional().catch(undefined) }),
);
const Listing = z.union([z.object({ data: Entries }).transform(({ data }) => data), Entries]);
type Listing = z.infer<typeof Listing>;

interface Listed {
  /** Undefined where there was no answer. */
  status: number | undefined;
  models: Listing | undefined;
}

async function list(provider: Provider): Promise<Listed> {
  const answer = await send(provider, (client) => client.models.list()).catch(() => undefined);
  return { status: answer?.status, models: answer?.status === 200 ? Listing.safeParse(answer.body).data : undefined };
}

/** The provider with the /v1 that its address lacks, if only then does it list its models. */
async function locate(given: Provider): Promise<{ provider: Provider; listed: Listed }> {
  const listed = await list(given);
  const { url } = given.endpoint;
  if (listed.models || ![200, 404, 405].includes(listed.status ?? 0) || /\/v\d/.test(new URL(url).pathname))
    return { provider: given, listed };
  const provider = { ...given, endpoint: { ...given.endpoint, url: `${url}/v1` } };
  const there = await list(provider);
  if (!there.models && there.status !== 401) return { provider: given, listed };
  given.warn?.(`${url} is not an OpenAI-compatible API, so ${provider.endpoint.url} is used.`);
  return { provider, listed: there };
}

/** Where the list never worked, the chat route is sent an empty request, which a live server refuses at once. */
async function isAnswering(provider: Provider, listed: Listed): Promise<boolean> {
  const isLive = (status: number | undefined): boolean => status !== undefined && status < 500;
  if (isLive(listed.status)) return isLive((await list(provider)).status);
  const answer = await send(provider, (client) => pickDialect(provider.api).create(client, {})).catch(() => undefined);
  return isLive(answer?.status);
}

function throwIfMisconfigured(provider: Provider, name: string, failure: Failure, models: Listing): void {
  const { url } = provider.endpoint;
  if (failure.means === "bad_key") {
    const fix = provider.apiKey ? "Check ARENA_API_KEY." : "Set ARENA_API_KEY.";
    throw new SetupError(`${url} refused the key (${quoted(failure.message)}). ${fix}`, { unavailable: true });
  }
  if (failure.means !== "bad_setup") return;
  if (failure.advice || models.length === 0) {
    const fix = failure.advice ?? "Check --base-url, which usually ends in /v1, and --models.";
    throw new SetupError(`${url} cannot serve ${name} (${quoted(failure.message)}). ${fix}`);
  }
  const names = models.slice(0, MAX_NAMES_SHOWN).map(({ id }) => withoutHome(id));
  throw new SetupError(`${url} has no model "${name}". Among its models: ${names.join(", ")}.`);
}

/** Stops on a server that is down, a refused key, or a route or model that the server does not have. */
async function tryModel(provider: Provider, { name, id }: ServedModel, listed: Listed): Promise<void> {
  const { create, request, limitField } = pickDialect(provider.api);
  const body = { ...request([{ role: "user", content: "Hi" }], toolboxOf([])), model: id, [limitField]: PROBE_TOKENS };
  // This request may load the model. A server that has not answered may not be there at all.
  if (listed.models) await provider.makeRoom?.();
  const answer = await send(provider, (client) => create(client, body)).catch((error: Error) => {
    // A server that has answered once may be slow to load a model.
    if (listed.status !== undefined) return undefined;
    throw new SetupError(`Cannot reach ${provider.endpoint.url}: ${error.message}. Check --base-url.`, {
      unavailable: true,
    });
  });
  if (answer?.failure) throwIfMisconfigured(provider, name, answer.failure, listed.models ?? []);
  if (answer?.status === 200 && typeof answer.body === "string" && /^\s*</.test(answer.body))
    throw new SetupError(`${provider.endpoint.url} answers with a web page. Give --base-url the API's own address.`);
}

/**
 * Finds the server's API and its models. The list of models only helps: not every server has one, or opens it to the
 * key that its chat route takes. Where it leaves a doubt, that route is asked.
 */
export async function connectServer(
  given: Provider,
  names: string[] | undefined,
  asksAll: boolean,
): Promise<{ provider: Provider; models: Model[] }> {
  if (!names) throw new SetupError(`--api ${given.api} has no default models. Name yours with --models.`);
  const { provider: located, listed } = await locate(given);
  const provider = { ...located };
  const models = listed.models ?? [];
  // Ollama gives a model's namespace as its owner, which for those of its own library is "library".
  const owners = models.map(({ owned_by }) => owned_by);
  if (owners.includes("vllm")) provider.server = "vllm";
  else if (owners.includes("library") || (listed.models && new URL(provider.endpoint.url).port === "11434"))
    recognizeOllama(provider);
  // A name that is not listed may still be an alias. With no list at all, the run's first request tells as much.
  const isInDoubt = listed.models ? models.length > 0 : [undefined, 200, 401, 403].includes(listed.status);
  const served: ServedModel[] = [];
  for (const name of names) {
    const entry = models.find(({ id }) => id === name) ?? models.find(({ id }) => withoutHome(id) === name);
    const model = {
      name: withoutHome(name),
      id: entry?.id ?? name,
      window: entry?.max_model_len,
      isReachable: () => isAnswering(provider, listed),
    };
    if (!entry && (isInDoubt || asksAll)) await tryModel(provider, model, listed);
    served.push(model);
  }
  return { provider, models: served.map((model) => connectOpenAi(provider, model)) };
}
