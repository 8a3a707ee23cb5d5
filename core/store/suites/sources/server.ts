import { type ClassLookup, readableClasses } from "../../../comfy/classes.ts";
import type { ApiGraph, Client, NodeClass } from "../../../comfy/client.ts";
import { describeNode } from "../../../comfy/sandbox/node-class.ts";
import { SANDBOX_CHECKPOINT, sandboxNodes } from "../../../comfy/sandbox/nodes.ts";

/** The ComfyUI that is asked about classes and files. */
export interface Server {
  lookUpClass: ClassLookup;
  /** Absent if none can be reached. */
  comfy?: Client;
}

/** Without a ComfyUI, the sandbox's classes are enough to find most branches that cannot run. */
export function offlineServer(): Server {
  const nodes = sandboxNodes([SANDBOX_CHECKPOINT]);
  return {
    async lookUpClass(name) {
      const node = nodes.get(name);
      return node && describeNode(name, node);
    },
  };
}

export function lookUpClasses(graph: ApiGraph, { lookUpClass }: Server): Promise<Map<string, NodeClass>> {
  return readableClasses([...new Set(Object.values(graph).map((node) => node.class_type))], lookUpClass);
}
