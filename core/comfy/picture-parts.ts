import { crc32, inflateSync } from "node:zlib";

// The chunks of a PNG or a WebP, and the segments of a JPEG.

export const PNG_TEXTS = ["tEXt", "zTXt", "iTXt"];
const MAX_TEXT_BYTES = 10_000_000;
const END_OF_JPEG = 0xd9;
/** A JPEG's compressed data, and whatever follows the end of a picture, are parts of these types. */
export const SCAN = "scan";
export const TRAILER = "trailer";

export interface PicturePart {
  /** A chunk's four letters, or a segment's marker in hex. */
  type: string;
  body: Buffer;
  whole: Buffer;
}

export interface PictureFormat {
  split(file: Buffer): Generator<PicturePart>;
  wrap(type: string, body: Buffer): Buffer;
  /** `parts` as a file with the head of `original`. */
  join(parts: Buffer[], original: Buffer): Buffer;
}

/** The same memory, not a copy. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function rawPart(type: string, whole: Buffer): PicturePart {
  return { type, body: whole, whole };
}

export const PNG_FORMAT: PictureFormat = {
  *split(file) {
    let start = 8;
    for (let type = ""; type !== "IEND" && start + 12 <= file.length; ) {
      const whole = file.subarray(start, start + 12 + file.readUInt32BE(start));
      type = whole.toString("latin1", 4, 8);
      yield { type, body: whole.subarray(8, -4), whole };
      start += whole.length;
    }
    yield rawPart(TRAILER, file.subarray(start));
  },
  wrap(type, body) {
    const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), body, Buffer.alloc(4)]);
    chunk.writeUInt32BE(body.length);
    chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
    return chunk;
  },
  join: (parts, original) => Buffer.concat([original.subarray(0, 8), ...parts]),
};

/** Of a chunk in `PNG_TEXTS`. A text that cannot be inflated is given as it is. */
export function readPngText({ type, body }: PicturePart): { keyword: string; text: Buffer } {
  const end = body.indexOf(0);
  const [keyword, rest] = [body.toString("latin1", 0, end), body.subarray(end + 1)];
  if (type === "tEXt") return { keyword, text: rest };
  // An iTXt has two flags, then a language and a translated keyword, each ended by a zero.
  const text = rest.subarray(type === "zTXt" ? 1 : rest.indexOf(0, rest.indexOf(0, 2) + 1) + 1);
  if (type === "iTXt" && !rest[0]) return { keyword, text };
  try {
    return { keyword, text: inflateSync(text, { maxOutputLength: MAX_TEXT_BYTES }) };
  } catch {
    return { keyword, text };
  }
}

/** Where the next segment starts. In compressed data, 0xff is followed by 0 or by a restart marker. */
function findMarker(file: Buffer, from: number): number {
  for (let at = file.indexOf(0xff, from); at >= 0; at = file.indexOf(0xff, at + 1)) {
    const marker = file[at + 1] ?? 0;
    if (marker >= 0xc0 && marker < 0xff && (marker < 0xd0 || marker > 0xd8)) return at;
  }
  return file.length;
}

export const JPEG_FORMAT: PictureFormat = {
  *split(file) {
    let start = 2;
    while (start < file.length) {
      const at = findMarker(file, start);
      const isLast = file[at + 1] === END_OF_JPEG || at + 4 > file.length;
      yield rawPart(SCAN, file.subarray(start, isLast ? at + 2 : at));
      start = at + 2;
      if (isLast) break;
      start += file.readUInt16BE(start);
      const whole = file.subarray(at, start);
      yield { type: whole.toString("hex", 1, 2), body: whole.subarray(4), whole };
    }
    yield rawPart(TRAILER, file.subarray(start));
  },
  wrap(type, body) {
    const segment = Buffer.concat([Buffer.from(`ff${type}0000`, "hex"), body]);
    segment.writeUInt16BE(body.length + 2, 2);
    return segment;
  },
  join: (parts, original) => Buffer.concat([original.subarray(0, 2), ...parts]),
};

/** The bits by which a WebP's VP8X chunk announces others. */
const WEBP_FLAGS = { EXIF: 0x08, "XMP ": 0x04 };
const WEBP_FLAGS_AT = 20;

export const WEBP_FORMAT: PictureFormat = {
  *split(file) {
    let start = 12;
    while (start + 8 <= Math.min(file.length, 8 + file.readUInt32LE(4))) {
      const size = file.readUInt32LE(start + 4);
      const whole = file.subarray(start, start + 8 + size + (size % 2));
      yield { type: whole.toString("latin1", 0, 4), body: whole.subarray(8, 8 + size), whole };
      start += whole.length;
    }
    yield rawPart(TRAILER, file.subarray(start));
  },
  wrap(type, body) {
    const chunk = Buffer.concat([Buffer.from(type), Buffer.alloc(4), body, Buffer.alloc(body.length % 2)]);
    chunk.writeUInt32LE(body.length, 4);
    return chunk;
  },
  join(parts, original) {
    const file = Buffer.concat([original.subarray(0, 12), ...parts]);
    file.writeUInt32LE(file.length - 8, 4);
    const types = parts.map((part) => part.toString("latin1", 0, 4));
    for (const [type, flag] of Object.entries(WEBP_FLAGS))
      if (types[0] === "VP8X" && !types.includes(type)) file[WEBP_FLAGS_AT] = file.readUInt8(WEBP_FLAGS_AT) & ~flag;
    return file;
  },
};

/** By how the file starts. Undefined if it is no PNG, JPEG or WebP. */
export function detectFormat(bytes: Uint8Array): PictureFormat | undefined {
  const start = Buffer.from(bytes.subarray(0, 12)).toString("hex");
  if (start.startsWith("89504e47")) return PNG_FORMAT;
  if (start.startsWith("ffd8ff")) return JPEG_FORMAT;
  return /^52494646.{8}57454250/.test(start) ? WEBP_FORMAT : undefined;
}
