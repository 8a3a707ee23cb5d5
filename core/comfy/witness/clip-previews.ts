import { z } from "zod";
import type { Graph, GraphNode } from "../../record/schema.ts";
import { resolve } from "../../tasks/graph/graph.ts";
import type { ApiGraph, FileRef, HistoryEntry } from "../client.ts";
import { CLIP_SAVERS } from "../media-nodes.ts";
import { hiddenId } from "./hidden-nodes.ts";

// A clip is judged by what went into its encoder, which hidden previews beside the saver show.

/** The outputs of GetVideoComponents. */
const [FRAMES, SOUND, RATE] = [0, 1, 2];
/** What PreviewAny shows of a video that has no sound. */
const NO_SOUND = "None";
const ShownText = z.object({ text: z.tuple([z.string()]) });

function previewClip(graph: Graph, id: string, { class_type, inputs, outputs }: GraphNode): ApiGraph {
  const isVideo = class_type === "SaveVideo";
  // Newer savers pass on what they get. A preview behind one is left out whenever the server leaves the saver out.
  const saved = outputs.length > 0 ? [id, 0] : inputs[isVideo ? "video" : "images"];
  const showFrames = (images: unknown): ApiGraph[string] => ({ class_type: "PreviewImage", inputs: { images } });
  const showText = (source: unknown): ApiGraph[string] => ({ class_type: "PreviewAny", inputs: { source } });
  if (!isVideo) {
    const isRateComputed = "fps" in inputs && resolve(graph, inputs.fps) === undefined;
    return {
      [hiddenId("frames", id)]: showFrames(saved),
      ...(isRateComputed && { [hiddenId("rate", id)]: showText(inputs.fps) }),
    };
  }
  const parts = hiddenId("parts", id);
  return {
    [parts]: { class_type: "GetVideoComponents", inputs: { video: saved } },
    [hiddenId("frames", id)]: showFrames([parts, FRAMES]),
    [hiddenId("sound", id)]: showText([parts, SOUND]),
    [hiddenId("rate", id)]: showText([parts, RATE]),
  };
}

/** The hidden nodes for all of a graph's clips. */
export function previewClips(graph: Graph): ApiGraph {
  const savers = Object.entries(graph).filter(([, { class_type }]) => CLIP_SAVERS.includes(class_type));
  return Object.assign({}, ...savers.map(([id, node]) => previewClip(graph, id, node)));
}

export interface ClipPreview {
  frames: FileRef[];
  fps: number;
  hasSound: boolean;
}

/** What they showed of the clip that node `id` saved. Undefined if the job ended before they ran. */
export function readClipPreview(graph: Graph, id: string, { outputs }: HistoryEntry): ClipPreview | undefined {
  const readText = (role: string): string | undefined => ShownText.safeParse(outputs[hiddenId(role, id)]).data?.text[0];
  const frames = outputs[hiddenId("frames", id)]?.images ?? [];
  const fps = Number(readText("rate") ?? resolve(graph, graph[id]?.inputs.fps));
  if (frames.length === 0 || !Number.isFinite(fps)) return undefined;
  return { frames, fps, hasSound: (readText("sound") ?? NO_SOUND) !== NO_SOUND };
}
