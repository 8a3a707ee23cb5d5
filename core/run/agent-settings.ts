import { existsSync } from "node:fs";
import { AGENT_VARIABLES, type AgentSettings } from "../players/agent/settings.ts";
import { MIN_SECRET_LENGTH } from "../record/redact.ts";
import { SetupError } from "../system/errors.ts";
import { HEADERS_VARIABLE } from "./comfy-headers.ts";
import type { Environment } from "./options.ts";
import { listOf } from "./typed.ts";

/** Quotes around all of it were left in by a loader of variables, unless they guard a program's path. */
function commandOf(typed: string): string {
  const text = typed.trim().replaceAll("\r\n", "\n");
  const inner = text
    .match(/^"([^"$]*)"$|^'([^']*)'$/)
    ?.slice(1)
    .join("");
  return inner === undefined || existsSync(inner) ? text : inner.trim();
}

function variablesOf(typed: string, env: Environment): Environment {
  const names = listOf(typed).map((name) => name.replace(/^\$/, ""));
  // What was typed is not repeated: it may be a key.
  if (!names.every((name) => /^[A-Za-z_]\w{0,63}$/.test(name)))
    throw new SetupError("--agent-env (ARENA_AGENT_ENV) takes names alone, such as ANTHROPIC_API_KEY, and no values.");
  const own = AGENT_VARIABLES.find((name) => names.includes(name));
  if (own) throw new SetupError(`--agent-env cannot pass ${own}: the arena sets it for each attempt.`);
  if (names.some((name) => name.toUpperCase() === HEADERS_VARIABLE))
    throw new SetupError(`--agent-env cannot pass ${HEADERS_VARIABLE}: the witness logs in to ComfyUI for the agent.`);
  return Object.fromEntries(names.map((name) => [name, env[name]?.trim()]));
}

/**
 * A switch such as "1" is no secret, and the Action would mask it all over its log. Nor is NO_PROXY, whose "127.0.0.1"
 * would be cut out of the addresses that tools give the agent.
 */
export function secretsOfAgent(agent: AgentSettings | undefined): string[] {
  return Object.entries(agent?.variables ?? {}).flatMap(([name, value = ""]) =>
    value.length >= MIN_SECRET_LENGTH && name.toUpperCase() !== "NO_PROXY" ? [value] : [],
  );
}

export function agentSettingsOf(
  typed: { agent?: string; "agent-env"?: string },
  env: Environment,
  { models = ["agent"], tier }: { models: string[] | undefined; tier: string },
): AgentSettings | undefined {
  const command = commandOf(typed.agent ?? "");
  const variables = variablesOf(typed["agent-env"] ?? "", env);
  if (!command) {
    if (Object.keys(variables).length === 0) return undefined;
    throw new SetupError("--agent-env (ARENA_AGENT_ENV) is for the program in --agent, and none is given.");
  }
  const scripted = models.find((name) => name.startsWith("baseline:"));
  if (scripted)
    throw new SetupError(
      `With --agent, --models gives the rows' names, and ${scripted} is a script's. Run it without --agent.`,
    );
  return { command, names: models, tier, variables };
}
