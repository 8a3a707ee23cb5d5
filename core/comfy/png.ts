import { createHash } from "node:crypto";
import { PNG } from "pngjs";
import type { Picture } from "../record/schema.ts";

export const MAX_SIDE = 8192;

/** A picture with its pixels, as RGBA. */
export interface Bitmap extends Picture {
  data: Uint8Array;
}

/** `pixels` is a hash of the pixels alone: a PNG's bytes also hold its graph. Undefined if it is no usable PNG. */
export function bitmapOf(bytes: Uint8Array, maxSide = MAX_SIDE): Bitmap | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  try {
    // The header's width and height, read before any memory is spent on them.
    if (buffer.readUInt32BE(16) * buffer.readUInt32BE(20) > maxSide ** 2) return undefined;
    // zlib checks the pixels already.
    const { width, height, data } = PNG.sync.read(buffer, { checkCRC: false });
    return {
      width,
      height,
      data,
      pixels: createHash("sha256").update(`${width}x${height}`).update(data).digest("hex"),
    };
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
