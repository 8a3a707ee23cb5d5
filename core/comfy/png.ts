import { createHash, hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { PNG } from "pngjs";
import type { Picture } from "../record/schema.ts";
import { withGraph } from "./embedded.ts";
import { asBuffer } from "./picture-parts.ts";

export const MAX_SIDE = 8192;

/** A picture with its pixels, as RGBA. */
export interface Bitmap extends Picture {
  data: Uint8Array;
}

/** By the hash of a file without its text. Every attempt at a task reads its reference, and most make the same again. */
const decoded = new LRUCache<string, Bitmap>({
  maxSize: 32 * 2 ** 20,
  sizeCalculation: ({ data }) => data.length || 1,
});

/** Undefined if the bytes are no usable PNG. Callers share the result, and must not change it. */
export function bitmapOf(bytes: Uint8Array, maxSide = MAX_SIDE): Bitmap | undefined {
  const buffer = asBuffer(bytes);
  try {
    // The header's width and height, read before any memory is spent on them.
    if (buffer.readUInt32BE(16) * buffer.readUInt32BE(20) > maxSide ** 2) return undefined;
    const key = hash("sha256", withGraph(buffer));
    const known = decoded.get(key);
    if (known) return known;
    // zlib checks the pixels already.
    const { width, height, data } = PNG.sync.read(buffer, { checkCRC: false });
    // A picture is known by its pixels, since a PNG's bytes also hold its graph.
    const pixels = createHash("sha256").update(`${width}x${height}`).update(data).digest("hex");
    const bitmap = { width, height, data, pixels };
    decoded.set(key, bitmap);
    return bitmap;
  } catch {
    return undefined;
  }
}

export function pictureOf(bytes: Uint8Array, maxSide?: number): Picture | undefined {
  const bitmap = bitmapOf(bytes, maxSide);
  return bitmap && { width: bitmap.width, height: bitmap.height, pixels: bitmap.pixels };
}
