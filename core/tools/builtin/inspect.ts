import { z } from "zod";
import { FileNames, failureOf, History, type HistoryEntry, imagesOf, Queue, SystemStats } from "../../comfy/client.ts";
import { cut } from "../../record/text.ts";
import type { Args } from "../surface.ts";
import { action, choicesText, number, type Tool, type ToolContext, ToolFailure } from "./action.ts";

async function stats(_args: Args, { comfy }: ToolContext): Promise<Args> {
  const { system, devices } = await comfy.get("/system_stats", SystemStats);
  return {
    comfyui_version: system.comfyui_version,
    devices: devices.map(({ name, vram_free, vram_total }) => ({ name, vram_free, vram_total })),
    unit: "bytes",
  };
}

async function countJobs(_args: Args, { comfy }: ToolContext): Promise<Args> {
  const { queue_running, queue_pending } = await comfy.get("/queue", Queue);
  return { running: queue_running.length, pending: queue_pending.length };
}

function describeJob(entry: HistoryEntry): Args {
  const files = imagesOf(entry).map((file) => file.filename);
  return { status_str: entry.status.status_str, error: failureOf(entry), files };
}

export const get_system_stats: Tool = {
  summary: "The server's version, devices and memory.",
  actions: {
    stats: action("Gives devices, each with name, vram_free and vram_total in bytes.", {}, stats),
    health: action("The same, with the number of running and pending jobs.", {}, async (args, context) => {
      const jobs = await countJobs(args, context);
      return { ...(await stats(args, context)), ...jobs };
    }),
  },
};

export const list_local_models: Tool = {
  summary: "The model files installed on the server, such as checkpoints.",
  actions: {
    list: action(
      "Gives the file names in one model folder.",
      { model_type: z.string().default("checkpoints").describe("folder: checkpoints (default), loras, vae, ...") },
      async ({ model_type }, { comfy }) => {
        const response = await comfy.request(`/models/${encodeURIComponent(model_type)}`);
        if (!model_type || !response.ok) {
          throw new ToolFailure(
            `No such model folder. There are: ${(await comfy.get("/models", FileNames)).join(", ")}`,
          );
        }
        return { model_type, models: await comfy.parse(response, FileNames) };
      },
    ),
  },
};

const Found = z.object({
  nodes: z
    .array(z.object({ id: z.string(), name: z.string().nullish(), description: z.string().nullish() }))
    .nullable(),
});

export const search_custom_nodes: Tool = {
  summary: "Search the public registry of custom node packs.",
  actions: {
    search: action(
      "Gives the matching packs, each with id, name and description.",
      { query: z.string().min(1), limit: number.int().min(1).default(5), page: number.int().min(1).default(1) },
      async ({ query, limit, page }, { registry }) => {
        const search = new URLSearchParams({
          search: query.slice(0, 100),
          limit: String(Math.min(limit, 20)),
          page: String(page),
        });
        const { nodes } = await registry.get(`/nodes/search?${search}`, Found);
        return { packs: (nodes ?? []).map((pack) => ({ ...pack, description: cut(pack.description ?? "", 160) })) };
      },
    ),
  },
};

export const queue: Tool = {
  summary: "How many jobs are running and pending, or whether one job has finished.",
  actions: {
    list: action("Gives the running and pending counts.", {}, countJobs),
    status: action(
      "Gives done, and for a finished job its status_str and files.",
      { prompt_id: z.string().min(1) },
      async ({ prompt_id }, { comfy }) => {
        const [entry] = Object.values(await comfy.get(`/history/${encodeURIComponent(prompt_id)}`, History));
        if (entry) return { prompt_id, done: true, running: false, pending: false, ...describeJob(entry) };
        const waiting = await comfy.get("/queue", Queue);
        const [running, pending] = [waiting.queue_running, waiting.queue_pending].map((items) =>
          items.some(([, id]) => id === prompt_id),
        );
        if (running || pending) return { prompt_id, done: false, running, pending };
        const known = async (): Promise<string[]> => Object.keys(await comfy.get("/history", History));
        throw new ToolFailure("No job has that prompt_id.", {
          hint: "Use the one that a render returned.",
          valid: async () => choicesText("prompt_id values", await known(), "You have submitted no job."),
        });
      },
    ),
  },
};

export const get_history: Tool = {
  summary: "Finished jobs, with their status and file names.",
  actions: {
    list: action(
      "Gives finished jobs, oldest first.",
      { prompt_id: z.string().optional().describe("only this job") },
      async ({ prompt_id }, { comfy }) => {
        const history = await comfy.get(prompt_id ? `/history/${encodeURIComponent(prompt_id)}` : "/history", History);
        return { jobs: Object.entries(history).map(([id, entry]) => ({ prompt_id: id, ...describeJob(entry) })) };
      },
    ),
  },
};
