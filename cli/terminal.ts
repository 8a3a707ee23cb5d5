import { tmpdir } from "node:os";
import { createInterface } from "node:readline/promises";
import type { Readable, Writable } from "node:stream";
import { Stop } from "../core/players/budget.ts";
import type { Gate } from "../core/ranking/gate.ts";
import { messageOf, RecordError } from "../core/record/errors.ts";
import type { Environment } from "../core/run/options.ts";
import { withDiskCause } from "../core/system/disk.ts";
import { ChoiceError, NoToolServer, Outage, SetupError } from "../core/system/errors.ts";
import { loggable, logLine, startLog, toolServerLines } from "../core/system/log.ts";

export interface Streams {
  stdin: Readable & { isTTY?: boolean };
  stdout: Writable & { isTTY?: boolean; columns?: number };
  stderr: Writable;
}

/** All that a command knows of its process: the variables, the streams and the exit status. */
export class Terminal {
  readonly env: Environment;
  readonly io: Streams;
  exitCode = 0;

  constructor(env: Environment, io: Streams) {
    this.env = env;
    this.io = io;
    startLog(env);
    // `comfy-arena run | head` must not end a run that is being paid for.
    for (const stream of [io.stdout, io.stderr]) stream.on("error", () => {});
  }

  /** Text for a program to read, exactly as it is. */
  print(text: string): void {
    this.io.stdout.write(`${text}\n`);
  }

  readonly say = (line = ""): void => this.print(line.match(/^ */)?.[0] + logLine(line));

  readonly warn = (line: string): void => {
    this.io.stderr.write(`Warning: ${logLine(line)}\n`);
  };

  /** What a command could not do, while it did the rest. */
  sayLeftOut(lines: string[]): void {
    for (const line of lines) this.warn(line);
    if (lines.length > 0) this.exitCode = 1;
  }

  sayGate(gate: Gate): void {
    this.say(`Gate: ${gate.verdict}`);
    for (const finding of gate.findings) this.say(`  ${finding}`);
    for (const line of toolServerLines(gate.stderr)) this.say(line);
    if (gate.verdict === "fail") this.exitCode = 1;
  }

  /** Refuses where there is nobody to ask, as in a script. */
  async confirm(question: string): Promise<boolean> {
    if (!this.io.stdin.isTTY)
      throw new SetupError(`Nothing was done: there is no terminal on which to ask "${question}" Pass --yes.`);
    const prompt = createInterface({ input: this.io.stdin, output: this.io.stdout });
    // Ctrl-C and Ctrl-D reject, and mean no.
    const answer = await prompt.question(`${question} [y/N] `).catch(() => "");
    prompt.close();
    return /^y/i.test(answer);
  }

  /** The one place where a command fails. Only a fault of our own gets a stack trace. */
  failWith(thrown: unknown): void {
    const error = withDiskCause(thrown, tmpdir());
    const isFileSystem = error instanceof Error && "syscall" in error;
    const isExpected = isFileSystem || [SetupError, RecordError, Outage, Stop].some((kind) => error instanceof kind);
    const text = isExpected || !(error instanceof Error) ? logLine(messageOf(error)) : loggable(String(error.stack));
    const lines = [`${error instanceof Stop ? "Stopped" : "Error"}: ${text}`];
    if (error instanceof NoToolServer) lines.push(...toolServerLines(error.stderr));
    if (error instanceof ChoiceError) lines.push(...error.choices.map((choice) => `  ${logLine(choice)}`));
    this.io.stderr.write(`${lines.join("\n")}\n`);
    this.exitCode = isExpected && !(error instanceof Stop) ? 2 : 1;
  }
}
