/** The pauses before each retry, in units. A rate limit takes longer to clear than a crash. */
const PAUSES = [1, 2, 4];
const RATE_LIMIT_PAUSES = [2, 5, 10, 20, 30];
const MAX_RETRY_AFTER_MS = 120_000;

export { retryAfterMs } from "./retry-after.ts";

export interface Setback {
  /** Undefined when nothing answered. */
  status?: number | undefined;
  retryAfterMs?: number | undefined;
}

/** How long to wait after `retries` retries have failed too. Undefined when it is time to give up. */
export function pauseBeforeRetry(setback: Setback, retries: number, unitMs: number): number | undefined {
  const units = (setback.status === 429 ? RATE_LIMIT_PAUSES : PAUSES)[retries];
  if (units === undefined || (setback.retryAfterMs ?? 0) > MAX_RETRY_AFTER_MS) return undefined;
  return setback.retryAfterMs ?? units * unitMs;
}
