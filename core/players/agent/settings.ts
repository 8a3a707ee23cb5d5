/** What the arena itself tells an agent program. */
export const AGENT_VARIABLES = [
  "COMFYUI_URL",
  "ARENA_MCP_CONFIG",
  "ARENA_MCP_URL",
  "ARENA_MODEL",
  "ARENA_TURN",
  "ARENA_USAGE_FILE",
] as const;

export interface AgentSettings {
  command: string;
  /** The rows' names. */
  names: string[];
  tier: string;
  /** Those of the owner's that it gets. One that is not set stops a run, but no other command. */
  variables: Record<string, string | undefined>;
}
