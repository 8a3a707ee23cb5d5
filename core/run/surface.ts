import { randomUUID } from "node:crypto";
import { stopAtLogin } from "../comfy/login.ts";
import { NoToolServer, Outage, SetupError, ToolServerFailure } from "../system/errors.ts";
import { quoted } from "../system/log.ts";
import { ProxyFailure } from "../system/proxy.ts";
import { directSurface } from "../tools/builtin/direct.ts";
import { builtinSurface } from "../tools/builtin/router.ts";
import { comfyuiMcpProfile } from "../tools/comfyui-mcp.ts";
import { MCP_PORT } from "../tools/launch.ts";
import { readProfile, type ServerProfile } from "../tools/profile.ts";
import { canOraclePlay, type Surface, type ToolEnvironment } from "../tools/surface.ts";
import { inFolder } from "../tools/workspace/folder.ts";
import { secretsIn } from "./extra-secrets.ts";
import type { Settings } from "./settings.ts";
import { type ComfyTarget, withWitness } from "./target.ts";

/** The surfaces that start no program. */
export const OWN_SURFACES = new Map([
  ["builtin", builtinSurface],
  ["direct", directSurface],
]);

type ToolSettings = Pick<Settings, "suite" | "tools" | "mcpPath" | "concurrency">;

/** The profile of the tool server that --tools names. */
async function serverProfileOf({ tools, mcpPath, concurrency }: ToolSettings): Promise<ServerProfile> {
  const profile = tools.toLowerCase() === "comfyui-mcp" ? comfyuiMcpProfile(mcpPath) : await readProfile(tools);
  if (concurrency > 1 && profile.command && profile.url?.includes(MCP_PORT) === false)
    throw new SetupError(
      `With --concurrency, each attempt's server needs a port of its own: use ${MCP_PORT} in ${tools}.`,
    );
  return profile;
}

/** The name that a record gives the tools. No program is started. */
export async function surfaceName(settings: ToolSettings): Promise<string> {
  const name = settings.tools.toLowerCase();
  return OWN_SURFACES.has(name) ? name : (await serverProfileOf(settings)).name;
}

/** The keys and tokens that a profile gives its server, which may repeat them in a result or an error. */
export async function findProfileSecrets(settings: ToolSettings): Promise<string[]> {
  if (OWN_SURFACES.has(settings.tools.toLowerCase())) return [];
  const { command, env, url, headers } = await serverProfileOf(settings);
  return secretsIn([command, env, url, headers]);
}

/** Its every attempt would be an ERROR that no --resume could mend. */
export function requireToolsForOracle({ models, agent, tools }: Settings, surface: Surface): void {
  if (agent || !models?.includes("baseline:oracle") || canOraclePlay(surface)) return;
  throw new SetupError(
    `baseline:oracle cannot play ${surface.info.name}: it knows only the built-in tools and comfyui-mcp's. ` +
      `To check this server with no model, run \`comfy-arena doctor --tools ${tools}\`, or the Action's \`mode: doctor\`.`,
  );
}

/** Gives `use` a witness and a folder in which to start a tool server outside any attempt, and says why that failed. */
export function probeServer<T>(
  target: ComfyTarget,
  name: string,
  use: (environment: ToolEnvironment) => Promise<T>,
): Promise<T> {
  const { checkpoint } = target.server;
  return withWitness(target, randomUUID(), ({ url, registryUrl, outages }) =>
    inFolder({}, (folder) => use({ url, registryUrl, checkpoint, folder })).catch((error) => {
      if (!(error instanceof Outage)) throw error;
      stopAtLogin(outages.comfy);
      const other = outages.comfy ?? outages.registry ?? (error instanceof ProxyFailure ? error : undefined);
      if (error instanceof ToolServerFailure && !other)
        throw new NoToolServer(name, quoted(error.message), error.stderr);
      throw new SetupError(`Cannot use ${name}: ${quoted((other ?? error).message)}`, {
        unavailable: other !== undefined,
      });
    }),
  );
}

export async function openSurface(target: ComfyTarget, settings: ToolSettings): Promise<Surface> {
  const { suite, tools } = settings;
  const own = OWN_SURFACES.get(tools.toLowerCase());
  if (own) return own(suite);
  const profile = await serverProfileOf(settings);
  const { mcpSurface } = await import("../tools/mcp/surface.ts");
  return probeServer(target, profile.name, (environment) => mcpSurface(profile, suite, environment));
}
