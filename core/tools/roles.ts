import type { Profile } from "../record/schema.ts";
import type { Capability, Scenario, Suite } from "../tasks/suite.ts";

/** What a surface's tools can do, and which of them may run. It knows no suite. */
export interface Roles extends Omit<Profile, "families" | "agent"> {
  capabilities: Partial<Record<Capability, string[]>>;
  /** The arguments with which `doctor` calls a tool, by its name in `capabilities`. */
  tryWith?: Record<string, Record<string, unknown>>;
  /** From a version 1 profile, which gave each scenario of the ladder its tools. */
  ladderFamilies?: Profile["families"];
}

/** The ten arena tools, in the built-in router and in comfyui-mcp alike. */
export const ARENA_ROLES: Pick<Roles, "capabilities" | "helpers" | "moves"> = {
  capabilities: {
    stats: ["get_system_stats"],
    models: ["list_local_models"],
    packs: ["search_custom_nodes"],
    queue: ["queue"],
    render: ["generate_image"],
    graph: ["enqueue_workflow"],
    upload: ["upload_image"],
  },
  helpers: ["get_system_stats", "list_local_models", "queue", "get_history", "get_image", "create_workflow"],
  moves: { regenerate: "generate_image:regenerate", stage: "upload_image:stage" },
};

/** The built-in tools' roles for a suite, which may add edit_workflow to them. */
export function withEditing(roles: Roles, { editing }: Suite): Roles {
  const graph = [...(roles.capabilities.graph ?? []), "edit_workflow"];
  return editing ? { ...roles, capabilities: { ...roles.capabilities, graph } } : roles;
}

/** The capabilities that meet a need. A tool that runs any graph can render. */
export function meeting(need: Capability): Capability[] {
  return need === "render" ? ["render", "graph"] : [need];
}

function findTools({ capabilities }: Roles, need: Capability): string[] {
  return meeting(need).flatMap((capability) => capabilities[capability] ?? []);
}

function findFamily(roles: Roles, { needs, uses = [] }: Scenario): string[] {
  if (needs.some((capability) => findTools(roles, capability).length === 0)) return [];
  return [...new Set([...needs, ...uses].flatMap((capability) => findTools(roles, capability)))];
}

/** The roles as they apply to one suite, which is how a record holds them. */
export function profileFor(roles: Roles, suite: Suite): Profile {
  const { helpers, moves, allow, refuseArguments, workspace, ladderFamilies } = roles;
  const all = suite.scenarios.map((scenario) => [scenario.id, findFamily(roles, scenario)] as const);
  const offered = Object.fromEntries(all.filter(([, family]) => family.length > 0));
  const families = ladderFamilies && suite.name === "ladder" && !suite.manifest ? ladderFamilies : offered;
  return { families, helpers, moves, allow, refuseArguments, ...(workspace && { workspace }) };
}
