import { ProviderError } from "../models/failures.ts";
import type { Model } from "../models/model.ts";
import type { Provider } from "../models/provider.ts";
import { SetupError } from "../system/errors.ts";
import { quoted } from "../system/log.ts";
import { ALL_BASELINES, baselineModel } from "./baselines.ts";

export interface Skipped {
  model: string;
  reason: string;
}

interface Connected {
  models: Model[];
  skipped: Skipped[];
  /** With the address at which its API was found. */
  provider: Provider;
}

export function cannotTakeTools(model: string, error: ProviderError): Skipped {
  return { model, reason: `this build of the model cannot take tools (${quoted(error.message)})` };
}

/**
 * Checks that every model can be reached, without loading any. No names means the installed default models. `asksAll`
 * is for a caller that will not go on to ask the models anything, and so would not learn of a wrong address.
 */
export async function connectModels(
  names: string[] | undefined,
  provider: Provider,
  { asksAll = false } = {},
): Promise<Connected> {
  const models = (names ?? [])
    .filter((name) => name.startsWith("baseline:"))
    .map((name) => {
      const model = baselineModel(name);
      if (!model) throw new SetupError(`There is no ${name}. The baselines are ${ALL_BASELINES.join(", ")}.`);
      return model;
    });
  const real = names?.filter((name) => !name.startsWith("baseline:"));
  const skipped: Skipped[] = [];
  if (real?.length === 0) return { models, skipped, provider };
  if (provider.api !== "ollama") {
    const { connectServer } = await import("../models/openai-server.ts");
    const found = await connectServer(provider, real, asksAll);
    return { models: [...models, ...found.models], skipped, provider: found.provider };
  }
  const { connectOllama, findInstalled } = await import("../models/ollama.ts");
  for (const installed of await findInstalled(provider, real)) {
    try {
      models.push(await connectOllama(provider, installed));
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      skipped.push(cannotTakeTools(installed.name, error));
    }
  }
  return { models, skipped, provider };
}
