import { type Original, parseOriginal, trialsOfEntry } from "../../core/ranking/original.ts";
import { trialOf } from "../../core/ranking/trial.ts";
import { marksOf, type Verified } from "../../core/ranking/verify.ts";
import { openEnvelope, readEnvelope } from "../../core/record/envelope.ts";
import { parseDocument } from "../../core/record/json.ts";
import type { RunRecord } from "../../core/record/schema.ts";
import { rescore } from "../../core/suites/rescore.ts";
import { gunzip } from "./bytes.ts";
import type { Stored } from "./store/read.ts";
import type { Scored } from "./store/write.ts";

/** An incomplete trial leaves no marks: it never counts, and its resumed self must be able to follow it. */
export function scoredOf({ digest, record, trial }: Verified): Scored {
  return { id: digest, trial, marks: trial.complete ? marksOf(record) : [] };
}

export async function scoredOfOriginal(file: Original): Promise<Scored[]> {
  const trials = await Promise.all(file.leaderboard.map((entry) => trialsOfEntry(file, entry)));
  return trials.flat().map((trial) => ({ id: trial.id, trial, marks: [] }));
}

/** A stored document with today's verdicts. What it claimed was judged when it came, and is not judged again. */
export async function openDocument(
  { id, trust }: Stored,
  body: Uint8Array<ArrayBuffer> | undefined,
): Promise<Scored & { record?: RunRecord }> {
  if (!body) throw new Error(`submission ${id} has no document`);
  const bytes = await gunzip(body);
  if (trust === "imported") {
    const found = (await scoredOfOriginal(parseOriginal(parseDocument(bytes, "the import")))).find(
      (scored) => scored.id === id,
    );
    if (!found) throw new Error(`the document of submission ${id} does not hold it`);
    return found;
  }
  const record = rescore(await openEnvelope(await readEnvelope(bytes)));
  return { ...scoredOf({ digest: id, record, trial: await trialOf(record) }), record };
}
