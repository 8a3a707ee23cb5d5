import { setTimeout as sleep } from "node:timers/promises";
import type { Witness } from "../comfy/witness/witness.ts";
import type { ToolCall } from "../models/model.ts";
import { messageOf } from "../record/errors.ts";
import { isObject, tryJson } from "../record/json.ts";
import { type Call, MAX_NAME } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { Outage, ToolServerFailure } from "../system/errors.ts";
import { dispatch } from "../tools/dispatch.ts";
import { ROUTER, type ToolSession } from "../tools/surface.ts";
import type { EpisodeContext } from "./context.ts";

const TICK_MS = 50;

/** Bounds a tool call. Its render and the registry's retries have bounds of their own, and so do not count here. */
async function bounded<T>(
  work: Promise<T>,
  context: EpisodeContext,
  witness: Witness,
  session: ToolSession,
): Promise<T> {
  const { toolTimeoutMs, signal } = context;
  const finished = new AbortController();
  const watchdog = async (): Promise<never> => {
    const either = AbortSignal.any([signal, finished.signal]);
    for (let waited = 0; waited < toolTimeoutMs; waited += witness.isRetrying() ? 0 : TICK_MS) {
      await sleep(TICK_MS, undefined, { signal: either });
      if (witness.busy()) await witness.settle(either);
    }
    const what = `did not answer a call in ${toolTimeoutMs} ms`;
    // Tools in this process, and any that wait on the witness, are only as slow as the servers behind it.
    const isOwnFault = context.surface.server !== undefined && !witness.isAnswering();
    throw isOwnFault ? new ToolServerFailure(what, session.stderr?.()) : new Outage(`a tool ${what}`);
  };
  return Promise.race([work, watchdog()]).finally(() => finished.abort());
}

/** The arguments that reach the tool, where a router stands before it. */
function unwrapArguments(name: string, args: Record<string, unknown>): Record<string, unknown> {
  const sent = name === ROUTER.call ? (args.args ?? args.arguments ?? args.parameters) : args;
  const own = typeof sent === "string" ? tryJson(sent) : sent;
  return isObject(own) ? own : {};
}

/**
 * Carries out tool call number `index`. `missing` is what the task needs and the server lacks. Throws an Outage if
 * anything but the call itself is at fault.
 */
export async function execute(
  context: EpisodeContext,
  witness: Witness,
  session: ToolSession,
  call: ToolCall,
  index: number,
  missing?: string,
): Promise<Call> {
  try {
    const { run, repairs, ...reached } = dispatch(context.surface, call.name, call.args ?? {});
    const made = {
      role: "tool" as const,
      id: call.id,
      function: cut(context.redact(call.name), MAX_NAME),
      arguments: call.raw,
      ...reached,
      repairs: [...call.repairs, ...repairs],
    };
    if (!call.args) return { ...made, ok: false, text: "" };
    // Held until the attempt's jobs have ended, so that a slow GPU costs the model no rounds.
    await witness.settle(context.signal);
    const result = await witness.during(index, () => bounded(run(session), context, witness, session));
    if (witness.outages.comfy) throw witness.outages.comfy;
    witness.noteResult({ args: unwrapArguments(call.name, call.args), text: result.text, missing });
    return { ...made, ...result, text: context.redact(result.text) };
  } catch (error) {
    // A fault of our own costs one attempt, and neither the run nor the model's score.
    throw error instanceof Outage || context.signal.aborted
      ? error
      : new Outage(`the arena failed: ${messageOf(error)}`);
  }
}
