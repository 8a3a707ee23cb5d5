import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Client } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import { Hono } from "hono";
import { localBoards } from "../core/ranking/board.ts";
import type { RunRecord } from "../core/record/schema.ts";
import { figure } from "../core/record/text.ts";
import { leaderboardSvg } from "../core/report/leaderboard.ts";
import { posterOf } from "../core/report/poster.ts";
import { leaderboardPng } from "../core/system/leaderboard-png.ts";
import "../core/system/jsx.ts";
import { serve } from "../core/system/serve.ts";
import { readConfig } from "../hub/src/config.ts";
import { openDatabase } from "../hub/src/node.ts";
import { byTurns, cpuMs, judge, note } from "./measure.ts";
import { simulatedTrial } from "./simulations.ts";
import { envelopeOf, inScratch, oracleRecords, vary } from "./synthetic.ts";

const { createApp } = await import("../hub/src/app.ts");

export const MODELS = 20;
const config = readConfig({ ARENA_HUB_TOKEN: "bench" });

export function appOn(client: Client): Hono {
  return createApp({ config, db: () => drizzle(client), drawPng: leaderboardPng });
}

export async function upload(app: Hono, body: string): Promise<void> {
  const response = await app.request("/v1/submissions", {
    method: "POST",
    body,
    headers: { authorization: "Bearer bench" },
  });
  if (response.status !== 201) throw new Error(await response.text());
}

export function trialOf(record: RunRecord, index: number): Promise<string> {
  const model = { name: `model-${index % MODELS}`, quantization: "Q4_0", loadedBytes: 8e9 };
  return envelopeOf(vary(record, { model, fails: index % 2 ? { pipeline: "batch" } : {} }));
}

export async function stock(app: Hono, record: RunRecord): Promise<void> {
  for (let index = 0; index < MODELS; index++) await upload(app, await trialOf(record, index));
}

async function requestsPerSecond(url: string): Promise<number> {
  const worker = new Worker(new URL("load.ts", import.meta.url), {
    workerData: { url, seconds: 1.5, connections: 16 },
  });
  const [rate] = await once(worker, "message");
  await worker.terminate();
  return rate;
}

async function drawing(): Promise<void> {
  const trials = Array.from({ length: MODELS }, (_, model) =>
    simulatedTrial(`model-${model}`, 1, (_id, index) => ({ pass: index < model / 2 })),
  );
  const [board] = localBoards(trials);
  const svg = (): string => leaderboardSvg(posterOf(board, {}), "light");
  const png = (): Promise<Uint8Array> => leaderboardPng(posterOf(board, {}), "light");
  judge("bytes a row of the SVG", svg().length / MODELS, { atMost: 2_500 });
  note(`an SVG of ${MODELS} rows: ${await cpuMs(51, svg)} ms of CPU`);
  note(`its PNG: ${await cpuMs(1, png)} ms the first time, then ${await cpuMs(7, png)}; ${(await png()).length} bytes`);
}

export async function pictures(): Promise<void> {
  await drawing();
  const [record] = await oracleRecords(1);
  await inScratch(async (folder) => {
    const client = await openDatabase(join(folder, "hub.db"));
    const app = appOn(client);
    const hub = await serve(app.fetch);
    await stock(app, record as RunRecord);
    for (const path of ["/leaderboard.svg?theme=dark", "/leaderboard.png", "/badge.svg?model=model-1"]) {
      const bytes = new Uint8Array(await (await fetch(hub.url + path)).arrayBuffer());
      const bare = await serve(
        new Hono().get("/*", (c) => c.body(bytes, 200, { "content-type": "image/svg+xml" })).fetch,
      );
      const [ours, theirs] = await byTurns(
        7,
        () => requestsPerSecond(hub.url + path),
        () => requestsPerSecond(bare.url + path),
      );
      judge(
        `warm ${path} over a bare route`,
        ours / theirs,
        { atLeast: 0.7 },
        `${figure(ours, 0)} and ${figure(theirs, 0)} a second, ${bytes.length} bytes`,
      );
      await bare.close();
    }
    await hub.close();
    client.close();
  });
}
