import type { Context } from "hono";
import type { QueueItem } from "../client.ts";
import { jobsBehind, strangersJob } from "./stand-in-jobs.ts";
import { addNew, type WitnessEnv, type WitnessState } from "./state.ts";

/** The queue as an attempt may see it. Call it only to serve it: the counts become evidence. */
export async function serveQueue(
  { jobs, files, waitingJobs }: WitnessState,
  c: Context<WitnessEnv>,
): Promise<{ running: QueueItem[]; pending: QueueItem[] }> {
  const submitted = jobs.all;
  const { queue_running: running, queue_pending } = await jobs.queue();
  const pending = [...queue_pending, ...jobsBehind([...running, ...queue_pending], waitingJobs)];
  c.var.note(({ queues }) => addNew(queues, [{ running: running.length, pending: pending.length }]));
  // An agent may wait for its job to leave the queue. A model's calls are held until it has.
  const queued = new Set([...running, ...pending].map(([, id]) => id));
  if (c.env.agent) for (const { id } of submitted) if (!queued.has(id)) jobs.markSeen(id);
  const show = (item: QueueItem): QueueItem => (jobs.owns(item[1]) ? files.reveal(item) : strangersJob(item[0]));
  return { running: running.map(show), pending: pending.map(show) };
}
