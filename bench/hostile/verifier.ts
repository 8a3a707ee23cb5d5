import { readFileSync } from "node:fs";
import { verifyEnvelope, verifyUpload } from "../../core/ranking/verify.ts";
import { RecordError } from "../../core/record/errors.ts";
import type { Job, Outcome } from "./confined.ts";

// The process with a small heap. It verifies each file that it is sent, and says how that ended.

async function outcomeOf({ path, isStored }: Job): Promise<Outcome> {
  const bytes = readFileSync(path);
  const start = performance.now();
  const ending = await (isStored ? verifyEnvelope : verifyUpload)(bytes).then(
    ({ trial }) => ({ end: "verdict", detail: `${trial.total}/${trial.max}` }),
    (error) =>
      error instanceof RecordError ? { end: error.code, detail: error.message } : { end: "crash", detail: error.stack },
  );
  return { ...ending, ms: performance.now() - start } as Outcome;
}

process.on("message", async (job: Job) => process.send?.(await outcomeOf(job)));
