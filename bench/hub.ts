import { gzipSync } from "node:zlib";
import type { Client } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import type { Hono } from "hono";
import { localBoards } from "../core/ranking/board.ts";
import type { RunRecord } from "../core/record/schema.ts";
import { leaderboardSvg } from "../core/report/leaderboard.ts";
import { posterOf } from "../core/report/poster.ts";
import { leaderboardPng } from "../core/system/leaderboard-png.ts";
import "../core/system/jsx.ts";
import { readConfig } from "../hub/src/config.ts";
import { cpuMs, judge, note } from "./measure.ts";
import { simulatedTrial } from "./simulations.ts";
import { envelopeOf, vary } from "./synthetic.ts";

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

export function signTrial(record: RunRecord, index: number): Promise<string> {
  const model = { name: `model-${index}`, quantization: "Q4_0", loadedBytes: 5e9 + ((index * 37) % 100) * 1e8 };
  return envelopeOf(vary(record, { model, fails: index % 2 ? { pipeline: "batch" } : {} }));
}

/** What the leaderboard's pictures cost to draw. */
export async function pictures(): Promise<void> {
  const trials = Array.from({ length: MODELS }, (_, model) =>
    simulatedTrial(`model-${model}`, 1, (_id, index) => ({ pass: index < model / 2 })),
  );
  const [board] = localBoards(trials);
  const svg = async (): Promise<string> => leaderboardSvg(posterOf(board, {}), "light");
  const png = (): Promise<Uint8Array> => leaderboardPng(posterOf(board, {}), "light");
  judge("gzipped bytes a row of the SVG", gzipSync(await svg()).length / MODELS, { atMost: 1_000 });
  note(`an SVG of ${MODELS} rows: ${await cpuMs(51, svg)} ms of CPU`);
  note(`its PNG: ${await cpuMs(1, png)} ms the first time, then ${await cpuMs(7, png)}; ${(await png()).length} bytes`);
}
