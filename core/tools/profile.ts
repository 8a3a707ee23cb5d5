import { dirname, resolve } from "node:path";
import { z } from "zod";
import { upgradeProfile } from "../record/earlier-releases.ts";
import { messageOf } from "../record/errors.ts";
import { describeIssues } from "../record/json.ts";
import { Profile, ToolPatterns } from "../record/schema.ts";
import { SetupError } from "../system/errors.ts";
import { parseHandWrittenJson, readUserText } from "../system/user-text.ts";
import { CAPABILITIES } from "../tasks/suite.ts";
import { type Launchable, launchText, MCP_PORT } from "./launch.ts";
import type { Roles } from "./roles.ts";

const MAX_BYTES = 1_000_000;
const MAX_ISSUES = 50;

const { helpers, moves, allow, refuseArguments } = Profile.shape;
const Texts = z.record(z.string(), z.string());

const Capabilities: z.ZodType<Roles["capabilities"]> = z.strictObject(
  Object.fromEntries(CAPABILITIES.map((capability) => [capability, ToolPatterns.optional()])),
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `takes only ${CAPABILITIES.join(", ")}, and not "${issue.keys.join('", "')}"`
        : undefined,
  },
);

const ProfileFile = z.strictObject({
  profileVersion: z.literal(2, 'must be 2 (with "capabilities") or 1 (with "families")'),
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
  capabilities: Capabilities,
  tryWith: z.record(z.string(), z.record(z.string(), z.unknown())).optional(),
});

/** How to start an MCP server, and what its tools can do. */
export interface ServerProfile extends Roles, Launchable {
  name: string;
  router: boolean;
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

export async function readProfile(path: string): Promise<ServerProfile> {
  const { document, ladderFamilies } = await readUserText(path, MAX_BYTES)
    .then((text) => upgradeProfile(parseHandWrittenJson(text)))
    .catch((error) => {
      throw new SetupError(
        `Cannot use the profile ${path}: ${messageOf(error)}. --tools takes builtin, direct, comfyui-mcp or a profile's path.`,
      );
    });
  const refusal = (problem: string): SetupError => new SetupError(`The profile ${path} ${problem}.`);
  const parsed = ProfileFile.safeParse(document);
  if (!parsed.success) throw refusal(`is not valid: ${describeIssues(parsed.error, MAX_ISSUES)}`);
  const profile = { ...parsed.data, ladderFamilies };
  const problem = launchProblem(profile);
  if (problem) throw refusal(problem);
  return startedFrom(path, profile);
}

/** The server runs in a folder of its own, so a relative path is taken from the profile at `path`. */
export function startedFrom<Started extends Launchable>(path: string, profile: Started): Started {
  const command = profile.command?.map((part) => (/^\.\.?[\\/]/.test(part) ? resolve(dirname(path), part) : part));
  return { ...profile, command };
}
