import { setFailed, warning } from "@actions/core";
import { printProgress } from "../core/run/progress.ts";
import { logLine, toolServerLines } from "../core/system/log.ts";

/** A runner obeys "::command" at a line's start, and "##[command" anywhere in it. Models' text may hold either. */
function disarmCommands(text: string): string {
  return text.replaceAll("##[", "## [").replace(/^(\s*):(?=:)/gm, "$1: ");
}

export function warn(line: string): void {
  warning(disarmCommands(logLine(line)));
}

export function fail(line: string): void {
  setFailed(disarmCommands(logLine(line)));
}

export const progress = printProgress({ write: (text) => process.stdout.write(disarmCommands(text)) }, warn);

export function sayStderr(stderr: string | undefined): void {
  for (const line of toolServerLines(stderr)) progress.say(line);
}
