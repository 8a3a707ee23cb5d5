import { ProviderError } from "../models/failures.ts";
import type { Model } from "../models/model.ts";
import type { Provider } from "../models/provider.ts";
import { SetupError } from "../system/errors.ts";
import { quoted } from "../system/log.ts";
import { ALL_BASELINES, baselineModel } from "./baselines.ts";

const DEFAULT_MODELS = ["gemma4:e4b", "gemma4:e2b", "qwen3:8b", "qwen3:4b", "llama3.1:8b"];

export interface Skipped {
  model: string;
  reason: string;
}

export interface Connected {
  models: Model[];
  skipped: Skipped[];
  /** With the address at which its API was found. */
  provider: Provider;
}

export function cannotTakeTools(model: string, error: ProviderError): Skipped {
  return { model, reason: `this build of the model cannot take tools (${quoted(error.message)})` };
}

async function connectToOllama(names: string[] | undefined, provider: Provider, skipped: Skipped[]): Promise<Model[]> {
  const { connectOllama, findInstalled, listInstalled } = await import("../models/ollama.ts");
  const all = await listInstalled(provider);
  const have = `Installed: ${all.map((model) => model.name).join(", ") || "none"}.`;
  const wanted = names ?? DEFAULT_MODELS.filter((name) => findInstalled(all, name));
  if (wanted.length === 0) {
    throw new SetupError(
      `None of the default models (${DEFAULT_MODELS.join(", ")}) is installed. Name yours with --models. ${have}`,
    );
  }
  const chosen = wanted.map((name) => {
    const installed = findInstalled(all, name);
    if (!installed) throw new SetupError(`The model "${name}" is not installed. Run \`ollama pull ${name}\`. ${have}`);
    return installed;
  });
  const models: Model[] = [];
  for (const installed of new Set(chosen)) {
    try {
      models.push(await connectOllama(provider, installed));
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      skipped.push(cannotTakeTools(installed.name, error));
    }
  }
  return models;
}

async function connectToOpenAi(
  names: string[] | undefined,
  given: Provider,
  asksAll: boolean,
): Promise<Omit<Connected, "skipped">> {
  if (!names) throw new SetupError(`--api ${given.api} has no default models. Name yours with --models.`);
  const [{ connectOpenAi }, { findModels }] = await Promise.all([
    import("../models/openai.ts"),
    import("../models/openai-server.ts"),
  ]);
  const { provider, served } = await findModels(given, names, asksAll);
  return { provider, models: served.map((model) => connectOpenAi(provider, model)) };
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
  const found =
    provider.api === "ollama"
      ? { provider, models: await connectToOllama(real, provider, skipped) }
      : await connectToOpenAi(real, provider, asksAll);
  return { models: [...models, ...found.models], skipped, provider: found.provider };
}
