// The two containers that videos come in: MP4, with MOV, and Matroska, with WebM. Nothing here decodes a frame.

const MP4_START = /^.{4}(ftyp|moov|mdat|wide|free)/s;
const MP4_CONTAINERS = ["moov", "trak", "mdia", "minf", "stbl", "moof", "traf"];
const MP4_METADATA = ["udta", "meta", "uuid", "XMP_"];
const MATROSKA_START = "1a45dfa3";
const MATROSKA_IDS = new Map([
  ["18538067", "Segment"],
  ["1654ae6b", "Tracks"],
  ["ae", "TrackEntry"],
  ["d7", "TrackNumber"],
  ["e0", "Video"],
  ["b0", "PixelWidth"],
  ["ba", "PixelHeight"],
  ["1f43b675", "Cluster"],
  ["a0", "BlockGroup"],
  ["a1", "Block"],
  ["a3", "Block"],
  ["1254c367", "Tags"],
  ["1941a469", "Attachments"],
]);
const MATROSKA_CONTAINERS = ["Segment", "Tracks", "TrackEntry", "Video", "Cluster", "BlockGroup"];
const MATROSKA_METADATA = ["Tags", "Attachments"];
const MATROSKA_VOID = 0xec;

export interface VideoSize {
  width: number;
  height: number;
  frames: number;
}

/** A box or an element. Both views share the file's memory. */
interface Part {
  type: string;
  whole: Buffer;
  body: Buffer;
}

function isMatroska(file: Buffer): boolean {
  return file.toString("hex", 0, 4) === MATROSKA_START;
}

/** Every box, each container before what it holds. */
function* readBoxes(file: Buffer): Generator<Part> {
  for (let start = 0; start + 8 <= file.length; ) {
    const [stated, type] = [file.readUInt32BE(start), file.toString("latin1", start + 4, start + 8)];
    // A size of 1 is followed by one of 64 bits, and 0 means the rest of the file.
    const header = stated === 1 ? 16 : 8;
    const size = stated === 1 ? Number(file.readBigUInt64BE(start + 8)) : stated || file.length - start;
    if (size < header) throw new RangeError("a box is shorter than its header");
    const whole = file.subarray(start, start + size);
    yield { type, whole, body: whole.subarray(header) };
    start += MP4_CONTAINERS.includes(type) ? header : size;
  }
}

/** Matroska's numbers tell their length by their leading zeros. */
function readVint(bytes: Buffer, start: number): { length: number; value: number } {
  const length = Math.clz32(bytes.readUInt8(start)) - 23;
  const [first = 0, ...rest] = bytes.subarray(start, start + length);
  return { length, value: rest.reduce((value, byte) => value * 256 + byte, first & (0xff >> length)) };
}

/** Every element, each container before what it holds. A container's size goes unused: a recorder leaves it open. */
function* readElements(file: Buffer): Generator<Part> {
  for (let start = 0; start + 5 <= file.length; ) {
    const id = readVint(file, start);
    const size = readVint(file, start + id.length);
    const header = id.length + size.length;
    const type = MATROSKA_IDS.get(file.toString("hex", start, start + id.length)) ?? "";
    const whole = file.subarray(start, start + header + size.value);
    yield { type, whole, body: whole.subarray(header) };
    start += MATROSKA_CONTAINERS.includes(type) ? header : whole.length;
  }
}

function measureMp4(file: Buffer): VideoSize | undefined {
  let video: (VideoSize & { id: number }) | undefined;
  let track = { id: 0, isVideo: false, isTurned: false };
  for (const { type, body } of readBoxes(file)) {
    if (type === "tkhd") {
      // The matrix that turns the picture starts 44 bytes before the end.
      const isTurned = body.readInt32BE(body.length - 44) === 0;
      track = { id: body.readUInt32BE(body[0] ? 20 : 12), isVideo: false, isTurned };
    }
    if (type === "tfhd") track = { ...track, id: body.readUInt32BE(4) };
    if (type === "hdlr" && body.toString("latin1", 8, 12) === "vide") track.isVideo = true;
    if (type === "stsd" && track.isVideo && !video) {
      const [width, height] = [body.readUInt16BE(40), body.readUInt16BE(42)];
      video = {
        id: track.id,
        width: track.isTurned ? height : width,
        height: track.isTurned ? width : height,
        frames: 0,
      };
    }
    if (video?.id !== track.id) continue;
    if (type === "stsz") video.frames += body.readUInt32BE(8);
    if (type === "trun") video.frames += body.readUInt32BE(4);
  }
  return video && { width: video.width, height: video.height, frames: video.frames };
}

function measureMatroska(file: Buffer): VideoSize | undefined {
  const tracks: Record<string, number>[] = [];
  const frames = new Map<number | undefined, number>();
  for (const { type, body } of readElements(file)) {
    if (type === "TrackEntry") tracks.push({});
    const track = tracks.at(-1);
    if (track && ["TrackNumber", "PixelWidth", "PixelHeight"].includes(type))
      track[type] = body.readUIntBE(0, body.length);
    if (type !== "Block") continue;
    const number = readVint(body, 0).value;
    frames.set(number, (frames.get(number) ?? 0) + 1);
  }
  const { TrackNumber, PixelWidth = 0, PixelHeight = 0 } = tracks.find((track) => track.PixelWidth) ?? {};
  return { width: PixelWidth, height: PixelHeight, frames: frames.get(TrackNumber) ?? 0 };
}

/** Of its first video track. Undefined if the bytes are no such video, or a damaged one. */
export function measureVideo(bytes: Uint8Array): VideoSize | undefined {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (!isMatroska(file) && !MP4_START.test(file.toString("latin1", 0, 8))) return undefined;
  try {
    const size = isMatroska(file) ? measureMatroska(file) : measureMp4(file);
    return size?.width && size.height && size.frames ? size : undefined;
  } catch {
    return undefined;
  }
}

function blankBox(whole: Buffer): void {
  whole.fill(0).writeUInt32BE(whole.length);
  whole.write("free", 4);
}

/** An element of under 9 bytes holds nothing. */
function blankElement(whole: Buffer): void {
  if (whole.length < 9) return;
  whole.fill(0).set([MATROSKA_VOID, 0x01]);
  whole.writeUInt32BE(whole.length - 9, 5);
}

/** A video that `measureVideo` reads, with padding in place of its metadata, so that no offset changes. */
export function blankVideoMetadata(bytes: Uint8Array): { bytes: Buffer; removed: Buffer[] } {
  const file = Buffer.from(bytes);
  const [read, types, blank] = isMatroska(file)
    ? [readElements, MATROSKA_METADATA, blankElement]
    : [readBoxes, MP4_METADATA, blankBox];
  const removed: Buffer[] = [];
  for (const { type, whole } of read(file)) {
    if (!types.includes(type)) continue;
    removed.push(Buffer.from(whole));
    blank(whole);
  }
  return { bytes: file, removed };
}
