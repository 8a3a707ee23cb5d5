import { randomInt } from "node:crypto";
import type { Provider } from "../../core/models/provider.ts";
import { type Isolated, startIsolated } from "../../core/system/child.ts";
import { Outage } from "../../core/system/errors.ts";
import { serve } from "../../core/system/serve.ts";
import type { Launch } from "../../core/tools/launch.ts";

/** The orchestrator takes the bridge's port and the four below it. */
export const PORTS_TAKEN = 5;

/** The model's calls do not pass through the arena here, so the orchestrator itself is told to allow only reading. */
const READING = [
  "list_local_models:list",
  "get_system_stats:stats",
  "get_system_stats:health",
  "queue:list",
  "create_workflow:node_info",
];

async function areFree(top: number): Promise<boolean> {
  const tries = Array.from({ length: PORTS_TAKEN }, (_, below) =>
    serve(() => new Response(), { port: top - below }).then(({ close }) => close()),
  );
  return (await Promise.allSettled(tries)).every(({ status }) => status === "fulfilled");
}

/** Never a port in use: the orchestrator behind it may be the user's own. */
export async function bridgePort(wanted: number | undefined): Promise<number> {
  for (let tries = 0; tries < (wanted ? 1 : 20); tries++) {
    const port = wanted ?? randomInt(20_000, 30_000);
    if (await areFree(port)) return port;
  }
  throw new Outage(wanted ? `port ${wanted}, or one of the four below it, is in use` : "no free ports were found");
}

export async function startOrchestrator(
  { command = [], env }: Launch,
  port: number,
  model: string,
  provider: Provider,
  relayUrl: string,
): Promise<Isolated> {
  const child = await startIsolated([...command, "--panel-orchestrator"], {
    ...env,
    PANEL_AGENT_BACKEND: "ollama",
    COMFYUI_MCP_BRIDGE_PORT: String(port),
    COMFYUI_MCP_OLLAMA_MODEL: model,
    COMFYUI_MCP_OLLAMA_API: provider.api,
    COMFYUI_MCP_OLLAMA_BASE_URL: relayUrl,
    COMFYUI_MCP_OLLAMA_NUM_CTX: String(provider.sampling.contextTokens),
    COMFYUI_MCP_OLLAMA_TEMPERATURE: String(provider.sampling.temperature),
    COMFYUI_MCP_TOOL_ALLOW: [...new Set(READING.map((item) => item.split(":")[0])), "panel_graph_outline"].join(),
    COMFYUI_MCP_TOOL_ACTION_ALLOW: READING.join(),
    COMFYUI_MCP_PAUSE_LOCAL_ON_GEN: "0",
    COMFYUI_MCP_AUTO_UPDATE_DISABLE: "1",
    COMFYUI_MCP_AUTORESTART: "0",
    // It ends itself if we are killed.
    COMFYUI_MCP_PARENT_PID: String(process.pid),
    // It looks for other local servers at every hello.
    OLLAMA_HOST: relayUrl,
    COMFYUI_MCP_LMSTUDIO_HOST: `${relayUrl}/none`,
    COMFYUI_MCP_LLAMACPP_HOST: `${relayUrl}/none`,
  });
  child.process.stdout.resume();
  return child;
}
