import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../record/errors.ts";
import { conform, parseDocument } from "../record/json.ts";
import { Profile, ToolPatterns } from "../record/schema.ts";
import { CAPABILITIES, type Capability } from "../scenarios/suite.ts";
import { SetupError } from "../system/errors.ts";
import type { Roles } from "./roles.ts";
import type { ToolEnvironment } from "./surface.ts";

/** The keys of a version 1 profile's `families`, and what the tools under each can do in any suite. */
const FAMILY_CAPABILITIES = {
  health: "stats",
  models: "models",
  registry: "packs",
  queue: "queue",
  generate: "render",
  precision: "render",
  breakfix: "render",
  provenance: "render",
  multiout: "graph",
  pipeline: "graph",
} as const satisfies Record<string, Capability>;
type FamilyName = keyof typeof FAMILY_CAPABILITIES;

const { families: _families, ...PERMISSIONS } = Profile.shape;
const COMMON = {
  name: z.string().min(1).max(100),
  command: z.array(z.string()).min(1),
  env: z.record(z.string(), z.string()).default({}),
  /** The server shows only list_tools, describe_tool and call_tool, with its tools behind them. */
  router: z.boolean().default(false),
  ...PERMISSIONS,
};

const ProfileFile = z.discriminatedUnion(
  "profileVersion",
  [
    z.strictObject({
      profileVersion: z.literal(1),
      ...COMMON,
      families: z.partialRecord(z.enum(Object.keys(FAMILY_CAPABILITIES) as FamilyName[]), ToolPatterns),
    }),
    z.strictObject({
      profileVersion: z.literal(2),
      ...COMMON,
      capabilities: z.partialRecord(z.enum(CAPABILITIES), ToolPatterns),
    }),
  ],
  { error: 'must be 2 (with "capabilities") or 1 (with "families")' },
);

/** How to start an MCP server, and what its tools can do. */
export interface ServerProfile extends Roles {
  name: string;
  command: string[];
  env: Record<string, string>;
  router: boolean;
}

function upgrade(file: z.infer<typeof ProfileFile>): ServerProfile {
  if (file.profileVersion === 2) return file;
  const { families, ...rest } = file;
  const capabilities: Roles["capabilities"] = {};
  for (const [family, tools] of Object.entries(families)) {
    const capability = FAMILY_CAPABILITIES[family as FamilyName];
    capabilities[capability] = [...new Set([...(capabilities[capability] ?? []), ...tools])];
  }
  return { ...rest, capabilities, ladderFamilies: families };
}

export async function readProfile(path: string): Promise<ServerProfile> {
  let profile: ServerProfile;
  try {
    profile = upgrade(conform(ProfileFile, parseDocument(await readFile(path), "it"), "it"));
  } catch (error) {
    throw new SetupError(
      `Cannot use the profile ${path}: ${messageOf(error)}. --tools takes builtin, direct, comfyui-mcp or a profile's path.`,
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
