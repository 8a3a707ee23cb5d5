import { randomInt, randomUUID } from "node:crypto";
import { baselineModel } from "../models/baselines.ts";
import { connectModels } from "../models/connect.ts";
import type { Model } from "../models/model.ts";
import { kitAdvice } from "../pictures/kit-advice.ts";
import { totalsOf } from "../ranking/trial.ts";
import type { Verdict } from "../record/schema.ts";
import { drawTask, isPictureSuite, labelOf } from "../scenarios/suite.ts";
import { workshop } from "../suites/workshop/index.ts";
import { SetupError } from "../system/errors.ts";
import { ARENA_ROLES } from "../tools/roles.ts";
import { playAttempt } from "./attempt.ts";
import { sampleOf } from "./offer.ts";
import { createRunContext, type RunOptions } from "./run.ts";
import type { Settings } from "./settings.ts";
import { type ComfyTarget, openComfyTarget, tryCheckpoint } from "./target.ts";

async function checkModels(settings: Settings, { progress }: RunOptions): Promise<SetupError | undefined> {
  try {
    const { models, skipped } = await connectModels(settings.models, settings.provider);
    for (const model of models) progress.say(`ok: ${model.info().name} can be reached.`);
    for (const { model, reason } of skipped) progress.warn(`${model} would be skipped: ${reason}`);
    return undefined;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    progress.warn(error.message);
    // Somebody who names no model is asking about ComfyUI.
    return settings.models ? error : undefined;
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

/** Checks each part of a set-up, and has the oracle play on it. Nothing is stored. True if the oracle lost no point. */
export async function examine(settings: Settings, options: RunOptions): Promise<boolean> {
  const { progress, signal } = options;
  const modelProblem = await checkModels(settings, options);
  const target = await openComfyTarget(settings);
  const verdicts: Verdict[] = [];
  try {
    const { version, gpu, checkpoint } = target.server;
    const trial = randomUUID();
    progress.say(`ok: ComfyUI ${version ?? "(unversioned)"} answers, on ${gpu}.`);
    await checkKit(target, settings, options);
    if (!isPictureSuite(settings.suite)) {
      await tryCheckpoint(target, trial, signal);
      progress.say(`ok: ${checkpoint} renders.`);
    }
    const context = await createRunContext(target, settings, options);
    const { name, version: toolsVersion } = context.surface.info;
    progress.say(`ok: the tool surface ${name} ${toolsVersion ?? "(unversioned)"} starts.`);
    const knowsTools =
      context.surface.translate !== undefined ||
      ARENA_ROLES.helpers.every((tool) => tool in context.surface.descriptions);
    if (!knowsTools)
      progress.warn("The oracle is not run: its solutions use the arena's ten tools, and this surface has others.");
    const scenarios = knowsTools ? settings.scenarios : [];
    const oracle = baselineModel("baseline:oracle") as Model;
    const seed = settings.seed ?? randomInt(1_000_000);
    progress.planned(scenarios.length);
    for (const scenario of scenarios) {
      const place = { model: oracle.info().name, seed, scenario: scenario.id };
      progress.started(place);
      const attempt = await playAttempt(context, oracle, drawTask(settings.suite, scenario, seed, checkpoint), trial);
      progress.ended(place, attempt);
      verdicts.push(attempt.result);
    }
    const { total, max } = totalsOf(verdicts);
    if (knowsTools) progress.say(`The oracle scored ${total}/${max} on ${labelOf(settings.suite)}.`);
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    await target.close();
  }
  if (modelProblem) throw modelProblem;
  return verdicts.every(({ verdict }) => verdict === "PASS" || verdict === "NOT_OFFERED");
}
