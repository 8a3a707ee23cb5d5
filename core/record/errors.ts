export type RecordErrorCode = "malformed" | "too_large" | "unsupported_version" | "bad_signature" | "bad_score";

/** A record, envelope or imported file that cannot be accepted. The message is safe to show to its sender. */
export class RecordError extends Error {
  readonly code: RecordErrorCode;

  constructor(code: RecordErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // fetch says only "fetch failed"; the reason is in its causes.
  const cause = error.cause instanceof Error ? messageOf(error.cause) : "";
  const own = error.message || ("code" in error ? String(error.code) : "");
  return cause && !own.includes(cause) ? `${own}: ${cause}` : own;
}
