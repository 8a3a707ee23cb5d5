import type { RunRecord } from "../core/record/schema.ts";
import type { Typed } from "../core/run/options.ts";
import { printProgress } from "../core/run/progress.ts";
import { runArena } from "../core/run/run.ts";
import { parseSettings, type Settings } from "../core/run/settings.ts";
import { mapRecords } from "../core/store/results/records.ts";
import { inScratch, timed } from "./measure.ts";

export const SILENT = { progress: printProgress({ write() {} }), signal: new AbortController().signal };

export interface OracleRun {
  records: RunRecord[];
  /** The whole run, with its start and its report. */
  ms: number;
  /** From the first attempt's start to the last one's end. */
  attemptsMs: number;
}

export function oracleSettings(typed: Typed): Settings {
  return parseSettings({ models: "baseline:oracle", "registry-url": "sandbox", seed: "1", ...typed }, {});
}

/** Throws if the oracle loses a point. */
export function playOracle(typed: Typed): Promise<OracleRun> {
  return inScratch(async (out) => {
    const times: number[] = [];
    const mark = (): void => void times.push(performance.now());
    const progress = { ...SILENT.progress, started: mark, ended: mark };
    const ms = await timed(async () => {
      const { trials } = await runArena(oracleSettings({ ...typed, out }), { ...SILENT, progress });
      if (trials.some(({ complete, total, max }) => !complete || total < max))
        throw new Error("the oracle lost a point");
    });
    const records = await mapRecords(out, (record) => record, console.warn);
    return { records, ms, attemptsMs: Math.max(...times) - Math.min(...times) };
  });
}
