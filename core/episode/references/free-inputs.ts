import type { Graph, GraphNode } from "../../record/schema.ts";
import { asGraph } from "../../tasks/changes/edits.ts";
import { isLink, nodeAt, pastSwitches, resolve, type Value } from "../../tasks/graph/graph.ts";
import type { Workflow } from "../../tasks/moves.ts";

// Which inputs of a graph a task's `free` names.

export const SEED = "seed";
/** Nodes that only hold a value for others. */
const HOLDER = /^(Primitive(Int|Float|Boolean|String|StringMultiline)|SeedNode)$/;

export interface InputPlace {
  id: string;
  name: string;
}

/** An input that takes a plain value, typed in or linked. */
export interface Setting extends InputPlace {
  node: GraphNode;
  /** Undefined for a seed that is computed while the graph runs. */
  value: Value | undefined;
}

export function isSeed(name: string): boolean {
  return /(^|[._])seed$/.test(name);
}

/** One name for inputs that classes call differently. */
export function commonName(name: string): string {
  return name === "noise_seed" ? SEED : name;
}

/** The nodes that `ends` come from, past any switches, each after those that feed it. Ids have no say in the order. */
export function listUpstream(graph: Graph, ends: string[]): string[] {
  const [ordered, entered] = [new Set<string>(), new Set<string>()];
  const visit = (id: string): void => {
    const node = nodeAt(graph, id);
    if (!node || entered.has(id)) return;
    entered.add(id);
    for (const name of Object.keys(node.inputs).sort()) {
      const input = pastSwitches(graph, node.inputs[name]);
      if (isLink(input)) visit(input[0]);
    }
    ordered.add(id);
  };
  ends.forEach(visit);
  return [...ordered];
}

/** The settings of the nodes `ids`. A primitive's value counts as a setting of each node that it feeds. */
export function listSettings(graph: Graph, ids = Object.keys(graph)): Setting[] {
  return ids.flatMap((id) => {
    const node = graph[id] as GraphNode;
    if (HOLDER.test(node.class_type)) return [];
    return Object.entries(node.inputs)
      .map(([name, input]) => ({ id, name, node, value: resolve(graph, input) }))
      .filter(({ name, value }) => value !== undefined || isSeed(name));
  });
}

function isNamed(free: string[], { id, name }: InputPlace): boolean {
  const names = isSeed(name) ? [name, SEED] : [name];
  return names.some((one) => free.includes(one) || free.includes(`${id}.${one}`));
}

/** Where the model's value for a setting goes: to the setting, or to the primitive that feeds it. Undefined if fixed. */
export function findFreeInput(graph: Graph, { id, name, node }: Setting, free: string[]): InputPlace | undefined {
  if (isNamed(free, { id, name })) return { id, name };
  const link = pastSwitches(graph, node.inputs[name]);
  if (!isLink(link)) return undefined;
  const source = nodeAt(graph, link[0])?.class_type ?? "";
  const held = { id: link[0], name: source === "SeedNode" ? SEED : "value" };
  return HOLDER.test(source) && isNamed(free, held) ? held : undefined;
}

export function hasFreeInput(workflow: Workflow, free: string[]): boolean {
  const graph = asGraph(workflow);
  return listSettings(graph).some((setting) => findFreeInput(graph, setting, free));
}
