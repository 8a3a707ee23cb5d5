import { createHash, hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { PNG } from "pngjs";
import type { Picture } from "../record/schema.ts";
import { withGraph } from "./embedded.ts";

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

/** What a picture is known by: a PNG's bytes also hold its graph. */
export function hashPixels(width: number, height: number, rgba: Uint8Array): string {
  return createHash("sha256").update(`${width}x${height}`).update(rgba).digest("hex");
}

/** Undefined if the bytes are no usable PNG. Callers share the result, and must not change it. */
export function bitmapOf(bytes: Uint8Array, maxSide = MAX_SIDE): Bitmap | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  try {
    // The header's width and height, read before any memory is spent on them.
    if (buffer.readUInt32BE(16) * buffer.readUInt32BE(20) > maxSide ** 2) return undefined;
    const key = hash("sha256", withGraph(buffer));
    const known = decoded.get(key);
    if (known) return known;
    // zlib checks the pixels already.
    const { width, height, data } = PNG.sync.read(buffer, { checkCRC: false });
    const bitmap = { width, height, data, pixels: hashPixels(width, height, data) };
    decoded.set(key, bitmap);
    return bitmap;
  } catch {
    return undefined;
  }
}

export function withoutData({ width, height, pixels }: Picture): Picture {
  return { width, height, pixels };
}

export function pictureOf(bytes: Uint8Array, maxSide?: number): Picture | undefined {
  const bitmap = bitmapOf(bytes, maxSide);
  return bitmap && withoutData(bitmap);
}
