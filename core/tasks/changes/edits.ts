import type { Graph } from "../../record/schema.ts";
import type { Workflow } from "../moves.ts";

/** Sets one input of a node, or takes it away if `value` is undefined. With a `class_type`, the node is new. */
export interface Edit {
  node: string;
  input: string;
  value: unknown;
  class_type?: string;
}

/** Leaves `workflow` as it is. */
export function applyEdits(workflow: Workflow, edits: Edit[]): Workflow {
  const edited = { ...workflow };
  for (const { node, input, value, class_type = "" } of edits) {
    const before = edited[node] ?? { class_type, inputs: {} };
    const inputs = { ...before.inputs, [input]: value };
    if (value === undefined) delete inputs[input];
    edited[node] = { ...before, inputs };
  }
  return edited;
}

/** Names one input of one node. */
export function slotKey({ node, input }: Pick<Edit, "node" | "input">): string {
  return `${node}\n${input}`;
}

/** For the readers of a graph that follow links and values, and need no types of outputs. */
export function asGraph(workflow: Workflow): Graph {
  return workflow as Graph;
}
