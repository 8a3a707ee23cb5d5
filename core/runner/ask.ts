import { setTimeout as sleep } from "node:timers/promises";
import { ProviderError } from "../models/failures.ts";
import { type Conversation, type Model, type Reply, UNKNOWN_USAGE } from "../models/model.ts";
import { Outage, SetupError } from "../system/errors.ts";
import { Stop } from "./budget.ts";

/** The pauses before each retry, in units of `retryUnitMs`. A rate limit takes longer to clear than a crash. */
const PAUSES = [1, 2, 4];
const RATE_LIMIT_PAUSES = [2, 5, 10, 20, 30];
const MAX_RETRY_AFTER_MS = 120_000;

export interface Asking {
  model: Model;
  conversation: Conversation;
  /** What is left of the model's own time. */
  leftMs: number;
  waitTimeoutMs: number;
  retryUnitMs: number;
  signal: AbortSignal;
  onRetry(reason: string): void;
  /** May throw a SetupError that says more than the refusal did. */
  onRejected(): Promise<void>;
}

async function askOnce({
  model,
  conversation,
  leftMs,
  waitTimeoutMs,
  signal,
}: Asking): Promise<{ reply: Reply; ms: number }> {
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

/** The model's next reply, and how long the model itself took. Failed requests and pauses are not its time. */
export async function ask(asking: Asking): Promise<{ reply: Reply; ms: number }> {
  for (let retries = 0; ; retries++) {
    try {
      return await askOnce(asking);
    } catch (error) {
      asking.signal.throwIfAborted();
      if (!(error instanceof ProviderError) || error.kind === "no_tools") throw error;
      const { kind, message } = error;
      if (kind === "no_credit") throw new Stop(`the provider's account is out of credit (${message})`);
      if (kind === "bad_key")
        throw new SetupError(`The provider refused the key (${message}). Check ARENA_API_KEY.`, { unavailable: true });
      if (kind === "bad_setup")
        throw new SetupError(
          `The provider cannot serve ${asking.model.info().name} as it is set up (${message}). Check --base-url, --models and the server's own flags.`,
        );
      if (kind === "rejected" && error.status) await asking.onRejected();
      const pause = (error.status === 429 ? RATE_LIMIT_PAUSES : PAUSES)[retries];
      if (kind === "rejected" || pause === undefined || (error.retryAfterMs ?? 0) > MAX_RETRY_AFTER_MS) {
        throw new Outage(`the provider failed${retries > 0 ? ` ${retries + 1} times` : ""}: ${message}`);
      }
      asking.onRetry(message);
      await sleep(error.retryAfterMs ?? pause * asking.retryUnitMs, undefined, { signal: asking.signal });
    }
  }
}
