import { TOOL_SERVER } from "../record/schema.ts";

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

/** The tool server crashed, hung or never started. Under a gate it is the thing being tested, so this is no doubt. */
export class ToolServerFailure extends Outage {
  readonly stderr: string;

  /** `what` follows "the tool server" in a sentence. */
  constructor(what: string, stderr = "") {
    super(`${TOOL_SERVER} ${what}`);
    this.stderr = stderr;
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** The tool server did not start, with nothing else to blame. That fails a gate. */
export class NoToolServer extends SetupError {
  /** Whole: whoever shows it redacts it first. */
  readonly stderr: string;

  constructor(name: string, message: string, stderr: string) {
    super(`Cannot use ${name}: ${message}`);
    this.stderr = stderr;
  }
}

/** What was typed fits several things, or none. The message ends by announcing `choices`, which are shown one a line. */
export class ChoiceError extends SetupError {
  readonly choices: string[];

  constructor(message: string, choices: string[]) {
    super(message);
    this.choices = choices;
  }
}
