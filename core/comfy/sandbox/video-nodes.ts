import { pictureOfFile } from "../picture-file.ts";
import { combo, float, int, type SandboxNode, type Values } from "./node-class.ts";
import { type Frame, inventFrame, mapBatch } from "./pixels.ts";

// The sandbox encodes and decodes no video. A clip is judged by its frames before encoding, so its file is only a name.

interface Video {
  images: Frame[];
  fps: number;
  audio?: unknown;
}

const PREFIX = ["STRING", { default: "ComfyUI" }];
const LOADED_FPS = 24;

function dynamicCombo(keys: string[], required = {}): unknown[] {
  return ["COMFY_DYNAMICCOMBO_V3", { options: keys.map((key) => ({ key, inputs: { required } })) }];
}

function clipSaver(module: string, extension: string, inputs: SandboxNode["inputs"]): SandboxNode {
  return {
    module,
    inputs: { images: ["IMAGE"], filename_prefix: PREFIX, ...inputs },
    outputs: ["IMAGE"],
    saves: "clip",
    extension: () => extension,
    run: ({ images }) => [images],
  };
}

/** Made-up frames, which follow from the file's bytes. */
function loadVideo(bytes: Uint8Array | undefined, name: string): Video {
  const found = bytes && pictureOfFile(bytes);
  if (!found) throw new Error(`cannot identify video file ${name}`);
  const { width, height, pixels, frames = 1 } = found;
  const images = mapBatch(Array(frames).fill(pixels), (_, index) => inventFrame(width, height, `${pixels}/${index}`));
  return { images, fps: LOADED_FPS };
}

const CODEC = dynamicCombo(["auto", "h264", "av1"]);

export const VIDEO_NODES: Record<string, SandboxNode> = {
  SaveAnimatedWEBP: clipSaver("nodes_images", "webp", {
    fps: float(6, 0.01, 1000),
    lossless: ["BOOLEAN", { default: true }],
    quality: int(80, 0, 100),
    method: combo(["default", "fastest", "slowest"]),
  }),
  SaveAnimatedPNG: clipSaver("nodes_images", "png", { fps: float(6, 0.01, 1000), compress_level: int(4, 0, 9) }),
  SaveWEBM: clipSaver("nodes_video", "webm", {
    codec: combo(["vp9", "av1"]),
    fps: float(24, 0.01, 1000),
    crf: float(32, 0, 63),
  }),
  SaveVideo: {
    module: "nodes_video",
    inputs: {
      video: ["VIDEO"],
      filename_prefix: ["STRING", { default: "video/ComfyUI" }],
      format: dynamicCombo(["auto", "mp4", "mkv", "webm"], { codec: CODEC }),
    },
    optional: { codec: CODEC },
    outputs: ["VIDEO"],
    saves: "clip",
    extension: ({ format }: Values) => (["mkv", "webm"].includes(format) ? format : "mp4"),
    run: ({ video }) => [video],
  },
  CreateVideo: {
    module: "nodes_video",
    inputs: { images: ["IMAGE"], fps: float(30, 1, 120) },
    optional: { audio: ["AUDIO"], bit_depth: int(8, 8, 10) },
    outputs: ["VIDEO"],
    run: ({ images, fps, audio }) => [{ images, fps, audio }],
  },
  GetVideoComponents: {
    module: "nodes_video",
    inputs: { video: ["VIDEO"] },
    outputs: ["IMAGE", "AUDIO", "FLOAT"],
    outputNames: ["images", "audio", "fps"],
    run: ({ video }) => [video.images, video.audio, video.fps],
  },
  LoadVideo: {
    module: "nodes_video",
    inputs: { file: ["COMBO", { options: [], video_upload: true }] },
    outputs: ["VIDEO"],
    loads: "file",
    run: ({ file }, readFile) => [loadVideo(readFile(file), file)],
  },
  EmptyAudio: {
    module: "nodes_audio",
    inputs: { duration: float(60, 0, 2 ** 64), sample_rate: int(44_100, 1, 192_000), channels: int(2, 1, 2) },
    outputs: ["AUDIO"],
    run: (values) => [values],
  },
  PreviewAny: {
    module: "nodes_preview_any",
    inputs: { source: ["*"] },
    outputs: ["STRING"],
    saves: "text",
    run({ source }) {
      if (typeof source === "number") return [Number.isInteger(source) ? source.toFixed(1) : String(source)];
      if (source === undefined || source === null) return ["None"];
      return [typeof source === "object" ? "an object" : String(source)];
    },
  },
};
