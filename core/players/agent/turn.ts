import { setTimeout as sleep } from "node:timers/promises";
import type { Episode } from "../../episode/episode.ts";
import type { Fault } from "../../models/model.ts";
import type { Child, Exit } from "../../system/child.ts";
import type { Access } from "./access.ts";

const TICK_MS = 50;
/** The answer is at the end of the output. This is twice what a transcript keeps, which is cut after redaction. */
const KEPT_OUTPUT = 200_000;
const MAX_OUTPUT = 50_000_000;

/** One run of an agent's command. */
export interface Watched {
  /** The limit that it reached, or else how it ended by itself. */
  end: Fault | Exit;
  output: string;
}

/**
 * Waits for a turn's process to end, or to reach a limit. Its clock stands still while one of its jobs is unfinished,
 * and while the registry is asked again.
 */
export async function watchTurn(child: Child, access: Access, episode: Episode): Promise<Watched> {
  const { witness, notes, limits } = episode;
  let output = "";
  let printed = 0;
  child.process.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    output += chunk;
    if (output.length > 2 * KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT);
  });
  for (const stream of [child.process.stdout, child.process.stderr]) {
    stream.on("data", (chunk: string) => {
      printed += chunk.length;
    });
  }

  const finished = new AbortController();
  const signal = AbortSignal.any([episode.context.signal, finished.signal]);
  const tick = (): Promise<void> => sleep(TICK_MS, undefined, { signal });
  let ownMs = 0;
  const keepTime = async (): Promise<Fault> => {
    while (ownMs < limits.timeoutMs) {
      const start = performance.now();
      await tick().finally(() => {
        if (!witness.isRetrying()) ownMs += performance.now() - start;
      });
      if (witness.busy()) await witness.settle(signal);
    }
    return { cause: "time_limit", detail: "it was still running at --scenario-timeout-ms" };
  };
  const keepBounds = async (): Promise<Fault> => {
    for (; ; await tick()) {
      access.check();
      if (printed > MAX_OUTPUT) return { cause: "output_limit", detail: `it printed over ${MAX_OUTPUT} characters` };
      if (access.log.isFull) return { cause: "round_limit", detail: `${access.log.writes} calls that were no reads` };
    }
  };

  const watchers = [keepTime(), keepBounds()];
  try {
    const end = await Promise.race([child.exited, ...watchers]);
    return { end, output: output.slice(-KEPT_OUTPUT) };
  } finally {
    finished.abort();
    await Promise.allSettled(watchers);
    notes.seconds += ownMs / 1000;
  }
}
