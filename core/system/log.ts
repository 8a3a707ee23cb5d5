import { homedir } from "node:os";
import { homeIn } from "../record/paths.ts";
import { createRedactor, type Redact, shownMessage, shownStderr } from "../record/redact.ts";
import { cut, oneLine, stderrLines } from "../record/text.ts";
import { proxySecrets } from "./proxy.ts";

// A process has one log: the terminal, or an Action's log, summary and comment. All of it passes through here.

/** What a run must keep to itself. */
export interface Private {
  secrets: string[];
  models?: string[] | undefined;
}

const SECRET_VARIABLES = ["ARENA_API_KEY", "ARENA_HUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"];
const MAX_LINE = 4_000;

export function redactorFor({ secrets, models = [] }: Private): Redact {
  return createRedactor({ secrets, homes: [homedir(), ...models.flatMap((name) => homeIn(name) ?? [])] });
}

let known: { secrets: string[]; models: string[] };
let redact: Redact;

/** Starts a command's log, which knows only the secrets in `env`. */
export function startLog(env: Record<string, string | undefined>): void {
  const secrets = [...SECRET_VARIABLES.map((name) => env[name]?.trim() ?? ""), ...proxySecrets(env)];
  known = { secrets, models: [] };
  redact = redactorFor(known);
}
startLog(process.env);

/** From now on. Reading a run's settings calls it, so no command can forget to. */
export function keepOutOfLog({ secrets, models = [] }: Private): void {
  known.secrets.push(...secrets);
  known.models.push(...models);
  redact = redactorFor(known);
}

export function loggable(text: string): string {
  return redact(text);
}

export function logLine(text: string): string {
  return cut(oneLine(redact(text)), MAX_LINE);
}

/** A server's own words, for a message that goes on after them. */
export function quoted(text: string): string {
  return shownMessage(redact(text));
}

export function toolServerLines(stderr: string | undefined): string[] {
  return stderrLines("The tool server's", stderr && shownStderr(redact(stderr)));
}
