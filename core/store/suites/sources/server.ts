import { z } from "zod";
import { type ClassLookup, readableClasses } from "../../../comfy/classes.ts";
import type { ApiGraph, Client, NodeClass } from "../../../comfy/client.ts";
import { describeNode } from "../../../comfy/sandbox/node-class.ts";
import { SANDBOX_CHECKPOINT, sandboxNodes } from "../../../comfy/sandbox/nodes.ts";
import { tryJson } from "../../../record/json.ts";

const Replacement = z.object({
  new_node_id: z.string(),
  input_mapping: z
    .array(z.object({ new_id: z.string(), old_id: z.string().optional(), set_value: z.unknown().optional() }))
    .nullish(),
  output_mapping: z.array(z.object({ new_idx: z.number(), old_idx: z.number() })).nullish(),
});
type Replacement = z.infer<typeof Replacement>;
const Replacements = z.record(z.string(), z.array(Replacement)).catch({});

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

/** What the server names as the successor of a class that it lacks, if that has the same outputs. */
export async function findSuccessor(name: string, { comfy }: Server): Promise<Replacement | undefined> {
  const response = await comfy?.request("/node_replacements");
  if (!response?.ok) return undefined;
  const [found] = new Map(Object.entries(Replacements.parse(tryJson(await response.text())))).get(name) ?? [];
  return found?.output_mapping?.some(({ new_idx, old_idx }) => new_idx !== old_idx) ? undefined : found;
}
