/** After Ctrl-C, how long a server has for each answer. One that is well can still cancel the run's jobs. */
const PARTING_MS = 2_000;
const TIMED_OUT = new Error("The operation was aborted due to timeout");

/** Runs a request with a signal that ends it when its time is up. */
export type WithDeadline = <T>(request: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/**
 * Each request has `timeoutMs`, or no bound if that is null. Once the run is interrupted it has only a moment, and a
 * server that lets one pass on a new request is not waited for again.
 */
export function createDeadlines(timeoutMs: number | null, interrupted?: AbortSignal): WithDeadline {
  const open = new Set<AbortController>();
  let hasGivenUp = false;
  const reason = new Error("the run was interrupted");
  const hurry = (): void => {
    for (const request of open) setTimeout(() => request.abort(reason), PARTING_MS).unref();
  };
  const giveUp = (): void => {
    hasGivenUp = true;
    for (const request of open) request.abort(reason);
  };
  interrupted?.addEventListener("abort", hurry, { once: true });

  return async (request) => {
    if (hasGivenUp) return request(AbortSignal.abort(reason));
    const own = new AbortController();
    const parting = interrupted?.aborted ? setTimeout(giveUp, PARTING_MS) : undefined;
    // AbortSignal.timeout would keep each request in memory until its time is up.
    const timeout = timeoutMs === null ? undefined : setTimeout(() => own.abort(TIMED_OUT), timeoutMs).unref();
    open.add(own);
    try {
      return await request(own.signal);
    } finally {
      open.delete(own);
      clearTimeout(parting);
      clearTimeout(timeout);
    }
  };
}
