import { TAG_KEY } from "../core/comfy/cancel.ts";
import { createClient, History } from "../core/comfy/client.ts";
import { startSandbox } from "../core/comfy/sandbox/sandbox.ts";
import { sum } from "../core/ranking/stats.ts";
import { figure } from "../core/record/text.ts";
import { gather, type Typed } from "../core/run/options.ts";
import { runArena } from "../core/run/run.ts";
import { parseSettings } from "../core/run/settings.ts";
import { serve } from "../core/system/serve.ts";
import { executionMs, judge, note } from "./measure.ts";
import { inScratch, SILENT } from "./synthetic.ts";

const given = gather(() => undefined, process.env);

interface Played {
  ms: number;
  /** What the server ran for it. */
  jobs: { ms: number; isReference: boolean }[];
  references: number;
}

/** A whole run, of the workshop unless `typed` names another suite. The oracle must lose no point. */
export function playSuite(typed: Typed): Promise<Played> {
  return inScratch(async (out) => {
    const settings = parseSettings({ suite: "workshop", seed: "1", "registry-url": "sandbox", ...typed, out }, {});
    const start = performance.now();
    const { trials } = await runArena(settings, SILENT);
    const ms = performance.now() - start;
    const hasLost = trials.some(({ complete, total, max }) => !complete || total < max);
    if (hasLost && typed.models === "baseline:oracle") throw new Error("the oracle lost a point");
    const history = settings.comfyui === "sandbox" ? {} : await createClient(settings.comfyui).get("/history", History);
    const jobs = Object.values(history).flatMap((entry) => {
      const tag = String((entry.prompt[3] as Record<string, unknown>)[TAG_KEY]);
      const isOurs = trials.some(({ id }) => tag.startsWith(id));
      return isOurs ? [{ ms: executionMs(entry), isReference: tag.endsWith("/reference") }] : [];
    });
    return { ms, jobs, references: jobs.filter(({ isReference }) => isReference).length };
  });
}

/** How many jobs the references take for eight hosted models that give up at once, all at the same time. */
async function referencesForEight(comfyui: string): Promise<number> {
  const message = { role: "assistant", content: '{"impossible": "all of it"}' };
  const provider = await serve((request) =>
    Response.json(request.method === "GET" ? { data: [] } : { choices: [{ message, finish_reason: "stop" }] }),
  );
  const models = Array.from({ length: 8 }, (_, index) => `model-${index}`).join();
  const typed = { comfyui, models, api: "openai", "base-url": `${provider.url}/v1`, concurrency: "8" };
  return (await playSuite(typed).finally(provider.close)).references;
}

export async function workshop(): Promise<void> {
  const isReal = given.comfyui !== undefined && given.comfyui !== "sandbox";
  const sandbox = isReal ? undefined : await startSandbox();
  const comfyui = sandbox?.url ?? given.comfyui ?? "";
  try {
    const { ms, jobs, references } = await playSuite({ comfyui, models: "baseline:oracle" });
    const detail = `${figure(ms / 1000)} s for ${jobs.length} jobs, of which ${references} were the arena's own`;
    if (isReal)
      judge(
        "the oracle's trial over the server's own time",
        ms / sum(jobs.map((job) => job.ms)),
        { atMost: 1.25 },
        detail,
      );
    else note("The oracle's time needs COMFYUI_URL. The references are counted on the sandbox.");
    const forEight = await referencesForEight(comfyui);
    judge(
      "reference jobs for eight models, over one",
      forEight / references,
      { atMost: 1 },
      `${forEight} and ${references}`,
    );
  } finally {
    await sandbox?.close();
  }
}
