import { slotsOf, typesFit } from "../inputs.ts";
import { describeNode, type PlacedNode, type Scope } from "./expand.ts";
import { BYPASSED, ConversionError, type EditorInput, listSavedValues, MUTED, SUBGRAPH_INPUTS } from "./format.ts";
import { isWidget } from "./widgets.ts";

/** Nodes that pass their one input on. KJNodes' GetNode takes that of the SetNode with the same name. */
export const RELAYS = ["Reroute", "Reroute (rgthree)", "SetNode", "GetNode"];
const MAX_HOPS = 1_000;

/** What an input gets in the end: a node's output, or a value. */
export type Source = { link: [string, number] } | { value: unknown };

/** A link on the way there, and the type that is wanted of it. */
interface Hop {
  scope: Scope;
  linkId: string | null | undefined;
  type: string;
}

/** A node's inputs in the order that the editor gives them on loading, which is not always that of the file. */
function listInputs({ node, nodeClass, inside, values }: PlacedNode): EditorInput[] {
  const slots = nodeClass ? slotsOf(nodeClass, Object.fromEntries(values)) : [];
  const saved = new Map(node.inputs.map((input) => [input.name, input]));
  const sockets = slots.filter((slot) => !isWidget(slot) && (!slot.growsFrom || saved.has(slot.name)));
  const declared = inside?.graph.inputs ?? [...sockets, ...slots.filter(isWidget)];
  const names = new Set(declared.map(({ name }) => name));
  return [
    ...declared.map(({ name, type }) => saved.get(name) ?? { name, type }),
    ...node.inputs.filter(({ name }) => !names.has(name)),
  ];
}

/** The input that a bypassed node passes to an output: the one opposite if it fits, or else the first that does. */
function findBypassInput(placed: PlacedNode, output: number, wanted: string): EditorInput | undefined {
  const inputs = listInputs(placed);
  if (wanted === "*" || wanted === "") return inputs[output] ?? inputs[0];
  const fits = ({ type }: EditorInput): boolean =>
    typesFit(type, placed.node.outputs[output]?.type ?? "*") && typesFit(type, wanted);
  const opposite = inputs[output];
  return opposite && fits(opposite) ? opposite : (inputs.find(({ type }) => type === wanted) ?? inputs.find(fits));
}

function findSetter(getter: PlacedNode): PlacedNode {
  const [name] = listSavedValues(getter.node);
  for (let scope: Scope | undefined = getter.scope; scope; scope = scope.host?.scope) {
    const setters = [...scope.nodes.values()].filter(
      ({ node }) => node.type === "SetNode" && listSavedValues(node)[0] === name,
    );
    if (setters.length > 1) break;
    if (setters[0]) return setters[0];
  }
  throw new ConversionError(`comes from ${describeNode(getter)}, which needs exactly one SetNode of its name`);
}

function followHop({ scope, linkId, type }: Hop): Hop | Source | undefined {
  if (linkId == null) return undefined;
  const link = scope.graph.links.get(linkId);
  if (!link) throw new ConversionError(`comes by link ${linkId}, which the file lacks`);
  const { host } = scope;
  const port = link.origin_id === SUBGRAPH_INPUTS && host?.inside?.graph.inputs[link.origin_slot];
  if (host && port) {
    const outer = host.node.inputs.find(({ name }) => name === port.name)?.link;
    if (outer != null) return { scope: host.scope, linkId: outer, type: port.type };
    return host.values.has(port.name) ? { value: host.values.get(port.name) } : undefined;
  }

  const origin = scope.nodes.get(link.origin_id);
  if (!origin) throw new ConversionError(`comes from node ${link.origin_id}, which the file lacks`);
  const { node, inside } = origin;
  if (node.type === "PrimitiveNode") return { value: origin.values.get("value") };
  if (node.mode === MUTED) return undefined;
  if (node.mode === BYPASSED) {
    const input = findBypassInput(origin, link.origin_slot, type);
    return input && { scope, linkId: input.link, type: input.type };
  }
  if (inside) {
    const inner = inside.graph.outputs[link.origin_slot]?.linkIds.find((id) => inside.graph.links.has(id));
    return { scope: inside, linkId: inner, type };
  }
  if (!RELAYS.includes(node.type)) return { link: [origin.id, link.origin_slot] };
  const relay = node.type === "GetNode" ? findSetter(origin) : origin;
  return { scope: relay.scope, linkId: relay.node.inputs[0]?.link, type };
}

/** Follows an input's link through subgraphs, reroutes and bypassed nodes. Undefined if it leads to nothing. */
export function findSource({ scope }: PlacedNode, { link, type }: EditorInput): Source | undefined {
  let hop: Hop = { scope, linkId: link, type };
  for (let count = 0; count < MAX_HOPS; count++) {
    const next = followHop(hop);
    if (!next || !("scope" in next)) return next;
    hop = next;
  }
  throw new ConversionError("comes by links that run in a circle");
}
