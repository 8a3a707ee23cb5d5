import { Stop } from "../players/budget.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** npm passes on the Ctrl-C that the terminal has already sent to every process. */
const ECHO_MS = 1_000;

/** Runs `work` with a signal that the first Ctrl-C aborts, so that it can clean up. A second one ends the process. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let first = Number.POSITIVE_INFINITY;
  const interrupt = (): void => {
    if (Date.now() - first > ECHO_MS) process.exit(130);
    first = Math.min(first, Date.now());
    controller.abort(new Stop("it was interrupted"));
  };
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
