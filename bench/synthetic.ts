import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSigningKey, signRecord } from "../core/record/envelope.ts";
import {
  type Attempt,
  type Call,
  emptyEvidence,
  type ModelInfo,
  type RunRecord,
  type ScenarioId,
} from "../core/record/schema.ts";
import { printProgress } from "../core/run/progress.ts";
import { runArena } from "../core/run/run.ts";
import { parseSettings } from "../core/run/settings.ts";
import { mapRecords } from "../core/store/results/records.ts";
import { rescore } from "../core/tasks/suites/rescore.ts";

// Made-up records, for benchmarks and tests. Their evidence is the oracle's, so they verify.

export const SILENT = { progress: printProgress({ write() {} }), signal: new AbortController().signal };

export async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "arena-bench-"));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

const played = new Map<number, Promise<RunRecord[]>>();

function playOracle(seed: number): Promise<RunRecord[]> {
  return inScratch(async (out) => {
    await runArena(
      parseSettings({ models: "baseline:oracle", comfyui: "sandbox", tools: "builtin", seed: String(seed), out }, {}),
      SILENT,
    );
    return mapRecords(out, (record) => record, console.warn);
  });
}

/** The oracle's trials on the sandbox, from seed 1 on. Each seed is played once, and every caller gets a copy. */
export async function oracleRecords(trials: number): Promise<RunRecord[]> {
  const records: RunRecord[] = [];
  for (let seed = 1; seed <= trials; seed++) {
    const trial = played.get(seed) ?? playOracle(seed);
    played.set(seed, trial);
    records.push(...structuredClone(await trial));
  }
  return records;
}

export interface Variation {
  model?: Partial<ModelInfo>;
  /** The scenarios to fail, each with the wrong tool that was reached for, if any. */
  fails?: Partial<Record<ScenarioId, string | null>>;
}

function failed(attempt: Attempt, tool: string | null): Attempt {
  const reach: Call[] = tool
    ? [
        {
          role: "tool",
          function: "call_tool",
          arguments: "{}",
          tool,
          action: null,
          assetId: null,
          ok: false,
          text: "No.",
          repairs: [],
        },
      ]
    : [];
  return {
    ...attempt,
    transcript: [...attempt.transcript.slice(0, 2), ...reach],
    finalAnswer: "I could not.",
    evidence: emptyEvidence(),
  };
}

/** Another trial on the same tasks: every trial, attempt and job id is new. */
export function vary(record: RunRecord, { model, fails = {} }: Variation = {}): RunRecord {
  const ids = new Map<string, string>();
  const text = JSON.stringify(record).replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, (id) => {
    ids.set(id, ids.get(id) ?? randomUUID());
    return ids.get(id) ?? id;
  });
  const copy: RunRecord = JSON.parse(text);
  return rescore({
    ...copy,
    model: { ...copy.model, name: "pebble:4b", api: "ollama", provider: "ollama", tier: "local", ...model },
    attempts: copy.attempts.map((attempt) =>
      Object.hasOwn(fails, attempt.scenario) ? failed(attempt, fails[attempt.scenario] ?? null) : attempt,
    ),
  });
}

export async function envelopeOf(record: RunRecord): Promise<string> {
  return JSON.stringify(await signRecord(record, await createSigningKey()));
}
