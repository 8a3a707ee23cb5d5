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
import type { Settings } from "./settings.ts";
import { type ComfyTarget, withWitness } from "./target.ts";

/** The surfaces that start no program. */
export const OWN_SURFACES = new Set(["builtin", "direct"]);

type ToolSettings = Pick<Settings, "suite" | "tools" | "mcpPath" | "concurrency">;

/** The profile of the tool server that --tools names, if it names one. No program is started. */
export async function findServerProfile({
  tools,
  mcpPath,
  concurrency,
}: ToolSettings): Promise<ServerProfile | undefined> {
  if (OWN_SURFACES.has(tools.toLowerCase())) return undefined;
  const profile = tools.toLowerCase() === "comfyui-mcp" ? comfyuiMcpProfile(mcpPath) : await readProfile(tools);
  if (concurrency > 1 && profile.command && profile.url?.includes(MCP_PORT) === false)
    throw new SetupError(
      `With --concurrency, each attempt's server needs a port of its own: use ${MCP_PORT} in ${tools}.`,
    );
  return profile;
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
  const profile = await findServerProfile(settings);
  if (!profile) return tools.toLowerCase() === "builtin" ? builtinSurface(suite) : directSurface(suite);
  const { mcpSurface } = await import("../tools/mcp/surface.ts");
  return probeServer(target, profile.name, (environment) => mcpSurface(profile, suite, environment));
}
