import { fork } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Readable } from "node:stream";
import type { Model } from "../core/models/model.ts";
import { baselineModel } from "../core/players/baselines.ts";
import { figure } from "../core/record/text.ts";
import type { Scenario } from "../core/tasks/suite.ts";
import { horizonTraining } from "../core/tasks/suites/horizon/index.ts";
import type { Used } from "./env-server.ts";
import { createScriptPlayer, Trainer } from "./env-trainer.ts";
import { judge, note, timed } from "./measure.ts";

const SCENARIOS = horizonTraining.scenarios.filter(({ size }) => size === 4);
const AT_ONCE = 8;

interface Server {
  /** The oracle plays `episodes`, each a task of its own. All of the `atOnce` first ones start before any goes on. */
  play(episodes: number, atOnce: number): Promise<void>;
  used(): Promise<Used>;
}

async function withServer<T>(comfyui: string, use: (server: Server) => Promise<T>): Promise<T> {
  const child = fork(new URL("env-server.ts", import.meta.url), ["--comfyui", comfyui], {
    execArgv: [...process.execArgv, "--expose-gc"],
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  const [url = ""] = String(await once(child.stdout as Readable, "data")).match(/http:\S+/) ?? [];
  const playOracle = await createScriptPlayer(horizonTraining, baselineModel("baseline:oracle") as Model);
  // A real server's cache must not know the tasks.
  let next = randomInt(1e9);
  const play: Server["play"] = async (episodes, most) => {
    const atOnce = Math.min(most, episodes);
    const end = next + episodes;
    let open = (): void => {};
    const allStarted = new Promise<void>((resolve) => {
      open = resolve;
    });
    const started = new Set<Trainer>();
    const work = async (): Promise<void> => {
      const trainer = await Trainer.connect(url);
      const beforeStep = (): unknown => (started.add(trainer).size < atOnce ? allStarted : open());
      while (next < end) {
        const seed = next++;
        const { observation } = await playOracle(trainer, SCENARIOS[seed % 3] as Scenario, seed, beforeStep);
        if (observation.verdict !== "PASS") throw new Error(`the oracle failed seed ${seed}: ${observation.reason}`);
      }
      trainer.socket.close();
    };
    await Promise.all(Array.from({ length: atOnce }, work));
  };
  const used: Server["used"] = async () => {
    child.send("used");
    return (await once(child, "message"))[0];
  };
  try {
    return await use({ play, used });
  } finally {
    child.kill("SIGINT");
    await once(child, "exit");
  }
}

/** Episodes a second, once the server is warm. */
function measureRate(comfyui: string, episodes: number): Promise<number> {
  return withServer(comfyui, async ({ play }) => {
    await play(episodes / 3, AT_ONCE);
    const rate = (1000 * episodes) / (await timed(() => play(episodes, AT_ONCE)));
    note(`${comfyui}: ${figure(rate, 2)} episodes a second`);
    return rate;
  });
}

export async function envSpeed(): Promise<void> {
  const sandbox = await measureRate("sandbox", 600);
  const real = process.env.COMFYUI_URL;
  if (!real) return note("not compared: set COMFYUI_URL to a real ComfyUI with the kit");
  judge("the sandbox's episodes a second over ComfyUI's", sandbox / (await measureRate(real, 6)), { atLeast: 30 });
}

export async function envMemory(): Promise<void> {
  await withServer("sandbox", async ({ play, used }) => {
    await play(1_000, 256);
    const early = await used();
    await play(9_000, 256);
    const late = await used();
    judge("peak MB with 256 episodes at once", late.peakMb, { atMost: 1_000 });
    const detail = `${figure(late.liveMb, 0)} MB and ${figure(early.liveMb, 0)} MB`;
    judge("live memory after 10,000 episodes over 1,000", late.liveMb / early.liveMb, { atMost: 1.1 }, detail);
  });
}
