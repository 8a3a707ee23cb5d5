import { setTimeout as sleep } from "node:timers/promises";
import { Outage } from "../../system/errors.ts";
import type { Queue } from "../client.ts";
import { GRAPH_LIMITS, type GraphLimits } from "./limits.ts";
import type { PictureRules } from "./picture-setup.ts";

/** The pause between two looks at a job doubles up to this. */
const MAX_POLL_MS = 25;
const QUEUE_POLL_MS = 1_000;
/** The most that the ladder asks for. */
const LADDER_NEEDS = { side: 1024, batch: 1, steps: GRAPH_LIMITS.steps };
/** A render that passes its bound with this many times what the task needs is the model's doing. */
const EXTRAVAGANT = 2;

interface AwaitedJob {
  id: string;
  demand: GraphLimits;
  /** Whether it has ended, or was cancelled. */
  isOver(): Promise<boolean>;
  readQueue(): Promise<Queue>;
}

function isExtravagant(demand: GraphLimits, needs = LADDER_NEEDS): boolean {
  return (["side", "batch", "steps"] as const).some((measure) => demand[measure] > EXTRAVAGANT * needs[measure]);
}

/** Waiting in line and rendering each have their own bound. To pass one is an Outage, unless the job is a runaway. */
export async function waitForJob(
  { id, demand, isOver, readQueue }: AwaitedJob,
  { waitTimeoutMs, rules }: { waitTimeoutMs: number; rules?: PictureRules },
  signal: AbortSignal,
): Promise<"over" | "runaway"> {
  let wasRunning = false;
  let pauseMs = 2;
  let since = Date.now();
  let nextLook = since + Math.min(QUEUE_POLL_MS, waitTimeoutMs / 2);
  while (!(await isOver())) {
    if (Date.now() >= nextLook) {
      nextLook = Date.now() + QUEUE_POLL_MS;
      const queue = await readQueue();
      const running = queue.queue_running.some((item) => item[1] === id);
      const lost = !running && !queue.queue_pending.some((item) => item[1] === id);
      if (lost && !(await isOver())) throw new Outage("ComfyUI lost the job: it has probably restarted");
      if (running && !wasRunning) [wasRunning, since] = [true, Date.now()];
    }
    if (Date.now() - since > waitTimeoutMs) {
      if (wasRunning && isExtravagant(demand, rules?.needs)) return "runaway";
      const what = wasRunning ? "rendered" : "waited behind other jobs";
      throw new Outage(`the job ${what} for more than ${waitTimeoutMs} ms (--wait-timeout-ms)`);
    }
    await sleep(pauseMs, undefined, { signal });
    pauseMs = Math.min(2 * pauseMs, MAX_POLL_MS);
  }
  return "over";
}
