import { setTimeout as sleep } from "node:timers/promises";
import { HTTPException } from "hono/http-exception";
import pRetry, { type RetryContext } from "p-retry";
import { Outage } from "../../system/errors.ts";
import { BadStatus } from "../client.ts";

const RETRIES = 3;
/** Enough to outlast a limit on requests per minute. */
const RATE_LIMIT_RETRIES = 6;
const MAX_RETRY_AFTER_MS = 120_000;
/** In one attempt. An agent's clock stands still for them, so without a bound its attempt might never end. */
const MAX_PAUSES = 15;

function countAllowedRetries(error: Error): number {
  if (!(error instanceof BadStatus)) return error instanceof Outage ? RETRIES : 0;
  if ((error.retryAfterMs ?? 0) > MAX_RETRY_AFTER_MS) return 0;
  if (error.status === 429) return RATE_LIMIT_RETRIES;
  return error.status >= 500 || error.status === 408 ? RETRIES : 0;
}

function readRetryAfter({ error }: RetryContext): number | undefined {
  return error instanceof BadStatus ? error.retryAfterMs : undefined;
}

/** One attempt's retries of the node registry. */
export class RegistryRetries {
  readonly #firstPauseMs: number;
  /** The last failure of each request that is being tried again. */
  readonly #failures = new Map<symbol, Outage>();
  #pauses = 0;

  constructor(firstPauseMs: number) {
    this.#firstPauseMs = firstPauseMs;
  }

  /** Why a request is still being tried again, if one is. */
  get failure(): Outage | undefined {
    return [...this.#failures.values()][0];
  }

  /** Throws the last Outage when it is time to give up, or once `signal` says that the client has stopped waiting. */
  async run<T>(ask: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const request = Symbol();
    try {
      return await pRetry(ask, {
        signal,
        minTimeout: this.#firstPauseMs,
        // p-retry skips its own pause for a retry that is not consumed.
        shouldConsumeRetry: (failed) => readRetryAfter(failed) === undefined,
        shouldRetry: async (failed) => {
          if (failed.error instanceof Outage) this.#failures.set(request, failed.error);
          if (failed.attemptNumber > countAllowedRetries(failed.error) || ++this.#pauses > MAX_PAUSES) return false;
          return sleep(readRetryAfter(failed) ?? 0, true, { signal });
        },
      });
    } catch (error) {
      if (!signal.aborted) throw error;
      // A client that left before the registry had failed it has met no outage.
      throw this.#failures.get(request) ?? new HTTPException(400);
    } finally {
      this.#failures.delete(request);
    }
  }
}
