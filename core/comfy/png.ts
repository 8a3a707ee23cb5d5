import { createHash } from "node:crypto";
import { PNG } from "pngjs";
import type { Picture } from "../record/schema.ts";

const MAX_PIXELS = 4096 * 4096;

/** A PNG's size and a hash of its pixels alone: its bytes also hold the graph. Undefined if it is no usable PNG. */
export function pictureOf(bytes: Uint8Array): Picture | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  try {
    // The header's width and height, read before any memory is spent on them.
    if (buffer.readUInt32BE(16) * buffer.readUInt32BE(20) > MAX_PIXELS) return undefined;
    // zlib checks the pixels already.
    const { width, height, data } = PNG.sync.read(buffer, { checkCRC: false });
    return { width, height, pixels: createHash("sha256").update(`${width}x${height}`).update(data).digest("hex") };
  } catch {
    return undefined;
  }
}
