import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { cancelLeftovers } from "../comfy/cancel.ts";
import { createRoomMaker } from "../comfy/free-models.ts";
import { memoryStore, type PictureStore } from "../episode/picture-store.ts";
import { References } from "../episode/references/references.ts";
import { connectAgents, forAgents } from "../players/agent/agent.ts";
import { createBudget, requireCostFigures, Stop } from "../players/budget.ts";
import { connectModels, type Skipped } from "../players/connect.ts";
import type { RunContext } from "../players/context.ts";
import type { Player } from "../players/play.ts";
import { seedsToReuse } from "../ranking/compare.ts";
import { isCrash } from "../ranking/crashes.ts";
import type { Gate } from "../ranking/gate.ts";
import type { Trial } from "../ranking/trial.ts";
import { messageOf } from "../record/errors.ts";
import { shareOf } from "../record/fit.ts";
import { plural } from "../record/text.ts";
import type { Warn } from "../store/results/files.ts";
import { abandonedTrials } from "../store/results/journal.ts";
import { folderStore } from "../store/results/pictures.ts";
import { type Results, rebuildReports } from "../store/results/reports.ts";
import { DiskError, withDiskCause } from "../system/disk.ts";
import { SetupError } from "../system/errors.ts";
import { keepOutOfLog, redactorFor } from "../system/log.ts";
import { isPictureSuite, labelOf, weightOf } from "../tasks/suite.ts";
import { secretsIn } from "./extra-secrets.ts";
import { earlierTrials, gateOf } from "./gates.ts";
import { beyondSandbox, withoutScenarios } from "./offer.ts";
import { type Assignment, planTrials, releaseTrials } from "./plan.ts";
import { type Played, type Progress, playAll } from "./schedule.ts";
import type { Settings } from "./settings.ts";
import { findServerProfile, openSurface, requireToolsForOracle } from "./surface.ts";
import { type ComfyTarget, describeServer, tryCheckpoint, withComfyTarget } from "./target.ts";

export interface RunOptions {
  progress: Progress;
  signal: AbortSignal;
  /** Told the tags of the jobs that the run may send, before it sends any, for whoever cleans up after a kill. */
  onTags?(tags: string[]): void;
  /** Given what a run has finished, before the error that ended it is thrown. */
  onPartial?(outcome: Outcome, error: unknown): Promise<void> | void;
  retryUnitMs?: number;
  toolTimeoutMs?: number;
}

export interface Outcome {
  /** The whole folder's, and this run's own. */
  results: Results;
  trials: Trial[];
  skipped: Skipped[];
  /** Why the run did not do all that was asked, ERRORs included. */
  shortfall: string | undefined;
  gate: Gate | undefined;
  spent: { tokens: number; cost: number };
}

export async function createRunContext(
  target: ComfyTarget,
  settings: Settings,
  options: Omit<RunOptions, "progress">,
  store: PictureStore = memoryStore(),
): Promise<RunContext> {
  const { signal, retryUnitMs = 1_000, toolTimeoutMs = 120_000 } = options;
  const { suite } = settings;
  const withheld = await beyondSandbox(target, suite);
  // A tool server may repeat the keys that its profile gives it, in a result or an error.
  const { command, env, url, headers } = (await findServerProfile(settings)) ?? {};
  const profileSecrets = secretsIn([command, env, url, headers]);
  keepOutOfLog({ secrets: profileSecrets });
  const surface = withoutScenarios(await openSurface(target, settings), withheld);
  return {
    suite,
    share: shareOf([surface.info, suite.manifest], weightOf(suite)),
    services: target.services,
    surface,
    references: new References(target.services, store, signal),
    withheld,
    checkpoint: target.server.checkpoint,
    limits: settings.limits,
    budget: createBudget(settings),
    redact: redactorFor({ ...settings, secrets: [...settings.secrets, ...profileSecrets] }),
    signal,
    retryUnitMs,
    toolTimeoutMs,
  };
}

function shortfallOf(assignments: Assignment[], trials: Trial[], { failure, skipped }: Played): string | undefined {
  if (failure) return `The run stopped: ${messageOf(failure)}.`;
  const errors = trials.flatMap((trial) => trial.results).filter((result) => result.verdict === "ERROR");
  const mend = errors.some(isCrash) ? " The tool server broke, and needs mending first." : "";
  if (errors.length > 0) return `${plural(errors.length, "attempt")} ended in ERROR.${mend}`;
  const playing = assignments.filter(({ model }) => !skipped.some((item) => item.model === model.info().name));
  const isOwed = (id: string): boolean => trials.find((trial) => trial.id === id)?.owed !== 0;
  return playing.some(({ trialIds }) => trialIds.some(isOwed)) ? "Some trials are unfinished." : undefined;
}

/** A disk without room stops a run as an outage does: nothing is wrong with its settings. */
function stopForRoom(error: unknown): Stop | undefined {
  const fault = withDiskCause(error, tmpdir());
  if (!(fault instanceof DiskError && fault.lacksRoom)) return undefined;
  return new Stop(
    `cannot write in ${fault.where}. Finished attempts are kept. ${fault.fix}, then run again with --resume`,
  );
}

