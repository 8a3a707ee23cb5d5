import { UPLOADED_PAYLOAD } from "../record/document-size.ts";
import { openEnvelope, readEnvelope, type Sealed } from "../record/envelope.ts";
import { RecordError } from "../record/errors.ts";
import type { RunRecord } from "../record/schema.ts";
import { suiteOf, verifyScores, whyBarred } from "../tasks/suites/rescore.ts";
import { checkWorkload } from "../tasks/suites/workload.ts";
import { type Trial, trialOf } from "./trial.ts";

export interface Verified {
  digest: string;
  /** False for a retired suite: only the signature was checked, and the verdicts are the record's own claims. */
  isRescored: boolean;
  /** With this release's verdicts, if it was scored again. */
  record: RunRecord;
  trial: Trial;
}

/** Checks the signature, draws the tasks again and scores the evidence again. Throws a RecordError. */
export async function verifyEnvelope(envelope: Uint8Array): Promise<Verified> {
  const sealed = await readEnvelope(envelope);
  const claimed = await openEnvelope(sealed);
  const isRescored = !suiteOf(claimed).retired;
  const record = isRescored ? verifyScores(claimed) : claimed;
  return { digest: sealed.digest, isRescored, record, trial: await trialOf(record) };
}

/** As `verifyEnvelope`, for what is not stored yet. Refuses a record that is barred, or past the limits. */
export async function verifyUpload(envelope: Uint8Array | Sealed): Promise<Verified> {
  const sealed = "digest" in envelope ? envelope : await readEnvelope(envelope);
  const claimed = await openEnvelope(sealed, UPLOADED_PAYLOAD);
  const barred = whyBarred(claimed);
  if (barred) throw new RecordError("unsupported_version", barred);
  checkWorkload(claimed);
  const record = verifyScores(claimed);
  return { digest: sealed.digest, isRescored: true, record, trial: await trialOf(record) };
}

/** The ids that give a trial away under any other id, key or owner. */
export function marksOf({ id, attempts }: RunRecord): string[] {
  const ids = [id, ...attempts.flatMap((attempt) => [attempt.id, ...attempt.evidence.jobs.map((job) => job.id)])];
  return [...new Set(ids.map((mark) => mark.toLowerCase()))];
}
