import { isObject } from "../../record/json.ts";
import type { NodeClass } from "../client.ts";
import {
  ConversionError,
  type EditorGraph,
  type EditorNode,
  type EditorWorkflow,
  isActive,
  listSavedValues,
  SUBGRAPH_INPUTS,
  type Subgraph,
} from "./format.ts";
import { readWidgets } from "./widgets.ts";

/** Of the editor's nodes, with every subgraph opened. Notes, reroutes and muted nodes count too. */
export const MAX_EDITOR_NODES = 5_000;
const MAX_SUBGRAPH_DEPTH = 50;
const BREAK_THE_LOOP =
  "The editor cannot export that either. Take the node out of its subgraph, or use an earlier copy";

/** The workflow itself, or one use of a subgraph. */
export interface Scope {
  graph: EditorGraph;
  nodes: Map<string, PlacedNode>;
  /** The node that stands for the subgraph. */
  host?: PlacedNode;
}

/** A node in one use of its graph. */
export interface PlacedNode {
  /** Its id in the API's format: those of the subgraph nodes around it, then its own, joined by colons. */
  id: string;
  node: EditorNode;
  scope: Scope;
  nodeClass?: NodeClass;
  inside?: Scope & { graph: Subgraph };
  /** Its widgets' values. Those of a subgraph node are by the names of the subgraph's inputs. */
  values: Map<string, unknown>;
  fault?: string;
}

export function describeNode({ id, node, inside }: PlacedNode): string {
  return `node ${id} (${inside ? `subgraph "${inside.graph.name}"` : node.type})`;
}

/** Ids that are unique in the whole workflow, as the editor makes them of those that older editors repeated. */
function renumberNodes(workflow: EditorWorkflow): Map<EditorNode, string> {
  const used = new Set(workflow.nodes.map(({ id }) => id));
  let last = workflow.nodes.reduce((most, { id }) => Math.max(most, Number(id) || 0), workflow.last_node_id);
  const ids = new Map<EditorNode, string>();
  for (const node of workflow.definitions?.subgraphs.flatMap(({ nodes }) => nodes) ?? []) {
    const id = used.has(node.id) ? String(last + 1) : node.id;
    last = Math.max(last, Number(id) || 0);
    used.add(id);
    ids.set(node, id);
  }
  return ids;
}

/** Opens every subgraph. A subgraph node comes after the nodes inside it. */
export function expandSubgraphs(workflow: EditorWorkflow): PlacedNode[] {
  const subgraphs = new Map(workflow.definitions?.subgraphs.map((subgraph) => [subgraph.id, subgraph]));
  const ids = renumberNodes(workflow);
  const all: PlacedNode[] = [];
  const expand = (scope: Scope, around: Subgraph[]): void => {
    for (const node of scope.graph.nodes) {
      const id = scope.host ? `${scope.host.id}:${ids.get(node)}` : node.id;
      const placed: PlacedNode = { id, node, scope, values: new Map() };
      if (scope.nodes.has(node.id)) throw new ConversionError(`${describeNode(placed)} has the id of another node`);
      scope.nodes.set(node.id, placed);
      const graph = subgraphs.get(node.type);
      if (graph) {
        placed.inside = { graph, nodes: new Map(), host: placed };
        if (around.includes(graph)) throw new ConversionError(`${describeNode(placed)} holds itself`, BREAK_THE_LOOP);
        if (around.length >= MAX_SUBGRAPH_DEPTH)
          throw new ConversionError(`subgraph "${graph.name}" lies more than ${MAX_SUBGRAPH_DEPTH} subgraphs deep`);
        // The editor heeds the mode of a subgraph node in this only at the top.
        if (isActive(node) || scope.host) expand(placed.inside, [...around, graph]);
      }
      if (all.push(placed) > MAX_EDITOR_NODES)
        throw new ConversionError(`${describeNode(placed)} takes it past the limit of ${MAX_EDITOR_NODES} nodes`);
    }
  };
  expand({ graph: workflow, nodes: new Map() }, []);
  return all;
}

/** The widgets that each input of a subgraph feeds, for the inputs that feed any, in their order. */
function findPromotedWidgets({ graph, nodes }: Scope & { graph: Subgraph }): Map<string, [PlacedNode, string][]> {
  const promoted = graph.inputs.map(({ name, linkIds }): [string, [PlacedNode, string][]] => [
    name,
    linkIds.flatMap((linkId): [PlacedNode, string][] => {
      const link = graph.links.get(linkId);
      const target = link?.origin_id === SUBGRAPH_INPUTS ? nodes.get(link.target_id) : undefined;
      const input = target?.node.inputs.find((each) => each.link === linkId);
      if (!target || !input) return [];
      const isKnown = target.nodeClass ?? target.inside;
      return (isKnown ? target.values.has(input.name) : input.widget) ? [[target, input.name]] : [];
    }),
  ]);
  return new Map(promoted.filter(([, widgets]) => widgets.length > 0));
}

/** A subgraph node shows some of the widgets inside it, and may have values of its own for them. */
function readPromotedValues(host: PlacedNode, inside: Scope & { graph: Subgraph }): void {
  const saved = listSavedValues(host.node);
  const { proxyWidgets = [], proxyWidgetErrorQuarantine = [] } = host.node.properties ?? {};
  const promoted = [...findPromotedWidgets(inside)];
  promoted.forEach(([name, [first]], index) => {
    const own = proxyWidgets.length === 0 ? saved[index] : undefined;
    host.values.set(name, own ?? first?.[0].values.get(first[1]));
  });
  // Older editors listed the widgets that the values are for.
  const listed = proxyWidgets.map((originalEntry, index) => ({ originalEntry, hostValue: saved[index] }));
  const kept = proxyWidgetErrorQuarantine.filter(({ originalEntry }) => originalEntry[0] === "-1");
  for (const { originalEntry, hostValue } of [...kept, ...listed]) {
    const [nodeId, widget] = originalEntry;
    if (hostValue == null) continue;
    const target = nodeId === "-1" ? host : inside.nodes.get(nodeId);
    const [input] = promoted.find(([, fed]) => fed.some(([node, name]) => node === target && name === widget)) ?? [];
    if (input !== undefined) host.values.set(input, hostValue);
    else if (target?.values.has(widget)) target.values.set(widget, hostValue);
    else if (target?.inside && target !== host)
      host.fault = `sets ${widget} of a subgraph inside it in a way that only the editor can read`;
  }
}

/** Gives every node its class and its values. */
export function readValues(all: PlacedNode[], classes: Map<string, NodeClass>): void {
  for (const placed of all) {
    placed.nodeClass = classes.get(placed.node.type);
    if (placed.inside) readPromotedValues(placed, placed.inside);
    else if (placed.node.type === "PrimitiveNode") placed.values.set("value", listSavedValues(placed.node)[0]);
    else if (placed.nodeClass) Object.assign(placed, readWidgets(placed.node, placed.nodeClass));
    // Enough for a core saver to stand in for one that the server lacks.
    else if (isObject(placed.node.widgets_values)) placed.values = new Map(Object.entries(placed.node.widgets_values));
  }
}
