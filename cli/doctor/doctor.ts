import { randomInt, randomUUID } from "node:crypto";
import { createClient } from "../../core/comfy/client.ts";
import { createRoomMaker } from "../../core/comfy/free-models.ts";
import { kitAdvice } from "../../core/episode/references/kit-advice.ts";
import type { Model } from "../../core/models/model.ts";
import { connectAgents, forAgents } from "../../core/players/agent/agent.ts";
import { baselineModel } from "../../core/players/baselines.ts";
import { connectModels } from "../../core/players/connect.ts";
import { type Player, playAttempt } from "../../core/players/play.ts";
import { totalsOf } from "../../core/ranking/trial.ts";
import { isOffered } from "../../core/record/profile.ts";
import type { Attempt, Limits } from "../../core/record/schema.ts";
import { plural, stderrLines } from "../../core/record/text.ts";
import { formatDuration } from "../../core/run/duration.ts";
import { sampleOf } from "../../core/run/offer.ts";
import { createRunContext, type RunOptions } from "../../core/run/run.ts";
import type { Progress } from "../../core/run/schedule.ts";
import type { Settings } from "../../core/run/settings.ts";
import { OWN_SURFACES } from "../../core/run/surface.ts";
import { type ComfyTarget, tryCheckpoint, withComfyTarget } from "../../core/run/target.ts";
import { SetupError } from "../../core/system/errors.ts";
import { hasContacted } from "../../core/tasks/agents.ts";
import { distanceText } from "../../core/tasks/picture-checks/tolerance.ts";
import { drawTask, isPictureSuite, labelOf, type Scenario, type Task } from "../../core/tasks/suite.ts";
import { workshop } from "../../core/tasks/suites/workshop/index.ts";
import { canOraclePlay } from "../../core/tools/surface.ts";
import { judgeTimeLimit, timeModel } from "./timing.ts";
import { checkServer } from "./tools.ts";

async function checkModels(
  settings: Settings,
  { progress }: RunOptions,
): Promise<{ models: Model[]; problem?: SetupError }> {
  // Somebody who names a tool server and no model is asking about the server.
  const isAboutServer = !settings.models && !OWN_SURFACES.has(settings.tools.toLowerCase());
  if (settings.agent || isAboutServer) return { models: [] };
  const { comfyui, provider: given } = settings;
  // As a run does, or a model would be timed on less of the card than it will have.
  const makeRoom = comfyui === "sandbox" ? undefined : createRoomMaker(createClient(comfyui), given.endpoint.url);
  const provider = { ...given, warn: progress.warn, makeRoom };
  try {
    const { models, skipped } = await connectModels(settings.models, provider, { asksAll: true });
    for (const model of models) progress.say(`ok: ${model.info().name} can be reached.`);
    for (const { model, reason } of skipped) progress.warn(`${model} would be skipped: ${reason}`);
    return { models };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    progress.warn(error.message);
    // Somebody who names no model is asking about ComfyUI.
    return { models: [], problem: settings.models && error };
  }
}

/** A suite that needs the kit stops here without it. For the ladder, its absence is only worth knowing. */
async function checkKit({ services }: ComfyTarget, settings: Settings, { progress }: RunOptions): Promise<void> {
  const isNeeded = isPictureSuite(settings.suite);
  const { suite, scenarios } = isNeeded ? settings : { suite: workshop, scenarios: workshop.scenarios };
  const advice = await kitAdvice(
    services,
    scenarios.flatMap((scenario) => sampleOf(suite, scenario) ?? []),
  );
  if (advice && isNeeded) throw new SetupError(`${advice}.`);
  if (advice) progress.say(`note: the workshop cannot be played here. ${advice}.`);
}

/** True if the command ran and came to the witness. How well it played is no matter of set-up. */
function judgeAgent(attempt: Attempt, limits: Limits, progress: Progress): boolean {
  const { result, transcript, ending } = attempt;
  const works = result.verdict !== "ERROR" && ending.cause === "answered" && hasContacted(transcript);
  if (works) progress.say("ok: the agent's command runs, reaches the witness and answers.");
  else {
    progress.warn(`The agent's command does not work: ${ending.detail || result.reason}.`);
    const stderr = transcript.findLast(({ role }) => role === "stderr")?.text;
    for (const line of stderrLines("Its", stderr)) progress.say(line);
  }
  if (works || ending.cause === "time_limit") {
    const need = `the agent spent ${formatDuration(attempt.seconds)} of its own time on ${attempt.scenario}`;
    judgeTimeLimit(need, attempt.seconds, limits, progress);
  }
  return works;
}

