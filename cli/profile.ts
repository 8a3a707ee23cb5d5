import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { cut } from "../core/record/text.ts";
import { probeServer } from "../core/run/surface.ts";
import { withComfyTarget } from "../core/run/target.ts";
import { save } from "../core/store/results/files.ts";
import { SetupError } from "../core/system/errors.ts";
import { relativePath } from "../core/system/paths.ts";
import { CAPABILITIES } from "../core/tasks/suite.ts";
import { launchOf, launchText } from "../core/tools/launch.ts";
import { type DraftedCall, draftCalls, draftRoles } from "../core/tools/mcp/draft.ts";
import { isRouter, listTools, readToolText } from "../core/tools/mcp/listing.ts";
import { openMcpSession } from "../core/tools/mcp/session.ts";
import { launchProblem, startedFrom } from "../core/tools/profile.ts";
import { meeting } from "../core/tools/roles.ts";
import type { ToolEnvironment } from "../core/tools/surface.ts";
import type { Terminal } from "./terminal.ts";

const SANDBOX = { comfyui: "sandbox", registry: "sandbox", checkpoint: undefined, waitTimeoutMs: 60_000 } as const;

interface InitOptions {
  out: string;
  /** As `NAME=VALUE`. */
  env?: string[];
  url?: string;
}

/** The server runs in a folder of its own, so a file here is named from the profile's folder. */
function portable(word: string, file: string): string {
  if (isAbsolute(word) || !/[./\\]/.test(word) || !existsSync(word)) return word;
  const path = relativePath(dirname(resolve(file)), word);
  return path.startsWith("../") || isAbsolute(path) ? path : `./${path}`;
}

function variablesOf(pairs: string[]): Record<string, string> {
  const entries = pairs.map((pair) => {
    const [, name, value] = pair.match(/^([A-Za-z_]\w*)=(.*)$/s) ?? [];
    if (name === undefined) throw new SetupError("--env takes NAME=VALUE, such as COMFY_SERVER={comfyui}.");
    return [name, value];
  });
  return Object.fromEntries(entries);
}

/** Starts a server behind a witness of the sandbox, and writes a profile from the tools that it lists. */
async function draftProfile(command: string[], { out: file, env = [], url }: InitOptions): Promise<DraftedCall[]> {
  if (existsSync(file)) throw new SetupError(`${file} exists, and is left untouched. Choose another name with --out.`);
  const given = { command: command.map((word) => portable(word, file)), env: variablesOf(env), url };
  const isPointed = /\{(comfyui|port)\}/.test(launchText(given));
  const launch = { ...given, env: { ...(!isPointed && { COMFYUI_URL: "{comfyui}" }), ...given.env } };
  const problem = launchProblem(launch);
  if (problem) throw new SetupError(`The profile ${problem}.`);

  const draft = async (environment: ToolEnvironment): Promise<DraftedCall[]> => {
    const session = await openMcpSession(await launchOf(startedFrom(file, launch), environment));
    try {
      const listed = await listTools(session);
      const router = isRouter(listed);
      const calls = draftCalls(listed, await readToolText(session, listed, router));
      const name = cut(session.client.getServerVersion()?.name ?? "", 100) || "my-server";
      const profile = { profileVersion: 2, name, ...launch, router: router || undefined, ...draftRoles(listed, calls) };
      await save(file, `${JSON.stringify(profile, null, 2)}\n`);
      return calls;
    } finally {
      await session.close();
    }
  };
  return withComfyTarget(SANDBOX, {}, (target) => probeServer(target, "that command", draft));
}

export async function init(terminal: Terminal, command: string[], options: InitOptions): Promise<void> {
  const { out } = options;
  const calls = await draftProfile(command, options);
  for (const { pattern, isAllowed, capabilities } of calls) {
    const role = capabilities.length > 0 ? `allowed, for ${capabilities.join(" and ")}` : "allowed";
    terminal.say(`  ${pattern}: ${isAllowed ? role : "not allowed"}`);
  }
  const found = calls.flatMap(({ capabilities }) => capabilities);
  const lacking = CAPABILITIES.filter((need) => !meeting(need).some((capability) => found.includes(capability)));
  terminal.say(
    `Wrote ${out}. It is a guess from the tools' names, and a model can run all that it allows, so read it.`,
  );
  if (lacking.length > 0)
    terminal.say(`No tool was found for: ${lacking.join(", ")}. A scenario that needs one is NOT_OFFERED.`);
  if (!lacking.includes("packs"))
    terminal.say("Put {registry} in the variable that the server reads the node registry's address from.");
  terminal.say(`Then check it: comfy-arena doctor --tools ${out} --comfyui sandbox`);
}
