import { messageOf } from "../record/errors.ts";
import { isObject, tryJson } from "../record/json.ts";
import { retryAfterMs } from "../system/retry-after.ts";
import { assignBlame, type Blame, type FailureKind } from "./blame.ts";
import { NO_USAGE, type Reply, UNKNOWN_USAGE } from "./model.ts";
import type { Provider } from "./provider.ts";

/** Its message is the provider's whole text: that is redacted, and only then cut, where it is stored or logged. */
export class ProviderError extends Error {
  readonly kind: FailureKind;
  /** What the provider answered, where it did. */
  readonly details: Partial<Pick<Failure, "status" | "retryAfterMs" | "advice">>;

  constructor(kind: FailureKind, message: string, details: ProviderError["details"] = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }
}

/** A stream ended before its reply was whole. */
export class StreamStopped extends ProviderError {
  /** The server is one that ends a stream so in place of an error, which it would give to a plain request. */
  readonly hidesError: boolean;

  constructor({ hidesError = false, message = "the stream stopped before the reply was whole" } = {}) {
    super("outage", message);
    this.hidesError = hidesError;
  }
}

/** A request that got no whole answer. It names the error's code, since the message holds the server's address. */
export function unreachable(error: unknown): ProviderError {
  let cause = error as { code?: unknown; cause?: unknown } | undefined;
  while (cause && typeof cause.code !== "string") cause = cause.cause as typeof cause;
  return new ProviderError("outage", `no usable answer (${cause?.code ?? messageOf(error)})`);
}

/** An error that a provider gave, by its status or inside a 200, and whose fault it is. */
export interface Failure extends Blame {
  status: number;
  text: string;
  /** The text, with the status that was really sent. */
  message: string;
  /** The request's field that it names. */
  param: string;
  retryAfterMs: number | undefined;
}

/** The words of an error body, in any of the shapes that providers use. */
export function errorText(body: unknown): string {
  const value = typeof body === "string" ? (tryJson(body) ?? body) : body;
  if (Array.isArray(value)) return errorText(value[0]);
  if (!isObject(value)) return String(value ?? "");
  if (value.error) return errorText(value.error);
  const raw = isObject(value.metadata) ? value.metadata.raw : undefined;
  const parts = [value.message ?? value.detail, raw, typeof value.code === "string" ? `(${value.code})` : undefined];
  return parts.flatMap((part) => (part ? [typeof part === "string" ? part : JSON.stringify(part)] : [])).join(" ");
}

/** An error at the top of a body or of a stream's event, or in its first choice. */
export function errorIn(body: unknown): unknown {
  if (Array.isArray(body)) return errorIn(body[0]);
  if (!isObject(body)) return undefined;
  if (body.object === "error" || body.type === "error") return body.error ?? body;
  const [choice] = Array.isArray(body.choices) ? body.choices : [];
  return body.error || (isObject(choice) && choice.error) || undefined;
}

/** The names that stand for a status once a 200 has been sent. */
const STATUS_NAMES: [RegExp, number][] = [
  [/rate_limit/, 429],
  [/authentication|invalid_api_key/, 401],
  [/permission/, 403],
  [/invalid_(request|prompt)|_policy/, 400],
];

/** The status that an error inside a 200 would have had by itself. */
function inferStatus(error: unknown): number {
  if (!isObject(error)) return 500;
  const given = [error.code, error.status, error.status_code].map(Number).find((code) => code >= 400 && code < 600);
  const names = JSON.stringify([error.code, error.type]);
  return given ?? STATUS_NAMES.find(([name]) => name.test(names))?.[1] ?? 500;
}

/** `sent` is the status that the error came with. */
export function readFailure({ api, server }: Provider, sent: number, error: unknown, headers: Headers): Failure {
  const isInside = sent < 300;
  const status = isInside ? inferStatus(error) : sent;
  const text = errorText(error);
  return {
    ...assignBlame(server === "ollama" ? server : api, status, text, isObject(error) ? error.type : undefined),
    status,
    text,
    message: `${isInside ? "an error inside " : ""}HTTP ${sent}: ${text}`,
    param: isObject(error) && typeof error.param === "string" ? error.param : "",
    retryAfterMs: retryAfterMs(headers),
  };
}

/** A failed request, as the model's own fault where it is one. Anything else is thrown. */
export function replyToFailure(failure: Failure): Reply {
  const { means, message, text } = failure;
  switch (means) {
    case "context_overflow":
    case "unparsable_call":
    case "looping":
      return { text: "", calls: [], usage: NO_USAGE, fault: { cause: means, detail: text } };
    case "output_limit": {
      const detail = `${text} (raise --max-output-tokens to give it more)`;
      return { text: "", calls: [], usage: UNKNOWN_USAGE, fault: { cause: means, detail } };
    }
    case "no_room":
    case "other_mode":
      throw new ProviderError("rejected", message, failure);
    case "bad_stream":
      throw new ProviderError("outage", message, failure);
    case "no_credit":
      throw new ProviderError(failure.retryAfterMs === undefined ? means : "outage", message, failure);
    default:
      throw new ProviderError(means, message, failure);
  }
}
