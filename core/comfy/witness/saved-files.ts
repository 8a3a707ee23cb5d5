import { hash } from "node:crypto";
import { extname } from "node:path";
import { utf8 } from "../../record/json.ts";
import {
  type AskedPicture,
  type Job,
  MAX_CLIP_FRAMES,
  MAX_JOB_IMAGES,
  type Picture,
  type SavedImage,
} from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import { nodeAt } from "../../tasks/graph/graph.ts";
import { type FileRef, type HistoryEntry, imagesOf } from "../client.ts";
import { withGraph } from "../embedded.ts";
import { CLIP_SAVERS } from "../media-nodes.ts";
import { pictureOfFile } from "../picture-file.ts";
import { pictureOf } from "../png.ts";
import { type ClipPreview, readClipPreview } from "./clip-previews.ts";
import { digestClip, digestComputations } from "./computation.ts";
import type { AttemptFiles } from "./files.ts";
import { isHidden } from "./hidden-nodes.ts";
import type { PictureRules } from "./picture-setup.ts";

// Turns the files of a job that has ended into evidence.

/** 29.97 and 30000/1001 are one rate. */
const RATE_DECIMALS = 2;

interface Reading {
  job: Job;
  files: AttemptFiles;
  rules: PictureRules | undefined;
}

function notServed({ filename }: FileRef): Outage {
  return new Outage(`ComfyUI reported ${filename}, but does not serve it as a PNG`);
}

async function readPicture({ job, files, rules }: Reading, ref: FileRef, computation: string): Promise<AskedPicture> {
  const bytes = await files.download(ref);
  const decoded = bytes && pictureOf(bytes);
  if (bytes && decoded && rules && ref.type === "output") {
    await rules.keep(decoded, bytes);
    return { ...decoded, computation };
  }
  // A saver may write another format, and then matches nothing.
  const picture = decoded ?? (bytes && pictureOfFile(bytes));
  if (picture) return picture;
  if (!bytes || job.status !== "success" || extname(ref.filename) === ".png") throw notServed(ref);
  return { width: 0, height: 0, pixels: hash("sha256", bytes) };
}

/** Reads frames one at a time, since a clip's do not fit in memory. The clip is kept as the list of their hashes. */
async function readFrames({ files, rules }: Reading, refs: FileRef[]): Promise<Picture> {
  const frames: Picture[] = [];
  // No reference is longer, so the count alone tells such a clip from them all.
  for (const ref of refs.slice(0, MAX_CLIP_FRAMES)) {
    const bytes = await files.download(ref);
    const frame = bytes && pictureOf(bytes);
    if (!bytes || !frame) throw notServed(ref);
    await rules?.keep(frame, withGraph(bytes));
    frames.push(frame);
  }
  const list = JSON.stringify(frames.map(({ pixels }) => pixels));
  const clip = { ...(frames[0] as Picture), pixels: hash("sha256", list), frames: refs.length };
  await rules?.keep(clip, utf8(list));
  await files.disk.empty(refs);
  return clip;
}

async function readClip(reading: Reading, saver: string, ref: FileRef, preview: ClipPreview): Promise<AskedPicture> {
  const { frames, sound } = digestClip(reading.job, saver);
  return {
    ...(await readFrames(reading, preview.frames)),
    computation: frames,
    clip: {
      fps: Number(preview.fps.toFixed(RATE_DECIMALS)),
      format: extname(ref.filename).slice(1),
      sound: preview.hasSound ? sound : undefined,
    },
  };
}

/** Adds to `job.images` an entry for each picture and clip that the job saved or previewed. */
export async function readSavedFiles(reading: Reading, entry: HistoryEntry): Promise<void> {
  const { job, files, rules } = reading;
  const digest = digestComputations(job);
  const shown = imagesOf(entry).filter(({ node }) => !isHidden(node));
  for (const { node, ...ref } of shown.slice(0, MAX_JOB_IMAGES)) {
    let picture: AskedPicture;
    if (CLIP_SAVERS.includes(nodeAt(job.graph, node)?.class_type ?? "")) {
      const preview = readClipPreview(job.graph, node, entry);
      if (!preview && job.status === "success") throw new Outage(`ComfyUI did not show the frames of ${ref.filename}`);
      if (!preview) continue;
      picture = await readClip(reading, node, ref, preview);
    } else {
      picture = await readPicture(reading, ref, digest(node, job.images.filter((other) => other.node === node).length));
    }
    const { computation, clip: _clip, ...loadable } = picture;
    const image: SavedImage = { node, filename: ref.filename, type: ref.type, ...picture };
    if (computation) image.nearest = await rules?.measure?.(picture);
    files.add(ref, loadable);
    job.images.push(image);
  }
}
