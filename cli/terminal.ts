import { tmpdir } from "node:os";
import { Stop } from "../core/players/budget.ts";
import type { Gate } from "../core/ranking/gate.ts";
import { messageOf, RecordError } from "../core/record/errors.ts";
import { withDiskCause } from "../core/system/disk.ts";
import { ChoiceError, NoToolServer, SetupError } from "../core/system/errors.ts";
import { loggable, logLine, toolServerLines } from "../core/system/log.ts";

// `comfy-arena run | head` must not end a run that is being paid for.
process.stdout.on("error", () => {});

export function say(line = ""): void {
  console.log(line.match(/^ */)?.[0] + logLine(line));
}

export function warn(line: string): void {
  console.error(`Warning: ${logLine(line)}`);
}

/** What a command could not do, while it did the rest. */
export function sayLeftOut(lines: string[]): void {
  for (const line of lines) warn(line);
  if (lines.length > 0) process.exitCode = 1;
}

export function sayGate(gate: Gate): void {
  say(`Gate: ${gate.verdict}`);
  for (const finding of gate.findings) say(`  ${finding}`);
  for (const line of toolServerLines(gate.stderr)) say(line);
  if (gate.verdict === "fail") process.exitCode = 1;
}

/** The one place where a command fails. Only a fault of our own gets a stack trace. */
export function failWith(thrown: unknown): void {
  const error = withDiskCause(thrown, tmpdir());
  const isFileSystem = error instanceof Error && "syscall" in error;
  const isExpected =
    error instanceof SetupError || error instanceof RecordError || error instanceof Stop || isFileSystem;
  const text = isExpected || !(error instanceof Error) ? logLine(messageOf(error)) : loggable(String(error.stack));
  console.error(`${error instanceof Stop ? "Stopped" : "Error"}: ${text}`);
  if (error instanceof NoToolServer) for (const line of toolServerLines(error.stderr)) console.error(line);
  if (error instanceof ChoiceError) for (const choice of error.choices) console.error(`  ${logLine(choice)}`);
  process.exitCode = isExpected && !(error instanceof Stop) ? 2 : 1;
}
