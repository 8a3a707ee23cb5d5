import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { messageOf } from "../record/errors.ts";
import { SetupError } from "../system/errors.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { retryAfterMs } from "../system/retry-after.ts";

const RETRIES = { retries: 3, minTimeout: 500, factor: 3 };
const MAX_RETRY_AFTER_MS = 30_000;
const TIMEOUT_MS = 60_000;

/** A hub or GitHub did not do as it was asked. */
export class RequestError extends SetupError {
  /** Undefined where it did not judge the request: it gave no answer, or GitHub's rate limit. */
  readonly status: number | undefined;
  /** A hub's own word for a refusal, such as "hidden". */
  readonly code: string | undefined;

  constructor(message: string, status?: number, code?: string) {
    super(message, { unavailable: true });
    this.status = status;
    this.code = code;
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is RequestError {
  return error instanceof RequestError && statuses.includes(error.status ?? 0);
}

/** A whole answer or, with no status, the reason why there was none as its `text`. */
export interface Reply {
  ok: boolean;
  status?: number;
  headers?: Headers;
  text: string;
}

async function requestOnce(url: string, init: RequestInit): Promise<Reply> {
  try {
    const response = await patientFetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { ok: response.ok, status: response.status, headers: response.headers, text: await response.text() };
  } catch (error) {
    return { ok: false, text: messageOf(error) };
  }
}

class ServerBusy extends Error {}

/** Sends a request until the server is neither down nor busy, and gives the last reply. `prepare` runs for each try. */
export function requestWithRetries(url: string, prepare: () => Promise<RequestInit>): Promise<Reply> {
  const tryOnce = async (attempt: number): Promise<Reply> => {
    const reply = await requestOnce(url, await prepare());
    const { status = 500, headers } = reply;
    const askedMs = retryAfterMs(headers) ?? 0;
    if ((status < 500 && status !== 429) || askedMs > MAX_RETRY_AFTER_MS || attempt > RETRIES.retries) return reply;
    await sleep(askedMs);
    throw new ServerBusy();
  };
  return pRetry(tryOnce, { ...RETRIES, shouldRetry: ({ error }) => error instanceof ServerBusy });
}
