import { type ChildProcess, fork } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { RecordErrorCode } from "../../core/record/errors.ts";

export interface Job {
  path: string;
  /** Read as a stored record is, without the maxima. */
  isStored: boolean;
}

export interface Outcome {
  /** A crash is an error that is no RecordError, or the end of the process. */
  end: "verdict" | RecordErrorCode | "crash";
  detail: string;
  ms: number;
}

/** Verifies envelopes, one at a time, in a process whose heap is limited as a hub's is. */
export class ConfinedVerifier {
  readonly #heapMb: number;
  readonly #path: string;
  #child: ChildProcess | undefined;

  constructor({ heapMb, folder }: { heapMb: number; folder: string }) {
    this.#heapMb = heapMb;
    this.#path = join(folder, `envelope-${heapMb}.json`);
  }

  #start(): ChildProcess {
    // The young generation is kept small, or it would add to the limit.
    const execArgv = [`--max-old-space-size=${this.#heapMb}`, "--max-semi-space-size=4"];
    return fork(new URL("./verifier.ts", import.meta.url), { execArgv, stdio: ["ignore", "ignore", "ignore", "ipc"] });
  }

  async verify(envelope: string, { isStored = false } = {}): Promise<Outcome> {
    await writeFile(this.#path, envelope);
    this.#child ??= this.#start();
    const child = this.#child;
    return new Promise((resolve) => {
      const onExit = (status: number | null, signal: string | null): void => {
        this.#child = undefined;
        resolve({ end: "crash", detail: `the process ended with ${signal ?? status}`, ms: Number.NaN });
      };
      child.once("exit", onExit).once("message", (outcome: Outcome) => {
        child.off("exit", onExit);
        resolve(outcome);
      });
      child.send({ path: this.#path, isStored } satisfies Job);
    });
  }

  close(): void {
    this.#child?.kill();
  }
}
