import type { Graph, GraphNode } from "../../record/schema.ts";
import { isLink } from "../graph/graph.ts";

// What a colleague would call a node. A name fits one node alone, and no change to a workflow alters which.

const MAX_TITLE = 80;
/** Inputs that no change sets. */
const FIXED_INPUTS = ["lora_name", "unet_name", "control_net_name", "add_noise", "filename_prefix"];
/** A bypass moves the links into these. */
const MOVABLE_LINK = /^(model|clip|image|pixels|on_|source|destination)/;
const MAX_HOPS = 2;

export interface Reader {
  node: string;
  input: string;
}

/** By a node's id, the inputs that link to it. */
export function listReaders(graph: Graph): Map<string, Reader[]> {
  const readers = new Map<string, Reader[]>(Object.keys(graph).map((id) => [id, []]));
  for (const [node, { inputs }] of Object.entries(graph)) {
    for (const [input, value] of Object.entries(inputs))
      if (isLink(value)) readers.get(value[0])?.push({ node, input });
  }
  return readers;
}

function readTitle(node: GraphNode): string {
  const title = (node as { _meta?: { title?: unknown } })._meta?.title;
  return typeof title === "string" ? title.trim() : "";
}

/**
 * Each node's title, else its class, a file that it loads, or what it feeds. A node that none of them fits has none,
 * unless `mayUseIds`. An id then also takes the place of a name that goes through two other nodes.
 */
export function nameNodes(graph: Graph, mayUseIds = false): Map<string, string> {
  const nodes = Object.entries(graph);
  const titles = nodes.map(([, node]) => (readTitle(node) || node.class_type).toLowerCase());
  const classes = new Set(nodes.map(([, node]) => node.class_type));
  const nameAlone = (node: GraphNode): string | undefined => {
    const title = readTitle(node);
    // A title that is a number would be read as an id, and one that is a class's name as any node of that class.
    const isTelling = /\p{L}/u.test(title) && title.length <= MAX_TITLE && !classes.has(title);
    if (isTelling && titles.indexOf(title.toLowerCase()) === titles.lastIndexOf(title.toLowerCase()))
      return JSON.stringify(title);
    const peers = nodes.filter(([, peer]) => peer.class_type === node.class_type);
    if (peers.length === 1) return `the ${node.class_type} node`;
    const telling = FIXED_INPUTS.find((name) => {
      const value = node.inputs[name];
      return typeof value === "string" && peers.filter(([, peer]) => peer.inputs[name] === value).length === 1;
    });
    return telling && `the ${node.class_type} node whose ${telling} is ${JSON.stringify(node.inputs[telling])}`;
  };

  const names = new Map<string, string>();
  for (const [id, node] of nodes) {
    const name = nameAlone(node);
    if (name) names.set(id, name);
  }
  const readers = listReaders(graph);
  for (let hop = 0; hop < (mayUseIds ? 1 : MAX_HOPS); hop++) {
    const known = new Map(names);
    for (const [id, { class_type }] of nodes.filter(([id]) => !known.has(id))) {
      const fed = readers.get(id)?.find(({ node, input }) => known.has(node) && !MOVABLE_LINK.test(input));
      if (fed)
        names.set(id, `the ${class_type} node wired directly to the ${fed.input} input of ${known.get(fed.node)}`);
    }
  }
  for (const [id, { class_type }] of nodes)
    if (mayUseIds && !names.has(id)) names.set(id, `the ${class_type} node with the id ${JSON.stringify(id)}`);
  return names;
}
