import type { ContentfulStatusCode } from "hono/utils/http-status";
import { RecordError, type RecordErrorCode } from "../../core/record/errors.ts";

/** A refusal whose message is safe to show. */
export class Problem extends Error {
  readonly status: ContentfulStatusCode;
  readonly code: string;
  readonly headers: Record<string, string>;

  constructor(status: ContentfulStatusCode, code: string, detail: string, headers: Record<string, string> = {}) {
    super(detail);
    this.status = status;
    this.code = code;
    this.headers = headers;
  }

  toResponse(): Response {
    const { status, code, message: detail } = this;
    const body = { type: `urn:comfy-arena:problem:${code}`, title: code.replaceAll("_", " "), status, code, detail };
    const headers = { "content-type": "application/problem+json", "cache-control": "no-store", ...this.headers };
    return new Response(JSON.stringify(body), { status, headers });
  }
}

const STATUSES: Record<RecordErrorCode, ContentfulStatusCode> = {
  malformed: 400,
  too_large: 413,
  bad_signature: 400,
  unsupported_version: 422,
  bad_score: 422,
};

export function notFound(what: string): Problem {
  return new Problem(404, "not_found", `There is no such ${what}.`);
}

export function forbidden(detail: string): Problem {
  return new Problem(403, "forbidden", detail);
}

export function badQuery(detail: string): Problem {
  return new Problem(400, "bad_query", detail);
}

export function logFailure(error: unknown): void {
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  console.error(String(cause).slice(0, 1_000));
}

/** Anything unforeseen is, in practice, storage. Its message may hold addresses or bound values, so only the log gets it. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof RecordError) return new Problem(STATUSES[error.code], error.code, error.message);
  logFailure(error);
  return new Problem(503, "unavailable", "The hub cannot do this just now. Try again shortly.", { "retry-after": "2" });
}
