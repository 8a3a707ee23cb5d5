import { keyOf } from "../record/json.ts";
import type { BaseSettings } from "./settings.ts";

/** Variables by which an agent program is told where its model runs, such as OPENAI_BASE_URL. */
const ADDRESS_VARIABLE = /URL|HOST|BASE|ENDPOINT/i;
/** A local Ollama passes such a model's requests on to its maker's service. */
const OLLAMA_CLOUD = /[:-]cloud$/i;

/**
 * Who gets a run's tasks, as a digest, since a command may hold a key. Undefined where only scripts play, which send
 * them nowhere.
 */
export async function digestRecipient({ agent, models, provider }: BaseSettings): Promise<string | undefined> {
  if (agent)
    return keyOf([agent.command, Object.entries(agent.variables).filter(([name]) => ADDRESS_VARIABLE.test(name))]);
  if (models?.every((name) => name.startsWith("baseline:"))) return undefined;
  return keyOf([provider.endpoint.url, models?.some((name) => OLLAMA_CLOUD.test(name)) ?? false]);
}