/** Passes each line on the first time that it is said: a run reads its folder more than once. */
function once(warn: Warn): Warn {
  const said = new Set<string>();
  return (line) => {
    if (!said.has(line)) warn(line);
    said.add(line);
  };
}

async function connectPlayers(
  settings: Settings,
  { server, services }: ComfyTarget,
  warn: Warn,
): Promise<{ models: Player[]; skipped: Skipped[] }> {
  const { agent, suite, provider } = settings;
  const context = { suite, checkpoint: server.checkpoint, redact: redactorFor(settings) };
  if (agent) return { models: await connectAgents(agent, context), skipped: [] };
  const makeRoom = createRoomMaker(services.comfy, provider.endpoint.url);
  return connectModels(settings.models, { ...provider, warn, makeRoom });
}

async function play(
  settings: Settings,
  target: ComfyTarget,
  before: Trial[] | undefined,
  options: RunOptions,
): Promise<Outcome> {
  const { progress, signal } = options;
  const { server } = target;
  const { agent } = settings;
  if (settings.typed.context && settings.provider.api !== "ollama")
    progress.warn("--context only applies to --api ollama. Set the window on the server.");
  const { models, skipped } = await connectPlayers(settings, target, progress.warn);
  requireCostFigures(
    settings,
    models.map((model) => model.info()),
  );
  const saySkipped = ({ model, reason }: Skipped): void => progress.warn(`${model} is skipped: ${reason}`);
  skipped.forEach(saySkipped);
  const nobody = new SetupError("No model is left to run. Choose one that takes tools.");
  if (models.length === 0) throw nobody;
  const ownLoop = await createRunContext(target, settings, options, folderStore(settings.out));
  requireToolsForOracle(settings, ownLoop.surface);
  const context = agent ? forAgents(ownLoop) : ownLoop;
  for (const problem of context.surface.server?.problems ?? []) progress.warn(problem);
  const where = describeServer(server);
  // A picture suite names its own models, and its references try them.
  const namesModels = isPictureSuite(settings.suite);
  const means = `${namesModels ? "" : `${server.checkpoint} and `}the ${context.surface.info.name} tools`;
  progress.say(`Playing ${labelOf(settings.suite)} on ${where}, with ${means}${agent ? ", as an agent program" : ""}.`);

  const tag = randomUUID();
  options.onTags?.([tag]);
  if (settings.resume) await cancelLeftovers(target.services.comfy, await abandonedTrials(settings.out));
  if (!namesModels) await tryCheckpoint(target, tag, signal);
  const seedsFor = (model: Player): number[] | undefined =>
    before && seedsToReuse(before, model.info(), settings.suite);
  const assignments = await planTrials(models, { settings, context, server, seedsFor, warn: progress.warn });
  const planned = assignments.flatMap(({ journals }) => journals.map(({ head }) => head));
  options.onTags?.(planned.map(({ id }) => id));
  const played = await playAll(context, assignments, {
    concurrency: settings.concurrency,
    progress,
  }).finally(() => releaseTrials(settings.out, assignments));
  played.skipped.forEach(saySkipped);
  // No report could be written either.
  const noRoom = stopForRoom(played.failure);
  if (noRoom) throw noRoom;

  const results = await rebuildReports(settings.out, progress.warn);
  const ids = new Set(assignments.flatMap(({ trialIds }) => trialIds));
  const trials = results.trials.filter((trial) => ids.has(trial.id));
  const shortfall = shortfallOf(assignments, trials, played);
  const allSkipped = [...skipped, ...played.skipped];
  const doubts = [
    shortfall ?? [],
    played.refusals.map(messageOf),
    allSkipped.map(({ model }) => `${model} was skipped.`),
  ];
  const gate = gateOf({ ...settings, before, trials, planned, doubts: doubts.flat() });
  const outcome = { results, trials, skipped: allSkipped, shortfall, gate, spent: context.budget.spent };

  const fatal = played.failure === undefined || played.failure instanceof Stop ? [] : [played.failure];
  const [error, ...others] = [
    ...fatal,
    ...played.refusals,
    ...(played.skipped.length === models.length ? [nobody] : []),
  ];
  if (!error) return outcome;
  for (const other of others) progress.warn(messageOf(other));
  if (shortfall && played.failure instanceof Stop) progress.warn(shortfall);
  if (trials.length > 0) await options.onPartial?.(outcome, error);
  throw error;
}

/** Checks the set-up, plays the trials, and rebuilds the folder's reports. */
export async function runArena(settings: Settings, options: RunOptions): Promise<Outcome> {
  const progress = { ...options.progress, warn: once((line) => options.progress.warn(line)) };
  try {
    const before = await earlierTrials(settings, progress.warn);
    return await withComfyTarget(settings, options, (target) =>
      play(settings, target, before, { ...options, progress }),
    );
  } catch (error) {
    throw stopForRoom(error) ?? error;
  }
}
