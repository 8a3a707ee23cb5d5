import { randomUUID } from "node:crypto";
import { createSigningKey, signRecord } from "../core/record/envelope.ts";
import { memoized } from "../core/record/memo.ts";
import {
  type Attempt,
  type Call,
  emptyEvidence,
  type ModelInfo,
  type RunRecord,
  type ScenarioId,
} from "../core/record/schema.ts";
import { rescore } from "../core/tasks/suites/rescore.ts";
import { playOracle } from "./oracle.ts";

// Made-up records, for benchmarks and tests. Their evidence is the oracle's, so they verify.

const playSeed = memoized((seed: number) => playOracle({ comfyui: "sandbox", tools: "builtin", seed: String(seed) }));

/** The oracle's trials on the sandbox, from seed 1 on. Each seed is played once, and every caller gets a copy. */
export async function oracleRecords(trials: number): Promise<RunRecord[]> {
  const records: RunRecord[] = [];
  for (let seed = 1; seed <= trials; seed++) records.push(...structuredClone((await playSeed(seed)).records));
  return records;
}

export interface Variation {
  model?: Partial<ModelInfo>;
  /** The scenarios to fail, each with the wrong tool that was reached for, if any. */
  fails?: Partial<Record<ScenarioId, string | null>>;
}

export function callWith(text: string, tool = "queue"): Call {
  const reach = { tool, action: null, assetId: null };
  return { role: "tool", function: tool, arguments: "{}", ...reach, ok: true, text, repairs: [] };
}

function failed(attempt: Attempt, tool: string | null): Attempt {
  const reach = tool ? [{ ...callWith("No.", tool), function: "call_tool", ok: false }] : [];
  return {
    ...attempt,
    transcript: [...attempt.transcript.slice(0, 2), ...reach],
    finalAnswer: "I could not.",
    evidence: emptyEvidence(),
  };
}

/** Another trial on the same tasks: every trial, attempt and job id is new. */
export function vary(record: RunRecord, { model, fails = {} }: Variation = {}): RunRecord {
  const renew = memoized((_id: string) => randomUUID());
  const text = JSON.stringify(record).replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, renew);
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
