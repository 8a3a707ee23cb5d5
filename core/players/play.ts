import { stopAtLogin } from "../comfy/login.ts";
import { Episode, outageEnding, unplayedAttempt } from "../episode/episode.ts";
import type { Model } from "../models/model.ts";
import { isOffered } from "../record/profile.ts";
import type { Attempt } from "../record/schema.ts";
import { Outage } from "../system/errors.ts";
import type { Task } from "../tasks/suite.ts";
import type { Agent } from "./agent/agent.ts";
import type { RunContext } from "./context.ts";
import { runLoop } from "./loop.ts";

/** A model in the arena's own loop, or a program that brings its own. */
export type Player = Model | Agent;

/** One player drives one episode to its verdict. */
export async function playAttempt(context: RunContext, player: Player, task: Task, trial: string): Promise<Attempt> {
  const { id } = task.scenario;
  if (!isOffered(context.surface.info.profile, id))
    return unplayedAttempt(context, task, { cause: "not_offered", detail: context.withheld.get(id) ?? "" });

  let episode: Episode;
  try {
    episode = await Episode.start(context, task, trial);
  } catch (error) {
    stopAtLogin(error);
    if (error instanceof Outage) return unplayedAttempt(context, task, outageEnding(error));
    throw error;
  }
  try {
    await ("play" in player ? player.play(episode, context.budget) : runLoop(player, episode, context));
  } catch (error) {
    if (error instanceof Outage) return episode.finish(error);
    await episode.abandon();
    throw error;
  }
  return episode.finish();
}
