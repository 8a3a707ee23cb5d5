import { readdirSync, readFileSync } from "node:fs";
import { createSigningKey, signPayload } from "../../core/record/envelope.ts";
import { jsonBytes } from "../../core/record/fit.ts";
import { utf8 } from "../../core/record/json.ts";
import type { Attempt, RunRecord } from "../../core/record/schema.ts";
import { envelopeOf } from "../synthetic.ts";

// Real records for hostile ones to start from, and their envelopes.

const STORED = { ladder: "v2", folder: "v3", agent: "v4" };
export type Kind = keyof typeof STORED;
export const KINDS = Object.keys(STORED) as Kind[];

/** It claims other checks, so that whatever its evidence gives is a verdict, and no refusal. */
export function realRecord(kind: Kind): RunRecord {
  const folder = new URL(`../../test/stored/${STORED[kind]}/results/runs/`, import.meta.url);
  const [file = ""] = readdirSync(folder);
  return { ...JSON.parse(readFileSync(new URL(file, folder), "utf8")), checksVersion: 0 };
}

export function attemptAt(record: RunRecord, scenario: string): Attempt {
  const attempt = record.attempts.find((item) => item.scenario === scenario);
  if (!attempt) throw new Error(`the record has no attempt at ${scenario}`);
  return attempt;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: Math.floor(count) }, (_, index) => make(index));
}

/** `piece`, repeated to at most `length` characters. */
export function runOf(piece: string, length: number): string {
  return piece.repeat(Math.max(0, Math.floor(length / piece.length)));
}

/** Signs a real record's statement after `change` has been at its text. */
export async function sealedText(record: RunRecord, change: (statement: string) => string): Promise<string> {
  const statement = Buffer.from(JSON.parse(await envelopeOf(record)).payload, "base64").toString();
  return JSON.stringify(await signPayload(utf8(change(statement)), await createSigningKey()));
}

/** An envelope of about `bytes`: the oracle's trial, in which each attempt repeats its own rounds. */
export function ordinaryUpload(bytes: number): Promise<string> {
  const record = realRecord("ladder");
  const room = ((bytes * 3) / 4 - jsonBytes(record)) / record.attempts.length;
  for (const attempt of record.attempts) {
    const rounds = attempt.transcript.slice(2);
    const repeats = Math.max(0, Math.round(room / jsonBytes(rounds)));
    attempt.transcript = [attempt.transcript, ...times(repeats, () => rounds)].flat();
  }
  return envelopeOf(record);
}
