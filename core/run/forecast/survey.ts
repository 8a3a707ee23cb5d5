import { unaskedInfo } from "../../models/unasked.ts";
import { connectAgents, termsForAgents } from "../../players/agent/agent.ts";
import { requireCostFigures } from "../../players/budget.ts";
import { connectModels } from "../../players/connect.ts";
import { groupBy } from "../../ranking/stats.ts";
import { normalName } from "../../ranking/trial.ts";
import { mapStrings } from "../../record/json.ts";
import type { ModelInfo } from "../../record/schema.ts";
import type { Warn } from "../../store/results/files.ts";
import { SetupError } from "../../system/errors.ts";
import { redactorFor } from "../../system/log.ts";
import { profileFor } from "../../tools/roles.ts";
import type { Conditions } from "../known.ts";
import { beyondSandbox, withoutFamilies } from "../offer.ts";
import { NO_MODEL_LEFT } from "../run.ts";
import type { Settings } from "../settings.ts";
import { OWN_SURFACES, openSurface, serverProfileOf } from "../surface.ts";
import { type ComfyTarget, checkpointOfSuite, openComfyTarget, serverText } from "../target.ts";

/** Which of a run's conditions were learnt from their source. The others are as the settings suggest. */
export interface Seen {
  server: boolean;
  models: boolean;
  toolText: boolean;
}

/** What can be learnt of a run without a token or a render. */
export interface Survey {
  where: string;
  /** One for each model that would play. */
  players: Conditions[];
  seen: Seen;
}

function isUnavailable(error: unknown): error is SetupError {
  return error instanceof SetupError && error.unavailable;
}

async function askedModels(names: string[] | undefined, { provider }: Settings, warn: Warn): Promise<ModelInfo[]> {
  const { models, skipped } = await connectModels(names, provider);
  for (const { model, reason } of skipped) warn(`${model} would be skipped: ${reason}`);
  return models.map((model) => model.info());
}

async function unaskedModels(names: string[], settings: Settings, warn: Warn): Promise<ModelInfo[]> {
  const scripted = names.filter((name) => name.startsWith("baseline:"));
  const real = names.filter((name) => !scripted.includes(name));
  // To Ollama, "Qwen3" and "qwen3:latest" are one model.
  const distinct = settings.provider.api === "ollama" ? groupBy(real, normalName).map(([name]) => name) : real;
  const infos = await Promise.all(distinct.map((name) => unaskedInfo(name, settings.provider)));
  return [...(await askedModels(scripted, settings, warn)), ...infos];
}

async function surveyModels(
  settings: Settings,
  checkpoint: string,
  warn: Warn,
): Promise<{ models: ModelInfo[]; isSeen: boolean }> {
  const { agent, suite, provider, models: names } = settings;
  if (agent) {
    const agents = await connectAgents(agent, { suite, checkpoint, redact: redactorFor(settings) });
    return { models: agents.map((item) => item.info()), isSeen: true };
  }
  // Such a server tells nothing that a plan depends on, and to check a name there may cost tokens.
  if (names && provider.api !== "ollama") return { models: await unaskedModels(names, settings, warn), isSeen: true };
  try {
    return { models: await askedModels(names, settings, warn), isSeen: true };
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    if (!names) throw new SetupError(`${error.message} A dry run can do without it, if --models names the models.`);
    warn(`${error.message} The count assumes that each model is installed, and takes tools.`);
    return { models: await unaskedModels(names, settings, warn), isSeen: false };
  }
}

async function surveySurface(
  settings: Settings,
  target: ComfyTarget | undefined,
): Promise<{ surface: Conditions["surface"]; isSeen: boolean }> {
  const own = OWN_SURFACES.get(settings.tools.toLowerCase());
  if (own) return { surface: (await own(settings.suite)).info, isSeen: true };
  // Only a resume depends on a tool server's text, so only a resume starts the server.
  if (target && settings.resume) return { surface: (await openSurface(target, settings)).info, isSeen: true };
  const server = await serverProfileOf(settings);
  const profile = profileFor(server, settings.suite);
  return { surface: { name: server.name, toolTextHash: "", profile }, isSeen: false };
}

async function surveyOn(target: ComfyTarget | undefined, settings: Settings, warn: Warn): Promise<Survey> {
  const checkpoint = checkpointOfSuite(settings.suite) ?? settings.checkpoint ?? "";
  const server = target?.server ?? { kind: "real", checkpoint, gpu: null };
  const { models, isSeen: areModelsSeen } = await surveyModels(settings, server.checkpoint, warn);
  requireCostFigures(settings, models);
  if (models.length === 0) throw new SetupError(NO_MODEL_LEFT);

  const { surface, isSeen: isToolTextSeen } = await surveySurface(settings, target);
  const withheld = target ? await beyondSandbox(target, settings.suite) : new Map();
  const terms = { profile: withoutFamilies(surface.profile, withheld), limits: settings.limits };
  const { profile, limits } = settings.agent ? termsForAgents(terms) : terms;
  const shared = { server, limits, surface: { ...surface, profile } };
  return {
    where: target ? serverText(target.server) : "ComfyUI",
    players: models.map((model) => ({ ...shared, model: mapStrings(model, redactorFor(settings)) })),
    seen: { server: target !== undefined, models: areModelsSeen, toolText: isToolTextSeen },
  };
}

/** A service that is down is a warning. A mistake in the settings is the error that it would be in a run. */
export async function survey(
  settings: Settings,
  { warn, signal }: { warn: Warn; signal: AbortSignal },
): Promise<Survey> {
  const target = await openComfyTarget(settings, { signal }).catch((error) => {
    if (!isUnavailable(error)) throw error;
    warn(`${error.message} The dry run goes on without it.`);
    return undefined;
  });
  try {
    return await surveyOn(target, settings, warn);
  } finally {
    await target?.close();
  }
}
