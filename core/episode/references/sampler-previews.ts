import type { Graph, GraphNode, Link } from "../../record/schema.ts";
import { isLink, type Source, sourcesOf, trace } from "../../tasks/graph/graph.ts";
import { isSampler } from "../../tasks/graph/sampling.ts";
import type { Workflow } from "../../tasks/moves.ts";

/** An overflow is the server's, so it shows in the first few decoders if it shows at all. */
const MAX_PREVIEWS = 4;

function upstreamOf(graph: Graph, nodes: GraphNode[]): GraphNode[] {
  const inputsOf = ({ inputs }: GraphNode): Source[] => sourcesOf(graph, Object.values(inputs));
  return trace(nodes.flatMap(inputsOf), ({ node }) => inputsOf(node));
}

/**
 * The output nodes that show what a graph's samplers made, before a caption or a frame could hide that it is flat.
 * Where no saver shows that, `previews` are the nodes to add.
 */
export function watchSamplers(graph: Graph): { previews: Workflow; watchers: string[] } {
  const entries = Object.entries(graph);
  const savers = entries.filter(([, { class_type }]) => class_type === "SaveImage");
  const used = upstreamOf(
    graph,
    savers.map(([, node]) => node),
  );
  const decodesSample = (node: GraphNode): boolean =>
    node.outputs[0] === "IMAGE" && "samples" in node.inputs && upstreamOf(graph, [node]).some(isSampler);

  const previews: Workflow = {};
  const watchers: string[] = [];
  for (const [id] of entries.filter(([, node]) => used.includes(node) && decodesSample(node)).slice(0, MAX_PREVIEWS)) {
    const [saver] = savers.find(([, { inputs }]) => isLink(inputs.images) && inputs.images[0] === id) ?? [];
    const preview = `arena-preview-${watchers.length}`;
    if (saver === undefined) previews[preview] = { class_type: "PreviewImage", inputs: { images: [id, 0] as Link } };
    watchers.push(saver ?? preview);
  }
  return { previews, watchers };
}
