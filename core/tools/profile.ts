import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../record/errors.ts";
import { conform, parseDocument } from "../record/json.ts";
import { Profile } from "../record/schema.ts";
import { SetupError } from "../system/errors.ts";
import type { ToolEnvironment } from "./surface.ts";

/** A profile file: how to start an MCP server, and how its tools serve the scenarios. */
const ServerProfile = z.strictObject({
  profileVersion: z.literal(1),
  name: z.string().min(1).max(100),
  command: z.array(z.string()).min(1),
  env: z.record(z.string(), z.string()).default({}),
  /** The server shows only list_tools, describe_tool and call_tool, with its tools behind them. */
  router: z.boolean().default(false),
  ...Profile.shape,
});
export type ServerProfile = z.infer<typeof ServerProfile>;

export async function readProfile(path: string): Promise<ServerProfile> {
  let profile: ServerProfile;
  try {
    profile = conform(ServerProfile, parseDocument(await readFile(path), "it"), "it");
  } catch (error) {
    throw new SetupError(
      `Cannot use the profile ${path}: ${messageOf(error)}. --tools takes builtin, comfyui-mcp or a profile's path.`,
    );
  }
  if (!/\{(comfyui|port)\}/.test(JSON.stringify([profile.command, profile.env]))) {
    throw new SetupError(
      `The profile ${path} must pass {comfyui}, or {host} and {port}, in its command or env: the server may know no other ComfyUI.`,
    );
  }
  // The server runs in a folder of its own.
  const command = profile.command.map((part) => (/^\.\.?[\\/]/.test(part) ? resolve(dirname(path), part) : part));
  return { ...profile, command };
}

/** The profile's command and environment for one attempt. */
export function launchOf(
  profile: Pick<ServerProfile, "command" | "env">,
  environment: ToolEnvironment,
): { command: string[]; env: Record<string, string> } {
  const { hostname, port } = new URL(environment.url);
  const values: Record<string, string> = {
    "{comfyui}": environment.url,
    "{host}": hostname,
    "{port}": port,
    "{registry}": environment.registryUrl,
    "{checkpoint}": environment.checkpoint,
    "{node}": process.execPath,
  };
  const fill = (text: string): string => text.replace(/\{\w+\}/g, (name) => values[name] ?? name);
  return {
    command: profile.command.map(fill),
    env: Object.fromEntries(Object.entries(profile.env).map(([name, value]) => [name, fill(value)])),
  };
}
