import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../record/errors.ts";
import { describeIssues, parseDocument } from "../record/json.ts";
import { Profile, ToolPatterns } from "../record/schema.ts";
import { SetupError } from "../system/errors.ts";
import { CAPABILITIES, type Capability } from "../tasks/suite.ts";
import { type Launchable, launchText, MCP_PORT } from "./launch.ts";
import type { Roles } from "./roles.ts";

const MAX_ISSUES = 50;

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

const { helpers, moves, allow, refuseArguments } = Profile.shape;
const Texts = z.record(z.string(), z.string());

/** Strict, unlike a partial record, whose complaint would not say which keys are unknown. */
function toolsBy<Key extends string>(keys: readonly Key[]): z.ZodType<Partial<Record<Key, string[]>>> {
  const shape = Object.fromEntries(keys.map((key) => [key, ToolPatterns.optional()]));
  return z.strictObject(shape).transform((tools) => tools as Partial<Record<Key, string[]>>);
}

const COMMON = {
  name: z.string().min(1).max(100),
  command: z.array(z.string()).min(1).optional(),
  env: Texts.default({}),
  /** Where it speaks streamable HTTP, if it does not speak over stdio. */
  url: z.string().optional(),
  headers: Texts.optional(),
  /** The server shows only list_tools, describe_tool and call_tool, with its tools behind them. */
  router: z.boolean().default(false),
  helpers,
  moves,
  allow,
  refuseArguments,
  workspace: z.preprocess(
    (value) => (typeof value === "boolean" ? (value ? {} : undefined) : value),
    z.strictObject({ pathArguments: ToolPatterns.default([]) }).optional(),
  ),
};

const ProfileFile = z.discriminatedUnion(
  "profileVersion",
  [
    z.strictObject({
      profileVersion: z.literal(1),
      ...COMMON,
      families: toolsBy(Object.keys(FAMILY_CAPABILITIES) as FamilyName[]),
    }),
    z.strictObject({
      profileVersion: z.literal(2),
      ...COMMON,
      capabilities: toolsBy(CAPABILITIES),
    }),
  ],
  { error: 'must be 2 (with "capabilities") or 1 (with "families")' },
);

/** How to start an MCP server, and what its tools can do. */
export interface ServerProfile extends Roles, Launchable {
  name: string;
  router: boolean;
  /** What its file had that the format lacks. No run starts with any. */
  unknownFields?: string[];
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

/** Why the server could not be started and pointed at an attempt's witness, if it could not. */
export function launchProblem(profile: Launchable & Pick<Roles, "workspace">): string | undefined {
  const { command, url, workspace } = profile;
  const text = launchText(profile);
  if (!command && url === undefined) return 'needs a "command", a "url" or both';
  if (url !== undefined && !/^https?:$/.test(URL.parse(url.replaceAll(MCP_PORT, "1"))?.protocol ?? ""))
    return `needs a "url" such as http://127.0.0.1:${MCP_PORT}/mcp`;
  if (!command && Object.keys(profile.env).length > 0) return 'has an "env", but no "command" to give it to';
  const passesPort = launchText({ ...profile, url: undefined }).includes(MCP_PORT);
  if (passesPort !== Boolean(url?.includes(MCP_PORT)) || (passesPort && !command))
    return `must have ${MCP_PORT} both in its "url" and in its command or env, or in neither`;
  if (text.includes("{workspace}") && !workspace) return 'uses {workspace}, but has no "workspace"';
  if (/\{(comfyui|port)\}/.test(text)) return undefined;
  const places = command ? "command or env" : "url or headers";
  return `must pass {comfyui}, or {host} and {port}, in its ${places}: the server may know no other ComfyUI`;
}

/** A field that the format lacks is taken out, and named, so that all else that is wrong can be named with it. */
function withoutUnknownFields(document: unknown): string[] {
  const issues = ProfileFile.safeParse(document).error?.issues ?? [];
  return issues.flatMap((issue) => {
    const holder = issue.path.reduce((value, key) => Object(value)[key], document);
    const keys = issue.code === "unrecognized_keys" ? issue.keys : [];
    for (const key of keys) delete Object(holder)[key];
    return keys.map((key) => [...issue.path, key].join("."));
  });
}

export async function readProfile(path: string): Promise<ServerProfile> {
  const document = await readFile(path)
    .then((bytes) => parseDocument(bytes, "it"))
    .catch((error) => {
      throw new SetupError(
        `Cannot use the profile ${path}: ${messageOf(error)}. --tools takes builtin, direct, comfyui-mcp or a profile's path.`,
      );
    });
  const unknownFields = withoutUnknownFields(document);
  const refusal = (problem: string): SetupError =>
    new SetupError([`The profile ${path} ${problem}.`, ...unknownFields.map(unknownFieldText)].join(" "));
  const parsed = ProfileFile.safeParse(document);
  if (!parsed.success) throw refusal(`is not valid: ${describeIssues(parsed.error, MAX_ISSUES)}`);
  const profile = upgrade(parsed.data);
  const problem = launchProblem(profile);
  if (problem) throw refusal(problem);
  return { ...startedFrom(path, profile), unknownFields };
}

/** The server runs in a folder of its own, so a relative path is taken from the profile at `path`. */
export function startedFrom<Started extends Launchable>(path: string, profile: Started): Started {
  const command = profile.command?.map((part) => (/^\.\.?[\\/]/.test(part) ? resolve(dirname(path), part) : part));
  return { ...profile, command };
}

export function unknownFieldText(field: string): string {
  const [group] = field.split(/\.(?=[^.]*$)/).slice(0, -1);
  const known = { capabilities: CAPABILITIES, families: Object.keys(FAMILY_CAPABILITIES) }[group ?? ""];
  return `The profile has the unknown field "${field}"${known ? `; ${group} takes ${known.join(", ")}` : ""}.`;
}
