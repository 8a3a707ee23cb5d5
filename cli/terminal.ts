import { homedir } from "node:os";
import type { Gate } from "../core/ranking/gate.ts";
import { messageOf, RecordError } from "../core/record/errors.ts";
import { createRedactor } from "../core/record/redact.ts";
import { oneLine, stderrLines } from "../core/record/text.ts";
import { Stop } from "../core/runner/budget.ts";
import { NoToolServer, SetupError } from "../core/system/errors.ts";

const { ARENA_API_KEY, ARENA_HUB_TOKEN, GITHUB_TOKEN, GH_TOKEN } = process.env;
const redact = createRedactor({
  secrets: [ARENA_API_KEY, ARENA_HUB_TOKEN, GITHUB_TOKEN, GH_TOKEN].map((secret) => secret?.trim()),
  home: homedir(),
});

// `comfy-arena run | head` must not end a run that is being paid for.
process.stdout.on("error", () => {});

export function say(line = ""): void {
  console.log(redact(line.match(/^ */)?.[0] + oneLine(line)));
}

export function warn(line: string): void {
  console.error(`Warning: ${redact(oneLine(line))}`);
}

export function sayGate(gate: Gate): void {
  say(`Gate: ${gate.verdict}`);
  for (const finding of gate.findings) say(`  ${finding}`);
  for (const line of stderrLines("The tool server's", gate.stderr)) say(line);
  if (gate.verdict === "fail") process.exitCode = 1;
}

/** The one place where a command fails. Only a fault of our own gets a stack trace. */
export function failWith(error: unknown): void {
  const isFileSystem = error instanceof Error && "syscall" in error;
  const isExpected =
    error instanceof SetupError || error instanceof RecordError || error instanceof Stop || isFileSystem;
  const text = isExpected || !(error instanceof Error) ? oneLine(messageOf(error)) : String(error.stack);
  console.error(redact(`${error instanceof Stop ? "Stopped" : "Error"}: ${text}`));
  if (error instanceof NoToolServer)
    for (const line of stderrLines("The tool server's", error.stderr)) console.error(redact(line));
  process.exitCode = isExpected && !(error instanceof Stop) ? 2 : 1;
}
