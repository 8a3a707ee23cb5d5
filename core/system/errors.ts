/** Bad usage or set-up. The message gives the cause and the fix. */
export class SetupError extends Error {
  /** The settings may be right: a service is down or a key is missing. A gate is then inconclusive. */
  readonly unavailable: boolean;

  constructor(message: string, options: { unavailable?: boolean } = {}) {
    super(message);
    this.unavailable = options.unavailable ?? false;
  }
}

/** Something other than the model broke. The attempt is ERROR, and is not scored. */
export class Outage extends Error {}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
