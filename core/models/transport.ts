import { messageOf } from "../record/errors.ts";
import { ProviderError } from "./failures.ts";

export const PROBE_TIMEOUT_MS = 15_000;

/** A request that got no whole answer. It names the error's code, since the message holds the server's address. */
export function unreachable(error: unknown): ProviderError {
  let cause = error as { code?: unknown; cause?: unknown } | undefined;
  while (cause && typeof cause.code !== "string") cause = cause.cause as typeof cause;
  return new ProviderError("outage", `no usable answer (${cause?.code ?? messageOf(error)})`);
}
