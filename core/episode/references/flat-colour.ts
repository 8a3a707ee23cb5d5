import { CLIP_SAVERS, SAVERS } from "../../comfy/media-nodes.ts";
import type { Bitmap } from "../../comfy/png.ts";
import type { Graph, GraphNode } from "../../record/schema.ts";
import { isLink, type Source, sourceOf, sourcesOf, trace } from "../../tasks/graph/graph.ts";
import { isSampler } from "../../tasks/graph/sampling.ts";

// When half precision overflows, a sampler gives black whatever the seed and the prompt, so any graph would match.

/** An overflow is the server's, so it shows in the first few decoders if it shows at all. */
const MAX_DECODERS = 4;
const CHANNELS = 4;

function upstreamOf(graph: Graph, nodes: GraphNode[]): GraphNode[] {
  const inputsOf = ({ inputs }: GraphNode): Source[] => sourcesOf(graph, Object.values(inputs));
  return trace(nodes.flatMap(inputsOf), ({ node }) => inputsOf(node));
}

/** A node that shows what a sampler made, before a caption or a frame could hide that it is flat. */
export interface Decoder {
  id: string;
  /** The saver that saves just that, if one does. */
  saver?: string;
  isForClip: boolean;
}

export function findDecoders(graph: Graph): Decoder[] {
  const entries = Object.entries(graph);
  const savers = entries.filter(([, { class_type }]) => SAVERS.includes(class_type));
  const nodes = savers.map(([, node]) => node);
  const used = upstreamOf(graph, nodes);
  const inClips = upstreamOf(
    graph,
    nodes.filter(({ class_type }) => CLIP_SAVERS.includes(class_type)),
  );
  const decodesSample = (node: GraphNode): boolean =>
    node.outputs[0] === "IMAGE" && "samples" in node.inputs && upstreamOf(graph, [node]).some(isSampler);
  const savesOnly = (id: string, { inputs }: GraphNode): boolean => {
    const video = sourceOf(graph, inputs.video);
    const { images } = video?.class_type === "CreateVideo" ? video.inputs : inputs;
    return isLink(images) && images[0] === id;
  };
  return entries
    .filter(([, node]) => used.includes(node) && decodesSample(node))
    .slice(0, MAX_DECODERS)
    .map(([id, node]) => ({
      id,
      saver: savers.find(([, saver]) => savesOnly(id, saver))?.[0],
      isForClip: inClips.includes(node),
    }));
}

function isOneColour({ data }: Bitmap): boolean {
  return data.every((value, index) => value === data[index % CHANNELS]);
}

/** Whether any of a decoder's pictures is flat. A clip may fade in from black, so there all of its frames must be. */
export async function isFlat({ isForClip }: Pick<Decoder, "isForClip">, made: AsyncIterable<Bitmap>): Promise<boolean> {
  let hasFlat = false;
  for await (const bitmap of made) {
    if (isOneColour(bitmap)) hasFlat = true;
    else if (isForClip) return false;
  }
  return hasFlat;
}
