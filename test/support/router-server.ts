import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { DEFAULT_SUITE } from "../../core/tasks/suites/catalog.ts";
import { builtinSurface } from "../../core/tools/builtin/router.ts";

// Stands in for comfyui-mcp: a router over stdio, set up by the same variables.

const { COMFYUI_URL, COMFYUI_DEFAULT_CHECKPOINT, COMFYUI_MCP_AUTOUPDATE, COMFYUI_MCP_TOOL_MODE } = process.env;
if (COMFYUI_MCP_AUTOUPDATE !== "0" || COMFYUI_MCP_TOOL_MODE !== "compact")
  throw new Error("started with the wrong settings");
const surface = await builtinSurface(DEFAULT_SUITE);
const session = await surface.open({
  url: COMFYUI_URL,
  registryUrl: process.env.ARENA_WITNESS_REGISTRY,
  checkpoint: COMFYUI_DEFAULT_CHECKPOINT,
});
const server = new Server({ name: "router", version: "0.0.7" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: surface.tools.map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters })),
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const { ok, text } = await session.call(params.name, params.arguments);
  const more = params.name === "list_tools" ? "\n- download_model: Downloads a model." : "";
  return { isError: !ok, content: [{ type: "text", text: text + more }] };
});
await server.connect(new StdioServerTransport());
