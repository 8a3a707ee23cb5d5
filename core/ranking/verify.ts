import { openEnvelope, readEnvelope, type Sealed } from "../record/envelope.ts";
import type { RunRecord } from "../record/schema.ts";
import { verifyScores } from "../suites/rescore.ts";
import { type Trial, trialOf } from "./trial.ts";

export interface Verified {
  digest: string;
  /** With this release's verdicts. */
  record: RunRecord;
  trial: Trial;
}

/** Checks the signature, draws the tasks again and scores the evidence again. Throws a RecordError. */
export async function verifyEnvelope(envelope: Uint8Array | Sealed): Promise<Verified> {
  const sealed = "digest" in envelope ? envelope : await readEnvelope(envelope);
  const record = verifyScores(await openEnvelope(sealed));
  return { digest: sealed.digest, record, trial: await trialOf(record) };
}

/** The ids that give a trial away under any other id, key or owner. */
export function marksOf({ id, attempts }: RunRecord): string[] {
  const ids = [id, ...attempts.flatMap((attempt) => [attempt.id, ...attempt.evidence.jobs.map((job) => job.id)])];
  return [...new Set(ids.map((mark) => mark.toLowerCase()))];
}
