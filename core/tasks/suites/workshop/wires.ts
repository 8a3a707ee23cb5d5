import type { Workflow } from "../../moves.ts";

// Graphs as expressions: a node is written where it is used, and gets its id when the graph is put together.

interface Spec {
  class_type: string;
  inputs: Record<string, unknown>;
  title?: string;
}

/** One output of a node. */
export class Wire {
  readonly spec: Spec;
  readonly slot: number;

  constructor(spec: Spec, slot = 0) {
    this.spec = spec;
    this.slot = slot;
  }

  at(slot: number): Wire {
    return new Wire(this.spec, slot);
  }
}

export function node(class_type: string, inputs: Record<string, unknown>, title?: string): Wire {
  return new Wire({ class_type, inputs, title });
}

export function saved(images: Wire, filename_prefix = "workshop"): Wire {
  return node("SaveImage", { images, filename_prefix });
}

/** The graph of `ends` and all that feeds them. Nodes that are written alike are one. `idAt` names each by its place. */
export function assemble(ends: Wire[], idAt = (place: number): number => place + 1): Workflow {
  const graph: Workflow = {};
  const byText = new Map<string, string>();
  const bySpec = new Map<Spec, string>();
  const idOf = (spec: Spec): string => {
    const known = bySpec.get(spec);
    if (known) return known;
    const inputs = Object.entries(spec.inputs)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, value instanceof Wire ? [idOf(value.spec), value.slot] : value]);
    const { class_type, title } = spec;
    const made = { class_type, inputs: Object.fromEntries(inputs), ...(title && { _meta: { title } }) };
    const text = JSON.stringify(made);
    const id = byText.get(text) ?? String(idAt(byText.size));
    byText.set(text, id);
    bySpec.set(spec, id);
    graph[id] = made;
    return id;
  };
  for (const { spec } of ends) idOf(spec);
  return graph;
}

/** A graph as a file: one node a line. */
export function fileOf(graph: Workflow): string {
  const lines = Object.entries(graph).map(([id, made]) => `${JSON.stringify(id)}: ${JSON.stringify(made)}`);
  return `{\n${lines.join(",\n")}\n}`;
}
