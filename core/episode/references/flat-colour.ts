import { CLIP_SAVERS, SAVERS } from "../../comfy/media-nodes.ts";
import type { Bitmap } from "../../comfy/png.ts";
import type { Graph, GraphNode } from "../../record/schema.ts";
import { isLink, sourceOf } from "../../tasks/graph/graph.ts";
import { isSampler } from "../../tasks/graph/sampling.ts";
import { listUpstream } from "./free-inputs.ts";

// When half precision overflows, a sampler gives black whatever the seed and the prompt, so any graph would match.

/** An overflow is the server's, so it shows in the first few decoders if it shows at all. */
const MAX_DECODERS = 4;
const CHANNELS = 4;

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
  const saverIds = savers.map(([id]) => id);
  const clipSaverIds = savers.filter(([, { class_type }]) => CLIP_SAVERS.includes(class_type)).map(([id]) => id);
  const [used, inClips] = [listUpstream(graph, saverIds), listUpstream(graph, clipSaverIds)];
  const followsSampler = (id: string): boolean =>
    listUpstream(graph, [id]).some((source) => source !== id && isSampler(graph[source] as GraphNode));
  const isDecoder = ({ inputs, outputs }: GraphNode): boolean => outputs[0] === "IMAGE" && "samples" in inputs;
  const savesOnly = (id: string, { inputs }: GraphNode): boolean => {
    const video = sourceOf(graph, inputs.video);
    const { images } = video?.class_type === "CreateVideo" ? video.inputs : inputs;
    return isLink(images) && images[0] === id;
  };
  return entries
    .filter(([id, node]) => used.includes(id) && isDecoder(node) && followsSampler(id))
    .slice(0, MAX_DECODERS)
    .map(([id]) => ({
      id,
      saver: savers.find(([, saver]) => savesOnly(id, saver))?.[0],
      isForClip: inClips.includes(id),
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
