import { randomUUID } from "node:crypto";
import { stopAtLogin } from "../comfy/login.ts";
import { openWitness } from "../comfy/witness/witness.ts";
import type { Model, ToolCall } from "../models/model.ts";
import type { Agent } from "../players/agent/agent.ts";
import { runLoop } from "../players/loop.ts";
import { isOffered } from "../record/profile.ts";
import { type Attempt, type Call, type Ending, type Evidence, emptyEvidence } from "../record/schema.ts";
import { Outage, ToolServerFailure } from "../system/errors.ts";
import { scoreAttempt } from "../tasks/score.ts";
import type { Task } from "../tasks/suite.ts";
import { assetsIn } from "../tools/dispatch.ts";
import { inFolder } from "../tools/workspace/folder.ts";
import type { RunContext } from "./context.ts";
import { storedAttempt } from "./stored.ts";
import { execute } from "./tool-calls.ts";
import { blankNotes, type Notes, type Playing } from "./turns.ts";

const MAX_ASSETS = 100;

/** A model in the arena's own loop, or a program that brings its own. */
export type Player = Model | Agent;

function endingOf(outage: Outage): Ending {
  const stderr = outage instanceof ToolServerFailure ? outage.stderr.trim() : "";
  return { cause: "outage", detail: outage.message, ...(stderr && { stderr }) };
}

async function play(
  context: RunContext,
  player: Player,
  task: Task,
  ids: { trial: string; attempt: string },
  notes: Notes,
): Promise<{ ending: Ending; evidence: Evidence }> {
  const { share, surface, checkpoint, services, signal } = context;
  const setting = await context.references.measuring(task, ids.trial);
  const witness = await openWitness(services, {
    ...ids,
    staging: task.staging,
    setting,
    jobBytes: share.jobBytes,
    redact: context.redact,
  });
  const pictures = setting?.inputs.map(({ name, bytes }) => [name, bytes]) ?? [];
  const files = { ...task.commission?.texts, ...Object.fromEntries(pictures) };
  const assets = new Map<string, string>();

  const checkServices = (): void => {
    // In a scenario that does not need the registry, its being down is one more failed call.
    const outage = witness.outages.comfy ?? (task.scenario.needs.includes("packs") && witness.outages.registry);
    if (outage) throw outage;
  };
  const playIn = async (folder?: string): Promise<Ending> => {
    const { url, registryUrl } = witness;
    const tools = await surface.open({ url, registryUrl, checkpoint, folder, settle: () => witness.settle(signal) });
    const executeCall = async (call: ToolCall, index: number): Promise<Call> => {
      const done = await execute(context, witness, tools, call, index);
      for (const { id, job } of assetsIn(done.text)) assets.set(id, job);
      checkServices();
      return done;
    };
    const playing: Playing = { ...context, task, folder, witness, notes, checkServices, execute: executeCall };
    try {
      const ending = await ("play" in player ? player.play(playing) : runLoop(player, playing));
      witness.endRetries();
      checkServices();
      return ending;
    } finally {
      await tools.close();
    }
  };

  let ending: Ending;
  let evidence: Evidence;
  try {
    const { agent, workspace } = surface.info.profile;
    ending = await (agent || workspace ? inFolder(files, playIn) : playIn());
  } catch (error) {
    if (!(error instanceof Outage)) throw error;
    // A tool server that falls over when the registry does has not been given a fair try.
    ending = endingOf((error instanceof ToolServerFailure && witness.outages.registry) || error);
  } finally {
    evidence = await witness.close();
  }
  stopAtLogin(witness.outages.comfy);
  if (witness.outages.comfy) ending = endingOf(witness.outages.comfy);
  const jobs = evidence.jobs.map((job) => setting?.explain(job) ?? job);
  return {
    ending,
    evidence: { ...evidence, jobs, assets: [...assets].slice(0, MAX_ASSETS).map(([id, job]) => ({ id, job })) },
  };
}

function unplayed(ending: Ending): { ending: Ending; evidence: Evidence } {
  return { ending, evidence: emptyEvidence() };
}

/** One player plays one task behind a witness of its own. What is scored is what is stored: redacted, and cut to fit. */
export async function playAttempt(context: RunContext, player: Player, task: Task, trial: string): Promise<Attempt> {
  const { profile } = context.surface.info;
  const { scenario } = task;
  const id = randomUUID();
  const notes = blankNotes();
  const { ending, evidence } = isOffered(profile, scenario.id)
    ? await play(context, player, task, { trial, attempt: id }, notes).catch((error) => {
        stopAtLogin(error);
        // The task could not be set up, and the model has not seen it.
        if (!(error instanceof Outage)) throw error;
        return unplayed(endingOf(error));
      })
    : unplayed({ cause: "not_offered", detail: context.withheld.get(scenario.id) ?? "" });
  // An interruption cuts requests short, so the evidence may be incomplete.
  context.signal.throwIfAborted();
  const attempt = storedAttempt(context, task, { id, ...notes, evidence, ending });
  return { ...attempt, result: scoreAttempt(scenario, attempt, profile) };
}
