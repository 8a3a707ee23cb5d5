import { setTimeout as sleep } from "node:timers/promises";
import pRetry, { type RetryContext } from "p-retry";
import { ProviderError } from "../models/failures.ts";
import { type Conversation, type Model, type Reply, UNKNOWN_USAGE } from "../models/model.ts";
import { Outage, SetupError } from "../system/errors.ts";
import { quoted } from "../system/log.ts";
import { Stop } from "./budget.ts";
import type { RunContext } from "./context.ts";

const RETRIES = 3;
/** A rate limit takes longer to clear than a crash, and often a whole minute. */
const RATE_LIMIT_RETRIES = 5;
const MAX_RETRY_AFTER_MS = 120_000;

/** One model cannot play as it is set up. The others still do. */
export class CannotPlay extends SetupError {}

interface Asking extends Pick<RunContext, "services" | "retryUnitMs" | "signal"> {
  model: Model;
  conversation: Conversation;
  /** What is left of the model's own time. */
  leftMs: number;
  onRetry(reason: string): void;
  /** May throw a SetupError that says more than the refusal did. */
  onRejected(): Promise<void>;
}

type TimedReply = { reply: Reply; ms: number };

async function askOnce({ model, conversation, leftMs, services, signal }: Asking): Promise<TimedReply> {
  const { waitTimeoutMs } = services;
  const loading = AbortSignal.timeout(waitTimeoutMs);
  await model.load?.(AbortSignal.any([signal, loading])).catch((error) => {
    throw loading.aborted ? new Outage(`the model did not load in ${waitTimeoutMs} ms (--wait-timeout-ms)`) : error;
  });
  const clock = AbortSignal.timeout(Math.max(1, Math.ceil(leftMs)));
  const start = performance.now();
  try {
    const reply = await conversation.next(AbortSignal.any([signal, clock]));
    return { reply, ms: Math.max(0, performance.now() - start - (reply.loadMs ?? 0)) };
  } catch (error) {
    if (!clock.aborted || signal.aborted) throw error;
    if ((await model.isReachable?.()) === false) throw new Outage("the provider stopped answering");
    const { loadedBytes, vramBytes } = model.info();
    const offload =
      loadedBytes && vramBytes !== null && vramBytes < loadedBytes
        ? `, with ${Math.round((100 * vramBytes) / loadedBytes)}% of the model on the GPU`
        : "";
    const fault = { cause: "time_limit" as const, detail: `no reply within --scenario-timeout-ms${offload}` };
    return { reply: { text: "", calls: [], usage: UNKNOWN_USAGE, fault }, ms: leftMs };
  }
}

function cannotPlay(model: Model, { kind, message, details }: ProviderError): CannotPlay {
  const { name } = model.info();
  if (kind === "bad_key")
    return new CannotPlay(`The provider refused the key for ${name} (${quoted(message)}). Check ARENA_API_KEY.`, {
      unavailable: true,
    });
  const fix =
    details.advice ?? "Check --base-url, which for an OpenAI-compatible server usually ends in /v1, and --models.";
  return new CannotPlay(`The provider cannot serve ${name} as it is set up (${quoted(message)}). ${fix}`);
}

/** Throws what a failed request means for the run, unless the request is worth making again. */
async function prepareRetry(asking: Asking, { error, attemptNumber }: RetryContext): Promise<void> {
  asking.signal.throwIfAborted();
  if (!(error instanceof ProviderError) || error.kind === "no_tools") throw error;
  const { kind, message } = error;
  const { status, retryAfterMs, advice } = error.details;
  if (kind === "no_credit") throw new Stop(`the provider's account is out of credit (${quoted(message)})`);
  if (kind === "bad_key" || kind === "bad_setup") throw cannotPlay(asking.model, error);
  if (kind === "rejected" && status && status !== 403) await asking.onRejected();
  const isSpent = attemptNumber > (status === 429 ? RATE_LIMIT_RETRIES : RETRIES);
  if (kind === "rejected" || isSpent || (retryAfterMs ?? 0) > MAX_RETRY_AFTER_MS) {
    const said = advice ? `${message} ${advice}` : message;
    throw new Outage(`the provider failed${attemptNumber > 1 ? ` ${attemptNumber} times` : ""}: ${said}`);
  }
  asking.onRetry(message);
  // p-retry's own pause follows. This makes it up to what the provider asks for, or to double for a rate limit.
  const pauseMs = asking.retryUnitMs * 2 ** (attemptNumber - 1);
  const wantedMs = retryAfterMs ?? (status === 429 ? 2 * pauseMs : 0);
  if (wantedMs > pauseMs) await sleep(wantedMs - pauseMs, undefined, { signal: asking.signal });
}

/** The model's next reply, and how long the model itself took. Failed requests and pauses are not its time. */
export function ask(asking: Asking): Promise<TimedReply> {
  return pRetry(() => askOnce(asking), {
    retries: RATE_LIMIT_RETRIES,
    minTimeout: asking.retryUnitMs,
    signal: asking.signal,
    onFailedAttempt: (context) => prepareRetry(asking, context),
  });
}
