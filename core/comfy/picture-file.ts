import { createHash } from "node:crypto";
import { imageSize } from "image-size";
import type { Picture } from "../record/schema.ts";
import { pictureOf } from "./png.ts";

/** How a PNG, a JPEG and a WebP start. Nothing else is handed to the parser. */
const STARTS = /^(89504e47|ffd8ff|52494646.{8}57454250)/;
/** From here on, EXIF's orientations turn a picture on its side, and ComfyUI follows them. */
const FIRST_TURNED = 5;

/** Undefined if the bytes are no PNG, JPEG or WebP. */
export function sizeOfFile(bytes: Uint8Array): Omit<Picture, "pixels"> | undefined {
  if (!STARTS.test(Buffer.from(bytes.subarray(0, 12)).toString("hex"))) return undefined;
  try {
    const { width, height, orientation = 1 } = imageSize(bytes);
    return orientation < FIRST_TURNED ? { width, height } : { width: height, height: width };
  } catch {
    return undefined;
  }
}

/** A picture file as evidence names it. Only a PNG is decoded here, so another is known by the hash of its bytes. */
export function pictureOfFile(bytes: Uint8Array): Picture | undefined {
  const size = sizeOfFile(bytes);
  return size && (pictureOf(bytes) ?? { ...size, pixels: createHash("sha256").update(bytes).digest("hex") });
}
