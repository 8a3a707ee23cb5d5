import { z } from "zod";
import { type Client, isUnwritable, Queue, type QueueItem } from "../client.ts";

// Stand-ins for jobs in the queue: for other people's, and for those that a task makes up and never sends.

/** Somebody else's job, of which an attempt learns nothing but its place. */
export function strangersJob(number: number): QueueItem {
  return [number, `other-${number}`, {}, {}, []];
}

export function jobsBehind(real: QueueItem[], count: number): QueueItem[] {
  const next = real.reduce((highest, [number]) => Math.max(highest, Math.floor(number) + 1), 0);
  return Array.from({ length: count }, (_, index) => strangersJob(next + index));
}

/** What `GET /prompt` and the socket's status both give. */
export const QueueStatus = z.looseObject({ exec_info: z.looseObject({ queue_remaining: z.int().min(0) }) });
type QueueStatus = z.infer<typeof QueueStatus>;

export function withWaitingJobs(status: QueueStatus, count: number): QueueStatus {
  return { ...status, exec_info: { ...status.exec_info, queue_remaining: status.exec_info.queue_remaining + count } };
}

/**
 * The server's queue. While a node keeps a value that has no JSON in a running job, /queue fails for everybody, and is
 * put together from the server's count and `unfinished`, the attempt's own jobs in their order.
 */
export async function readQueue(comfy: Client, unfinished: () => Promise<QueueItem[]>): Promise<Queue> {
  try {
    return await comfy.get("/queue", Queue);
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
  const count = (await comfy.get("/prompt", QueueStatus)).exec_info.queue_remaining;
  // Either that job has just ended, or the server is broken.
  if (count === 0) return comfy.get("/queue", Queue);
  const own = await unfinished();
  const others = Array.from({ length: count - own.length }, (_, number) => strangersJob(number));
  const items = [...others, ...own].map(([, ...rest], number): QueueItem => [number, ...rest]);
  return { queue_running: items.slice(0, 1), queue_pending: items.slice(1) };
}
