import { hash } from "node:crypto";
import { imageSize } from "image-size";
import type { Picture } from "../record/schema.ts";
import { asBuffer, detectFormat } from "./picture-parts.ts";
import { pictureOf } from "./png.ts";
import { isSoundFile } from "./sound-file.ts";
import { measureVideo } from "./video-file.ts";

/** From here on, EXIF's orientations turn a picture on its side, and ComfyUI follows them. */
const FIRST_TURNED = 5;
/** The chunk that starts each frame of an animated PNG, and of a WebP. */
const FRAME_CHUNKS = ["fcTL", "ANMF"];

/** Undefined if the bytes are no PNG, JPEG or WebP. Nothing else is handed to the parser. */
export function sizeOfFile(bytes: Uint8Array): Omit<Picture, "pixels"> | undefined {
  if (!detectFormat(bytes)) return undefined;
  try {
    const { width, height, orientation = 1 } = imageSize(bytes);
    return orientation < FIRST_TURNED ? { width, height } : { width: height, height: width };
  } catch {
    return undefined;
  }
}

function countFrames(bytes: Uint8Array): number {
  let frames = 0;
  for (const { type } of detectFormat(bytes)?.split(asBuffer(bytes)) ?? []) if (FRAME_CHUNKS.includes(type)) frames++;
  return frames;
}

/**
 * A picture, a video or a sound as evidence names it. Only a still PNG is decoded here, so another is known by the hash
 * of its bytes. A sound has no size.
 */
export function pictureOfFile(bytes: Uint8Array): Picture | undefined {
  const size = sizeOfFile(bytes) ?? measureVideo(bytes) ?? (isSoundFile(bytes) && { width: 0, height: 0 });
  if (!size) return undefined;
  const frames = countFrames(bytes);
  if (frames > 1) return { ...size, frames, pixels: hash("sha256", bytes) };
  return pictureOf(bytes) ?? { ...size, pixels: hash("sha256", bytes) };
}
