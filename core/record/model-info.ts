import type { ModelInfo } from "./schema.ts";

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
