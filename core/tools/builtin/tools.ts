import type { Tool } from "./action.ts";
import { get_image, upload_image } from "./assets.ts";
import { get_history, get_system_stats, list_local_models, queue, search_custom_nodes } from "./inspect.ts";
import { create_workflow, enqueue_workflow, generate_image } from "./render.ts";

/** The one implementation behind the router and the direct functions. */
export const TOOLS = new Map<string, Tool>(
  Object.entries({
    get_system_stats,
    list_local_models,
    search_custom_nodes,
    queue,
    generate_image,
    enqueue_workflow,
    create_workflow,
    get_history,
    get_image,
    upload_image,
  }),
);