/** True if the servers and the tools work, and the oracle gets full marks on them. */
async function checkPlay(
  target: ComfyTarget,
  models: Model[],
  settings: Settings,
  options: RunOptions,
): Promise<boolean> {
  const { progress, signal } = options;
  const { version, gpu, checkpoint } = target.server;
  progress.say(`ok: ComfyUI ${version ?? "(unversioned)"} answers, on ${gpu}.`);
  await checkKit(target, settings, options);
  if (!isPictureSuite(settings.suite)) {
    await tryCheckpoint(target, randomUUID(), signal);
    progress.say(`ok: ${checkpoint} renders.`);
  }
  const context = await createRunContext(target, settings, options);
  const { name, version: toolsVersion } = context.surface.info;
  progress.say(`ok: the tool surface ${name} ${toolsVersion ?? "(unversioned)"} starts.`);
  // A suite folder may name no checkpoint, and a trial render needs one.
  const doToolsWork = await checkServer(
    { ...context, checkpoint: checkpoint || (target.checkpoints[0] ?? "") },
    progress,
  );
  const seed = settings.seed ?? randomInt(1_000_000);
  const draw = (scenario: Scenario): Task => drawTask(settings.suite, scenario, seed, checkpoint);
  const offered = settings.scenarios.find(({ id }) => isOffered(context.surface.info.profile, id));
  const first = offered && draw(offered);
  const llms = models.filter((item) => item.info().api !== "baseline");
  const [agent] = settings.agent ? await connectAgents(settings.agent, context) : [];
  const knowsTools = canOraclePlay(context.surface);
  const scenarios = knowsTools ? settings.scenarios : [];
  const oracle = baselineModel("baseline:oracle") as Model;
  const playOnce = async (player: Player, task: Task): Promise<Attempt> => {
    const place = { model: player.info().name, seed, scenario: task.scenario.id };
    progress.started(place);
    const attempt = await playAttempt(player === agent ? forAgents(context) : context, player, task, randomUUID());
    progress.ended(place, attempt);
    return attempt;
  };
  progress.planned(scenarios.length + (agent && first ? 1 : 0));
  const doesAgentWork = !agent || !first || judgeAgent(await playOnce(agent, first), context.limits, progress);
  const solutions: Attempt[] = [];
  for (const scenario of scenarios) solutions.push(await playOnce(oracle, draw(scenario)));
  const verdicts = solutions.map(({ result }) => result);
  const { total, max } = totalsOf(verdicts);
  const errors = verdicts.filter(({ verdict }) => verdict === "ERROR").length;
  const unscored = errors > 0 ? `, and ${plural(errors, "attempt")} ended in ERROR` : "";
  if (knowsTools) progress.say(`The oracle scored ${total}/${max} on ${labelOf(settings.suite)}${unscored}.`);
  const noise = await context.references.noise();
  if (noise) progress.say(`This server's noise, between two runs of a reference: ${distanceText(noise)}, of 255.`);
  // ComfyUI has rendered by now, and holds the GPU as in a run.
  if (first) for (const model of llms) await timeModel(context, model, first, solutions, progress);
  return (
    doToolsWork && doesAgentWork && verdicts.every(({ verdict }) => verdict === "PASS" || verdict === "NOT_OFFERED")
  );
}

/** Checks each part of a set-up, has the oracle play on it, and times the models. Nothing is stored. True if nothing is wrong. */
export async function examine(settings: Settings, options: RunOptions): Promise<boolean> {
  const { models, problem } = await checkModels(settings, options);
  const isWell = await withComfyTarget(settings, options, (target) => checkPlay(target, models, settings, options));
  if (problem) throw problem;
  options.progress.say(isWell ? "The check passed." : "The check failed, for the reasons above.");
  return isWell;
}
