import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { openWitness, type Services, type Witness } from "../comfy/witness/witness.ts";
import type { Model, ToolCall } from "../models/model.ts";
import type { References } from "../pictures/references.ts";
import { messageOf } from "../record/errors.ts";
import { fitAttempt, type Share } from "../record/fit.ts";
import { mapStrings } from "../record/json.ts";
import { isOffered } from "../record/profile.ts";
import type { Redact } from "../record/redact.ts";
import {
  type Attempt,
  type Call,
  type Ending,
  type Evidence,
  emptyEvidence,
  type Limits,
  MAX_NAME,
  type ScenarioId,
} from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { shortenReply } from "../scenarios/answer.ts";
import { scoreAttempt } from "../scenarios/score.ts";
import { allFieldsOf, type Suite, type Task } from "../scenarios/suite.ts";
import { Outage } from "../system/errors.ts";
import { assetsIn, dispatch } from "../tools/dispatch.ts";
import type { Surface, ToolSession } from "../tools/surface.ts";
import type { Budget } from "./budget.ts";
import { blankNotes, type Notes, runLoop } from "./loop.ts";

const TICK_MS = 50;
const MAX_ASSETS = 100;

/** All that the attempts of one run share. */
export interface RunContext {
  suite: Suite;
  share: Share;
  services: Services;
  surface: Surface;
  references: References;
  /** Why a scenario is not offered, where that is not for lack of tools. */
  withheld: Map<ScenarioId, string>;
  checkpoint: string;
  limits: Limits;
  budget: Budget;
  redact: Redact;
  signal: AbortSignal;
  retryUnitMs: number;
  toolTimeoutMs: number;
}

/** Bounds a tool call. A tool may wait for its render, which has a bound of its own and so does not count here. */
async function bounded<T>(work: Promise<T>, witness: Witness, { toolTimeoutMs, signal }: RunContext): Promise<T> {
  const finished = new AbortController();
  const watchdog = async (): Promise<never> => {
    const either = AbortSignal.any([signal, finished.signal]);
    for (let waited = 0; waited < toolTimeoutMs; waited += TICK_MS) {
      await sleep(TICK_MS, undefined, { signal: either });
      if (witness.busy()) await witness.settle(either);
    }
    throw new Outage(`the tool server did not answer a call in ${toolTimeoutMs} ms`);
  };
  return Promise.race([work, watchdog()]).finally(() => finished.abort());
}

async function execute(
  context: RunContext,
  witness: Witness,
  session: ToolSession,
  call: ToolCall,
  index: number,
): Promise<Call> {
  const { run, repairs, ...reached } = dispatch(context.surface, call.name, call.args ?? {});
  const made = {
    role: "tool" as const,
    id: call.id,
    function: cut(call.name, MAX_NAME),
    arguments: call.raw,
    ...reached,
    repairs: [...call.repairs, ...repairs],
  };
  if (!call.args) return { ...made, ok: false, text: "" };
  // Held until the attempt's jobs have ended, so that a slow GPU costs the model no rounds.
  await witness.settle(context.signal);
  const { ok, text } = await witness.during(index, () => bounded(run(session), witness, context));
  if (witness.outages.comfy) throw witness.outages.comfy;
  return { ...made, ok, text: context.redact(text) };
}

