import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError } from "../system/errors.ts";
import type { ServerProfile } from "./profile.ts";
import { ARENA_ROLES } from "./roles.ts";

/** Its registry address is a constant, so this preload sends those requests to the witness. */
const REDIRECT = `
const direct = globalThis.fetch;
globalThis.fetch = (input, init) =>
  direct(typeof input === "string" ? input.replace(/^https:\\/\\/api\\.comfy\\.org(?=\\/nodes)/, process.env.ARENA_WITNESS_REGISTRY) : input, init);
`;

/** The calls that install, download, delete, restart and spend nothing, and touch no local path. */
const ALLOWED: Record<string, string[]> = {
  get_system_stats: ["stats", "health"],
  list_local_models: ["list", "embeddings"],
  search_custom_nodes: ["search", "details"],
  queue: ["list", "status", "get_workflow"],
  generate_image: ["image", "regenerate"],
  enqueue_workflow: ["enqueue", "rerun"],
  create_workflow: ["create", "validate", "node_info", "modify"],
  get_history: ["list", "diagnose"],
  get_image: ["list_assets", "asset_metadata", "view", "get", "list_outputs"],
  upload_image: ["stage"],
};

function entryPoint(install: string | undefined): string {
  const base = install ?? ".";
  const places = ["node_modules/comfyui-mcp/dist/index.js", ...(install ? ["dist/index.js", "."] : [])];
  const found = places.map((place) => resolve(base, place)).find((path) => /\.[cm]?js$/.test(path) && existsSync(path));
  if (!found) {
    throw new SetupError(
      `comfyui-mcp is not installed in ${base}. Run \`npm install --prefix FOLDER comfyui-mcp@0.52.203\`, then pass --mcp-path FOLDER.`,
    );
  }
  return found;
}

export function comfyuiMcpProfile(install: string | undefined): ServerProfile {
  return {
    name: "comfyui-mcp",
    command: ["{node}", entryPoint(install)],
    env: {
      NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(REDIRECT)}`,
      ARENA_WITNESS_REGISTRY: "{registry}",
      COMFYUI_URL: "{comfyui}",
      COMFYUI_DEFAULT_CHECKPOINT: "{checkpoint}",
      COMFYUI_MCP_TOOL_MODE: "compact",
      COMFYUI_MCP_AUTOUPDATE: "0",
      COMFYUI_MCP_PANEL_AUTOINSTALL: "0",
      // On loopback it would otherwise look for ComfyUI's folders on this disk.
      COMFYUI_MCP_FORCE_REMOTE: "1",
    },
    router: true,
    ...ARENA_ROLES,
    allow: [
      ...Object.entries(ALLOWED).flatMap(([tool, actions]) => actions.map((action) => `${tool}:${action}`)),
      "calculate",
    ],
    refuseArguments: ["save_dir", "path", "out_path"],
  };
}
