import { homedir } from "node:os";
import { setFailed, warning } from "@actions/core";
import { createRedactor } from "../core/record/redact.ts";
import { oneLine, stderrLines } from "../core/record/text.ts";
import { printProgress } from "../core/runner/progress.ts";

// The runner masks the secrets.
const redact = createRedactor({ secrets: [], home: homedir() });

/** A runner obeys "::command" at a line's start, and "##[command" anywhere in it. Models' text may hold either. */
function inert(text: string): string {
  return redact(text)
    .replaceAll("##[", "## [")
    .replace(/^(\s*):(?=:)/gm, "$1: ");
}

export function warn(line: string): void {
  warning(inert(oneLine(line)));
}

export function fail(line: string): void {
  setFailed(inert(oneLine(line)));
}

export const progress = printProgress({ write: (text) => process.stdout.write(inert(text)) }, warn);

export function sayStderr(stderr: string | undefined): void {
  for (const line of stderrLines("The tool server's", stderr)) progress.say(line);
}
