import { randomUUID } from "node:crypto";
import { canonical } from "../../record/json.ts";
import type { Job } from "../../record/schema.ts";
import { failureOf } from "../client.ts";
import { AttemptJobs, type JobsOptions } from "./jobs.ts";
import { runningIds } from "./limits.ts";

/** A job that ended in an error, and that nobody cancelled. */
export interface FailedJob {
  job: Job;
  /** Its longest side. */
  side: number;
  failure: string;
  /** Runs it once more, outside the attempt's evidence. */
  failsAgain(signal: AbortSignal): Promise<boolean>;
}

async function failsAgain({ graph, loaded }: Job, options: JobsOptions, signal: AbortSignal): Promise<boolean> {
  const loadedNow = options.files.loadedIn(graph, runningIds(graph, options.rules?.taskNodes));
  // A file that it loaded has been replaced since, so a success would prove nothing.
  if (canonical(loadedNow) !== canonical(loaded)) return true;
  const jobs = new AttemptJobs({ ...options, jobBytes: Number.POSITIVE_INFINITY });
  await jobs.submit(graph, { clientId: randomUUID(), call: 0 });
  await jobs.settle(signal).finally(() => jobs.cancel().catch(() => {}));
  return jobs.all[0]?.status !== "success";
}

export function listFailedJobs({ tracked, options }: AttemptJobs): FailedJob[] {
  return tracked.flatMap(({ job, demand, entry, cancelled }) => {
    const failure = entry && !cancelled && failureOf(options.files.reveal(entry));
    if (!failure) return [];
    return [{ job, side: demand.side, failure, failsAgain: (signal) => failsAgain(job, options, signal) }];
  });
}
