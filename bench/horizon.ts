import { figure } from "../core/record/text.ts";
import { gather } from "../core/run/options.ts";
import { judge, note } from "./measure.ts";
import { playSuite } from "./workshop.ts";

const { comfyui } = gather(() => undefined, process.env);

/** The oracle's whole trial, with its references and its report. */
async function timeOracle(where: string, server: string, seconds: number): Promise<void> {
  const before = process.cpuUsage();
  const { ms, jobs } = await playSuite({ suite: "horizon", comfyui: server, models: "baseline:oracle" });
  const { user, system } = process.cpuUsage(before);
  const busyMs = jobs.reduce((total, job) => total + job.ms, 0);
  const served = jobs.length > 0 ? `, and ${figure(busyMs / 1000)} s of the server's for ${jobs.length} jobs` : "";
  const detail = `${figure((user + system) / 1e6)} s of the arena's CPU${served}`;
  judge(`seconds for the oracle's trial on ${where}`, ms / 1000, { atMost: seconds }, detail);
}

export async function horizon(): Promise<void> {
  await timeOracle("the sandbox", "sandbox", 20);
  if (comfyui && comfyui !== "sandbox") await timeOracle("ComfyUI", comfyui, 600);
  else note("The time on ComfyUI needs COMFYUI_URL, and the kit.");
}
