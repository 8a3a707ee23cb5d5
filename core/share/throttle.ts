import { pauseBeforeRetry, retryAfterMs } from "../system/retries.ts";

/** GitHub asks for at least a minute, and for more each time, where it names no time. */
const UNNAMED_WAIT_MS = 60_000;
/** Its clock is read to the second. */
const MARGIN_MS = 1_000;
const MAX_TOTAL_MS = 600_000;

export interface Refusal {
  status: number;
  headers: Headers;
  message: string;
}

/** How long GitHub wants to be left alone after `retries` retries. Undefined if the refusal is no rate limit. */
export function throttleMs({ status, headers, message }: Refusal, retries: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const asked = retryAfterMs(headers);
  const resetsAt = Number(headers.get("x-ratelimit-reset")) * 1000;
  if (headers.get("x-ratelimit-remaining") === "0" && resetsAt) {
    // By GitHub's own clock, since this machine's may be wrong.
    const now = Date.parse(headers.get("date") ?? "") || Date.now();
    return Math.max(asked ?? 0, resetsAt - now + MARGIN_MS);
  }
  const isLimit = status === 429 || /rate limit/i.test(message);
  return asked ?? (isLimit ? UNNAMED_WAIT_MS * 2 ** retries : undefined);
}

/** `waitedMs` is what a command has spent waiting so far, on all of its requests. */
export function isWorthWaiting(waitMs: number, retries: number, waitedMs: number): boolean {
  const pause = pauseBeforeRetry({ status: 429, retryAfterMs: waitMs }, retries, 0);
  return pause !== undefined && waitedMs + pause <= MAX_TOTAL_MS;
}
