import { normalName } from "../../ranking/trial.ts";
import { canonical } from "../../record/json.ts";
import { labelOf, type Suite } from "../../tasks/suite.ts";
import type { Conditions, Effort, Known } from "../known.ts";

/** Machines and providers change, so older attempts at a scenario say less. */
const LATEST = 10;

/** What earlier trials tell of one model. */
export interface History {
  efforts: Effort[];
  /** How those trials differ from this run, in words that follow "played with". */
  differences: string[];
}

/** Without these, a trial tells nothing. `extra` is among them since it turns thinking on and off. */
function essenceOf({ model, surface }: Conditions): string {
  return canonical([normalName(model.name), model.api, model.provider, model.sampling.extra, surface.name]);
}

function differencesOf(then: Conditions, now: Conditions): string[] {
  const differ = (was: unknown, is: unknown): boolean => was !== null && is !== null && was !== is;
  const limitsOf = ({ limits, model }: Conditions): string => canonical([limits, model.sampling.maxOutputTokens]);
  // A record names ComfyUI's GPU, which a model on the same machine shares.
  const isLocal = now.model.api === "ollama" || now.model.provider === "self-hosted";
  const gpuOf = ({ server }: Conditions): string | null => (isLocal && server.kind === "real" ? server.gpu : null);
  const differences = {
    "other limits": differ(limitsOf(then), limitsOf(now)),
    "other weights": differ(then.model.digest, now.model.digest),
    "another GPU": differ(gpuOf(then), gpuOf(now)),
  };
  return Object.entries(differences).flatMap(([words, holds]) => (holds ? [words] : []));
}

/** For each scenario, the model's latest attempts among those that were played most like this run's. */
export function historyOf(known: Known[], suite: Suite, now: Conditions): History {
  const essence = essenceOf(now);
  // A baseline's trials may also be the folder's own.
  const distinct = [...new Map(known.map((trial) => [trial.id, trial])).values()];
  const alike = distinct.filter((trial) => trial.suite === labelOf(suite) && essenceOf(trial.conditions) === essence);
  const played = alike.flatMap(({ conditions, finished }) => {
    const differences = differencesOf(conditions, now);
    return finished.filter(({ cause }) => cause !== "not_offered").map((effort) => ({ effort, differences }));
  });
  const chosen = suite.scenarios.flatMap(({ id }) => {
    const own = played.filter(({ effort }) => effort.scenario === id);
    const fewest = own.reduce((least, { differences }) => Math.min(least, differences.length), Infinity);
    return own.filter(({ differences }) => differences.length === fewest).slice(-LATEST);
  });
  return {
    efforts: chosen.map(({ effort }) => effort),
    differences: [...new Set(chosen.flatMap(({ differences }) => differences))],
  };
}
