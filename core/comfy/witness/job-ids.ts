import { z } from "zod";
import type { WitnessState } from "./state.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

type WithChosenId = <T>(chosen: unknown, submit: (id?: string) => Promise<T>) => Promise<T>;

/**
 * Submits a job under the id that its client chose, unless any job has it. Some clients never read the one in the
 * answer, and with somebody else's id an attempt could read their job.
 */
export function createIdKeeper({ comfy, jobs }: WitnessState): WithChosenId {
  const claimed = new Set<string>();
  const isTaken = async (id: string): Promise<boolean> => {
    const { queue_running, queue_pending } = await jobs.queue();
    const ended = await comfy.get(`/history/${id}`, z.looseObject({}));
    return id in ended || [...queue_running, ...queue_pending].some(([, other]) => other === id);
  };
  return async (chosen, submit) => {
    if (typeof chosen !== "string" || !UUID.test(chosen) || claimed.has(chosen)) return submit();
    claimed.add(chosen);
    if (await isTaken(chosen)) return submit();
    return submit(chosen).finally(() => jobs.owns(chosen) || claimed.delete(chosen));
  };
}
