import { type Original, parseOriginal, trialsOfEntry } from "../../core/ranking/original.ts";
import { trialOf } from "../../core/ranking/trial.ts";
import { marksOf, type Verified } from "../../core/ranking/verify.ts";
import { openEnvelope, readEnvelope } from "../../core/record/envelope.ts";
import { parseDocument } from "../../core/record/json.ts";
import type { RunRecord } from "../../core/record/schema.ts";
import { rescore } from "../../core/tasks/suites/rescore.ts";
import { gunzip } from "./bytes.ts";
import type { Stored } from "./store/read.ts";
import type { Scored } from "./store/write.ts";

export function scoredOf({ digest, record, trial }: Verified): Scored {
  return { id: digest, trial, marks: marksOf(record) };
}

export async function scoredOfOriginal(file: Original): Promise<Scored[]> {
  const trials = await Promise.all(file.leaderboard.map((entry) => trialsOfEntry(file, entry)));
  return trials.flat().map((trial) => ({ id: trial.id, trial, marks: [] }));
}

type Body = Uint8Array<ArrayBuffer>;

export async function openImported(id: string, body: Body): Promise<Scored> {
  const file = parseOriginal(parseDocument(await gunzip(body), "the import"));
  const found = (await scoredOfOriginal(file)).find((scored) => scored.id === id);
  if (!found) throw new Error(`the document of submission ${id} does not hold it`);
  return found;
}

/** A stored record, with the verdicts that it claims. The maxima for new uploads do not bind it. */
export async function openRecord(body: Body): Promise<RunRecord> {
  return openEnvelope(await readEnvelope(await gunzip(body), { isStored: true }));
}

/** A stored document with today's verdicts. What it claimed was judged when it came, and is not judged again. */
export async function scoreDocument({ id, trust }: Stored, body: Body | undefined): Promise<Scored> {
  if (!body) throw new Error(`submission ${id} has no document`);
  if (trust === "imported") return openImported(id, body);
  const record = rescore(await openRecord(body));
  return scoredOf({ digest: id, record, trial: await trialOf(record) });
}
