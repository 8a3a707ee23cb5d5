import type { ModelInfo } from "./schema.ts";

/** A record names both of OpenAI's dialects "openai". This field for the output limit is the Responses API's alone. */
export const RESPONSES_LIMIT_FIELD = "max_output_tokens";

export function usesResponses({ sampling }: Pick<ModelInfo, "sampling">): boolean {
  return sampling.maxOutputField === RESPONSES_LIMIT_FIELD;
}

/** The tiers of a run that names none. */
export const TIERS = { local: "local", hosted: "hosted", agent: "agent" };
/** The provider of an OpenAI-compatible server on its owner's network, whose address is not recorded. */
export const SELF_HOSTED = "self-hosted";

/** Services whose addresses do not start with `api.`, as most do. */
const SERVICES = [
  "openrouter.ai",
  "googleapis.com",
  "openai.azure.com",
  "ai.azure.com",
  "cognitiveservices.azure.com",
  "aliyuncs.com",
  "huggingface.co",
  "nvidia.com",
  "ollama.com",
  "vercel.sh",
  "cloudflare.com",
  "github.ai",
  "requesty.ai",
];

/** Any other public address may be its owner's own machine. */
function isPlainlyHosted({ api, provider, name }: ModelInfo): boolean {
  if (api !== "ollama" && api !== "openai") return false;
  // A local Ollama passes such a model's requests on to its maker's service.
  const isOllamaCloud = name.includes(":") && /[:-]cloud$/.test(name);
  const host = `.${provider}`;
  return isOllamaCloud || host.startsWith(".api.") || SERVICES.some((service) => host.endsWith(`.${service}`));
}

/** Whether somebody else's machine ran the model, whatever its tier is called. */
export function isHosted(model: ModelInfo): boolean {
  const tier = model.tier.toLowerCase();
  const hasPublicAddress = model.api === "openai" && model.provider !== null && model.provider !== SELF_HOSTED;
  return isPlainlyHosted(model) || tier === TIERS.hosted || (hasPublicAddress && tier !== TIERS.local);
}

/** A record may say `local` only because its run named no tier. */
export function withTrueTier(model: ModelInfo): ModelInfo {
  return model.tier === TIERS.local && isPlainlyHosted(model) ? { ...model, tier: TIERS.hosted } : model;
}

/** A model of which nothing is known but what is given. */
export function blankInfo(known: Pick<ModelInfo, "name" | "api" | "tier"> & Partial<ModelInfo>): ModelInfo {
  return {
    provider: null,
    providerVersion: null,
    digest: null,
    family: null,
    parameterSize: null,
    quantization: null,
    loadedBytes: null,
    vramBytes: null,
    sampling: { temperature: null, contextTokens: null, maxOutputTokens: null, maxOutputField: null, extra: {} },
    ...known,
  };
}
