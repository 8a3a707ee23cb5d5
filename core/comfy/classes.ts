import { z } from "zod";
import { type Client, NodeClass } from "./client.ts";

/** Looks up a node class; undefined if the server has none of that name. */
export type ClassLookup = (name: string) => Promise<NodeClass | undefined>;

/** Asks the server about each class once: the whole of /object_info is megabytes on a machine with custom nodes. */
export function createClassLookup(comfy: Client): ClassLookup {
  const known = new Map<string, NodeClass>();
  return async (name) => {
    if (!known.has(name) && /\w/.test(name)) {
      const found = await comfy.get(`/object_info/${encodeURIComponent(name)}`, z.record(z.string(), z.unknown()));
      if (Object.hasOwn(found, name)) {
        // A class that does not describe itself as core nodes do is no core node.
        known.set(name, NodeClass.catch({ input: {}, output: [], python_module: "custom_nodes" }).parse(found[name]));
      }
    }
    return known.get(name);
  };
}

export function inputSpecs(nodeClass: NodeClass): Record<string, unknown[]> {
  return { ...nodeClass.input.required, ...nodeClass.input.optional };
}

/** The choices of a combo input, in either of the two forms that ComfyUI uses. */
export function choicesOf(spec: unknown): string[] | undefined {
  const parsed = z
    .union([
      z.tuple([z.array(z.string())], z.unknown()).transform(([choices]) => choices),
      z.tuple([z.literal("COMBO"), z.object({ options: z.array(z.string()) })]).transform(([, { options }]) => options),
    ])
    .safeParse(spec);
  return parsed.data;
}