async function play(
  context: RunContext,
  model: Model,
  task: Task,
  ids: { trial: string; attempt: string },
  notes: Notes,
): Promise<{ ending: Ending; evidence: Evidence }> {
  const { suite, share, surface, checkpoint, services } = context;
  const setting = await context.references.measuring(task, ids.trial);
  const witness = await openWitness(services, { ...ids, staging: task.staging, setting, jobBytes: share.jobBytes });
  const assets = new Map<string, string>();
  let session: ToolSession | undefined;
  let ending: Ending;
  let evidence: Evidence;
  try {
    const tools = await surface.open({
      url: witness.url,
      registryUrl: witness.registryUrl,
      checkpoint,
      settle: () => witness.settle(context.signal),
    });
    session = tools;
    const system = [suite.systemPrompt, surface.instructions].filter(Boolean).join("\n\n");
    const briefing = { system, tools: surface.tools, task, checkpoint, translate: surface.translate };
    ending = await runLoop(
      {
        ...context,
        model,
        briefing,
        waitTimeoutMs: services.waitTimeoutMs,
        async execute(call, index) {
          const done = await execute(context, witness, tools, call, index).catch((error) => {
            // A fault of our own costs one attempt, and neither the run nor the model's score.
            throw error instanceof Outage || context.signal.aborted
              ? error
              : new Outage(`the arena failed: ${messageOf(error)}`);
          });
          for (const { id, job } of assetsIn(done.text)) assets.set(id, job);
          // In a scenario that does not need the registry, its being down is one more failed call.
          if (task.scenario.needs.includes("packs") && witness.outages.registry) throw witness.outages.registry;
          return done;
        },
        async endTurn() {
          // A job is judged by what it saves, whether or not the model waited for it.
          await witness.settle(context.signal);
          witness.nextTurn();
        },
      },
      notes,
    );
  } catch (error) {
    if (!(error instanceof Outage)) throw error;
    ending = { cause: "outage", detail: error.message };
  } finally {
    await session?.close();
    evidence = await witness.close();
  }
  if (witness.outages.comfy) ending = { cause: "outage", detail: witness.outages.comfy.message };
  const jobs = evidence.jobs.map((job) => setting?.explain(job) ?? job);
  return {
    ending,
    evidence: { ...evidence, jobs, assets: [...assets].slice(0, MAX_ASSETS).map(([id, job]) => ({ id, job })) },
  };
}

function unplayed(ending: Ending): { ending: Ending; evidence: Evidence } {
  return { ending, evidence: emptyEvidence() };
}

/** One model plays one task behind a witness of its own. What is scored is what is stored: redacted, and cut to fit. */
export async function playAttempt(context: RunContext, model: Model, task: Task, trial: string): Promise<Attempt> {
  const { profile } = context.surface.info;
  const { scenario } = task;
  const id = randomUUID();
  const notes = blankNotes();
  const { ending, evidence } = isOffered(profile, scenario.id)
    ? await play(context, model, task, { trial, attempt: id }, notes).catch((error) => {
        // The task could not be set up, and the model has not seen it.
        if (!(error instanceof Outage)) throw error;
        return unplayed({ cause: "outage", detail: error.message });
      })
    : unplayed({ cause: "not_offered", detail: context.withheld.get(scenario.id) ?? "" });
  const clean = mapStrings({ ...notes, evidence, ending }, context.redact);
  const shorten = (reply: string): string => shortenReply(reply, allFieldsOf(scenario), context.share.answerBytes);
  const brief = ({ cause, detail }: Ending): Ending => ({ cause, detail: cut(detail, 1_000) });
  const { prompt, followUps, params } = task;
  // A folder's messages are its owner's text, and nobody draws them again.
  const isOwn = context.suite.manifest !== undefined;
  const messages = mapStrings({ prompt, followUps }, isOwn ? context.redact : String);
  const attempt = fitAttempt(
    {
      id,
      scenario: scenario.id,
      task: { ...messages, params },
      ...clean,
      finalAnswer: shorten(clean.finalAnswer),
      ...(clean.turns && {
        turns: clean.turns.map((turn) => ({ reply: shorten(turn.reply), ending: brief(turn.ending) })),
      }),
      ending: brief({ ...clean.ending, cause: ending.cause }),
      seconds: Math.round(notes.seconds * 1000) / 1000,
    },
    context.share,
    { cutsTask: isOwn },
  );
  return { ...attempt, result: scoreAttempt(scenario, attempt, profile) };
}
