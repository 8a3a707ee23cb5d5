import { TAG_KEY } from "../core/comfy/cancel.ts";
import { createClient, History } from "../core/comfy/client.ts";
import { sum } from "../core/ranking/stats.ts";
import { figure } from "../core/record/text.ts";
import { gather } from "../core/run/options.ts";
import type { Endpoint } from "../core/system/endpoint.ts";
import { judge, note } from "./measure.ts";
import { type OracleRun, oracleSettings, playOracle } from "./oracle.ts";

// What the arena adds to the time that the server needs.

const { comfyui = "sandbox", checkpoint } = gather(() => undefined, process.env);
const server = oracleSettings({ comfyui }).comfyui;
const NO_SERVER = "ComfyUI is skipped: set COMFYUI_URL to a real one, with the kit";

/** The time of a run's jobs, references included, by the server's own clock. */
async function measureExecution(server: Endpoint, { records }: OracleRun): Promise<number> {
  const history = await createClient(server).get("/history", History);
  const jobs = Object.values(history).filter(({ prompt }) => {
    const tag = String((prompt[3] as Record<string, unknown>)[TAG_KEY]);
    return records.some(({ id }) => tag.startsWith(id));
  });
  const stamps = jobs.map(({ status }) => status.messages.map(([, { timestamp }]) => Number(timestamp)));
  return sum(stamps.map((times) => Math.max(...times) - Math.min(...times)));
}

export async function overhead(): Promise<void> {
  if (server === "sandbox") return note(NO_SERVER);
  for (const tools of ["builtin", "direct"]) {
    const run = await playOracle({ comfyui, checkpoint, tools, trials: "3" });
    const executing = await measureExecution(server, run);
    const perAttempt = (run.attemptsMs - executing) / run.records.flatMap(({ attempts }) => attempts).length;
    const detail = `${figure(run.attemptsMs / 3000)} s a ladder, ${figure(perAttempt, 0)} ms of overhead an attempt`;
    judge(`${tools}: the oracle's time over the server's own`, run.attemptsMs / executing, { atMost: 1.1 }, detail);
  }
}

export async function workshop(): Promise<void> {
  if (server === "sandbox") return note(NO_SERVER);
  const run = await playOracle({ comfyui, suite: "workshop" });
  const ratio = run.ms / (await measureExecution(server, run));
  judge("the oracle's trial over the server's own time", ratio, { atMost: 1.25 }, `${figure(run.ms / 1000)} s`);
}

export async function horizon(): Promise<void> {
  const sandbox = await playOracle({ comfyui: "sandbox", suite: "horizon" });
  judge("seconds for the oracle's trial on the sandbox", sandbox.ms / 1000, { atMost: 20 });
  if (server === "sandbox") return note(NO_SERVER);
  const real = await playOracle({ comfyui, suite: "horizon" });
  judge("seconds for the oracle's trial on ComfyUI", real.ms / 1000, { atMost: 600 });
}
