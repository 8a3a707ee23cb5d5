import type { Profile } from "../record/schema.ts";

const RENDERING = ["generate_image", "enqueue_workflow"];

/** How the ten arena tools serve the scenarios, in the built-in router and in comfyui-mcp alike. */
export const ARENA_ROLES: Pick<Profile, "families" | "helpers" | "moves"> = {
  families: {
    health: ["get_system_stats"],
    models: ["list_local_models"],
    registry: ["search_custom_nodes"],
    queue: ["queue"],
    generate: RENDERING,
    precision: RENDERING,
    breakfix: RENDERING,
    provenance: RENDERING,
    multiout: RENDERING,
    pipeline: [...RENDERING, "upload_image"],
  },
  helpers: ["get_system_stats", "list_local_models", "queue", "get_history", "get_image", "create_workflow"],
  moves: { regenerate: "generate_image:regenerate", stage: "upload_image:stage" },
};
