import { gather } from "../../core/run/options.ts";

const { comfyui, checkpoint, "mcp-path": mcpPath, models } = gather(() => undefined, process.env);
if (!comfyui) throw new Error("Set COMFYUI_URL to a ComfyUI that nobody else is using. CONTRIBUTING.md says more.");

export const SERVER = {
  comfyui: comfyui.replace(/\/$/, ""),
  "registry-url": "sandbox",
  ...(checkpoint && { checkpoint }),
};
export const MCP = mcpPath && { ...SERVER, tools: "comfyui-mcp", "mcp-path": mcpPath };
export const MODELS = models;
