import { TAG_KEY } from "../core/comfy/cancel.ts";
import { createClient, History } from "../core/comfy/client.ts";
import { sum } from "../core/ranking/stats.ts";
import { figure } from "../core/record/text.ts";
import { gather, type Typed } from "../core/run/options.ts";
import { runArena } from "../core/run/run.ts";
import { parseSettings } from "../core/run/settings.ts";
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
    if (trials.some(({ complete, total, max }) => !complete || total < max)) throw new Error("the oracle lost a point");
    const history = settings.comfyui === "sandbox" ? {} : await createClient(settings.comfyui).get("/history", History);
    const jobs = Object.values(history).flatMap((entry) => {
      const tag = String((entry.prompt[3] as Record<string, unknown>)[TAG_KEY]);
      const isOurs = trials.some(({ id }) => tag.startsWith(id));
      return isOurs ? [{ ms: executionMs(entry), isReference: tag.endsWith("/reference") }] : [];
    });
    return { ms, jobs, references: jobs.filter(({ isReference }) => isReference).length };
  });
}

export async function workshop(): Promise<void> {
  const { comfyui = "sandbox" } = given;
  if (comfyui === "sandbox") return note("skipped: set COMFYUI_URL to a real ComfyUI");
  const { ms, jobs, references } = await playSuite({ comfyui, models: "baseline:oracle" });
  const detail = `${figure(ms / 1000)} s for ${jobs.length} jobs, of which ${references} were the arena's own`;
  const executing = sum(jobs.map((job) => job.ms));
  judge("the oracle's trial over the server's own time", ms / executing, { atMost: 1.25 }, detail);
}
