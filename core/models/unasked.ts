import { blankInfo } from "../record/model-info.ts";
import { withoutHome } from "../record/paths.ts";
import type { ModelInfo } from "../record/schema.ts";
import type { Provider } from "./provider.ts";

/** A provider's model as far as the settings describe it. No request is sent. */
export async function unaskedInfo(name: string, provider: Provider): Promise<ModelInfo> {
  if (provider.api === "ollama") {
    const sampling = { ...provider.sampling, maxOutputField: "num_predict" };
    return blankInfo({ name, api: "ollama", tier: provider.tier, provider: "ollama", sampling });
  }
  const { connectOpenAi } = await import("./openai.ts");
  const served = { name: withoutHome(name), id: name, window: undefined, isReachable: async () => false };
  return connectOpenAi(provider, served).info();
}
