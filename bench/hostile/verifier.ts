import { execFileSync } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { verifyUpload } from "../../core/ranking/verify.ts";
import { RecordError, type RecordErrorCode } from "../../core/record/errors.ts";

/** A hub has 128 MB, and needs some of it for the rest of its work. */
export const HEAP_MB = 96;

interface Outcome {
  end: "verdict" | RecordErrorCode;
  ms: number;
}

/** Verifies an upload in a process whose heap is limited as a hub's is. Throws if that process crashes. */
export function verifyInSmallHeap(envelope: string): Outcome {
  // The young generation is kept small, or it would add to the limit.
  const args = [`--max-old-space-size=${HEAP_MB}`, "--max-semi-space-size=4", import.meta.filename];
  return JSON.parse(execFileSync(process.execPath, args, { input: envelope, encoding: "utf8", timeout: 60_000 }));
}

if (process.argv[1] === import.meta.filename) {
  const envelope = await buffer(process.stdin);
  const start = performance.now();
  const end = await verifyUpload(envelope).then(
    () => "verdict",
    (error) => (error instanceof RecordError ? error.code : Promise.reject(error)),
  );
  process.stdout.write(JSON.stringify({ end, ms: performance.now() - start }));
}
