import { setTimeout as sleep } from "node:timers/promises";
import { isPrivateHost } from "../system/endpoint.ts";
import { Outage } from "../system/errors.ts";
import { type Client, Queue, SystemStats } from "./client.ts";

const POLL_MS = 250;
const STEADY_POLLS = 4;
const MAX_POLLS = 60;
/** Other programs move a device's figures by less than this all the time. */
const NOISE_BYTES = 32 * 2 ** 20;

/** For each device, what is free for ComfyUI, and what is free for others: PyTorch keeps freed memory for a while. */
async function readFreeMemory(comfy: Client): Promise<number[]> {
  const { devices } = await comfy.get("/system_stats", SystemStats);
  return devices.flatMap(({ vram_free, torch_vram_free }) => [vram_free, vram_free - (Number(torch_vram_free) || 0)]);
}

async function waitUntilMemoryIsSteady(comfy: Client, pause: () => Promise<void>): Promise<void> {
  let before = await readFreeMemory(comfy);
  for (let polls = 0, steady = 0; steady < STEADY_POLLS && polls < MAX_POLLS; polls++) {
    await pause();
    const now = await readFreeMemory(comfy);
    steady = now.some((free, index) => free > (before[index] ?? 0) + NOISE_BYTES) ? 0 : steady + 1;
    before = now;
  }
}

/**
 * Has ComfyUI unload its models, unless it has a job. POST /free only sets a flag for the thread that runs jobs, and
 * nothing tells when that is done, so this waits until free memory has stopped rising.
 */
export async function freeModels(comfy: Client, signal?: AbortSignal, pollMs = POLL_MS): Promise<void> {
  try {
    // That thread sleeps through a flag that is set while it tidies up after a job. The second request wakes it.
    for (let requests = 0; requests < 2; requests++) {
      const { queue_running, queue_pending } = await comfy.get("/queue", Queue);
      if (queue_running.length + queue_pending.length > 0) return;
      if (!(await comfy.post("/free", { unload_models: true, free_memory: true })).ok) return;
      await waitUntilMemoryIsSteady(comfy, () => sleep(pollMs, undefined, { signal }));
    }
  } catch (error) {
    // The LLM can load all the same. If ComfyUI is down, the attempt will find that out.
    if (!(error instanceof Outage)) throw error;
  }
}

/**
 * What to do before the LLM server at `llmUrl` loads a model. Nothing, unless the two may share a card. Containers on
 * one machine have different host names, so any two private addresses may.
 */
export function createRoomMaker(comfy: Client, llmUrl: string): ((signal?: AbortSignal) => Promise<void>) | undefined {
  const mayShareCard = [comfy.endpoint.url, llmUrl].every((url) => isPrivateHost(new URL(url).hostname));
  return mayShareCard ? (signal) => freeModels(comfy, signal) : undefined;
}
