import { gzipSync } from "node:zlib";
import { localBoards } from "../core/ranking/board.ts";
import { leaderboardSvg } from "../core/report/leaderboard.ts";
import { posterOf } from "../core/report/poster.ts";
import { leaderboardPng } from "../core/system/leaderboard-png.ts";
import { cpuMs, judge, note } from "./measure.ts";
import { simulatedTrial } from "./simulations.ts";

const MODELS = 20;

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
