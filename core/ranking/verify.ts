import { openEnvelope, openUpload, readEnvelope, type Sealed } from "../record/envelope.ts";
import type { RunRecord } from "../record/schema.ts";
import { verifyScores } from "../tasks/suites/rescore.ts";
import { checkWorkload } from "../tasks/suites/workload.ts";
import { type Trial, trialOf } from "./trial.ts";

export interface Verified {
  digest: string;
  /** With this release's verdicts. */
  record: RunRecord;
  trial: Trial;
}

async function sealedOf(envelope: Uint8Array | Sealed): Promise<Sealed> {
  return "digest" in envelope ? envelope : readEnvelope(envelope);
}

async function verified({ digest }: Sealed, claimed: RunRecord): Promise<Verified> {
  const record = verifyScores(claimed);
  return { digest, record, trial: await trialOf(record) };
}

/** Checks the signature, draws the tasks again and scores the evidence again. Throws a RecordError. */
export async function verifyEnvelope(envelope: Uint8Array | Sealed): Promise<Verified> {
  const sealed = await sealedOf(envelope);
  return verified(sealed, await openEnvelope(sealed));
}

/** As `verifyEnvelope`, for what is not stored yet: a record past the maxima is refused as `too_large`. */
export async function verifyUpload(envelope: Uint8Array | Sealed): Promise<Verified> {
  const sealed = await sealedOf(envelope);
  const record = await openUpload(sealed);
  checkWorkload(record);
  return verified(sealed, record);
}

/** The ids that give a trial away under any other id, key or owner. */
export function marksOf({ id, attempts }: RunRecord): string[] {
  const ids = [id, ...attempts.flatMap((attempt) => [attempt.id, ...attempt.evidence.jobs.map((job) => job.id)])];
  return [...new Set(ids.map((mark) => mark.toLowerCase()))];
}
