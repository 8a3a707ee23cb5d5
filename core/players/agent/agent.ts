import { NODE_TABLE } from "../../comfy/nodes/table.ts";
import type { Episode } from "../../episode/episode.ts";
import { keyOf } from "../../record/json.ts";
import { blankInfo } from "../../record/model-info.ts";
import { MIN_SECRET_LENGTH } from "../../record/redact.ts";
import type { ModelInfo, Profile } from "../../record/schema.ts";
import { SetupError } from "../../system/errors.ts";
import { drawTask } from "../../tasks/suite.ts";
import type { Budget } from "../budget.ts";
import type { RunContext } from "../context.ts";
import type { AgentSettings } from "./settings.ts";

/** A program that plays in place of the arena's own loop, under one row's name. */
export interface Agent {
  info(): ModelInfo;
  play(episode: Episode, budget: Budget): Promise<void>;
  /** Whatever it runs on is its own to load and unload. */
  unload?: undefined;
}

/** An agent counts its own rounds, if it has any, and need not use a tool for what it can ask of the server itself. */
export function forAgents(context: RunContext): RunContext {
  const { surface, limits } = context;
  const profile: Profile = { ...surface.info.profile, moves: {}, agent: true };
  return {
    ...context,
    surface: { ...surface, info: { ...surface.info, profile } },
    limits: { ...limits, maxRounds: 0, maxNudges: 0 },
  };
}

/** Tells two programs under one name apart. It leaves out folders, which differ from one machine to the next. */
async function commandKey(command: string): Promise<string> {
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const bare = words.map((word) => word.replace(/["']/g, "").replace(/^(?:[\w-]+=)?(?:[~/]|\w:|\$\{?\w+).*[\\/]/s, ""));
  return (await keyOf(bare)).slice(0, 8);
}

/** A secret is taken out of all evidence, and a verdict must not depend on that. */
function refuseOpenSecrets({ variables }: AgentSettings, shown: string[]): void {
  const isSecretIn = (text: string, value = ""): boolean => value.length >= MIN_SECRET_LENGTH && text.includes(value);
  const name = Object.keys(variables).find((key) => shown.some((text) => isSecretIn(text, variables[key])));
  if (name === undefined) return;
  throw new SetupError(
    `--agent-env treats ${name}'s value as a secret, but it is in a task, or in the name of a row, a node or the checkpoint. Set it in the command instead, as ${name}=VALUE COMMAND.`,
  );
}

export async function connectAgents(
  settings: AgentSettings,
  { suite, checkpoint, redact }: Pick<RunContext, "suite" | "checkpoint" | "redact">,
): Promise<Agent[]> {
  const { command, names, tier, variables } = settings;
  const unset = Object.keys(variables).filter((name) => !variables[name]);
  if (unset.length > 0) {
    throw new SetupError(`--agent-env names what is not set, or is empty: ${unset.join(", ")}.`, { unavailable: true });
  }
  const messages = suite.scenarios.map((scenario) => drawTask(suite, scenario, 0, checkpoint).prompt);
  refuseOpenSecrets(settings, [checkpoint, ...names, ...messages, ...NODE_TABLE.keys()]);
  const { playProgram } = await import("./program.ts");
  const provider = `command ${await commandKey(redact(command))}`;
  return names.map((name) => {
    const info = blankInfo({ name, api: "agent", tier, provider });
    return { info: () => info, play: (episode, budget) => playProgram(settings, name, episode, budget) };
  });
}
