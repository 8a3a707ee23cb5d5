// WAV, FLAC and MP3, as far as it takes to find their metadata. Each format has padding, which takes its place.

const WAV_START = /^RIFF.{4}WAVE/s;
/** A tag, or the eleven set bits that start a frame. */
const MP3_START = /^(ID3|\xff[\xe0-\xfd])/;
const WAV_SOUND_CHUNKS = ["fmt ", "fact", "data"];
const FLAC_PADDING = 1;
/** An application's own block, comments and a cover. */
const FLAC_METADATA = [2, 4, 6];
const FLAC_LAST_BLOCK = 0x80;
const ID3_HEADER_BYTES = 10;
const ID3V1_BYTES = 128;

export function isSoundFile(bytes: Uint8Array): boolean {
  const start = Buffer.from(bytes.subarray(0, 12)).toString("latin1");
  return start.length === 12 && (WAV_START.test(start) || start.startsWith("fLaC") || MP3_START.test(start));
}

/** Marks each chunk of metadata as padding, and gives its contents. */
function* retireWavChunks(file: Buffer): Generator<Buffer> {
  for (let start = 12; start + 8 <= file.length; ) {
    const size = file.readUInt32LE(start + 4);
    const type = file.toString("latin1", start, start + 4);
    // A file that was written as a stream may say that it has no samples.
    if (type === "data" && size === 0) return;
    if (!WAV_SOUND_CHUNKS.includes(type)) {
      file.write("JUNK", start);
      yield file.subarray(start + 8, start + 8 + size);
    }
    start += 8 + size + (size % 2);
  }
}

function* retireFlacBlocks(file: Buffer): Generator<Buffer> {
  for (let start = 4, last = 0; !last && start + 4 <= file.length; ) {
    const [type, size] = [file.readUInt8(start), file.readUIntBE(start + 1, 3)];
    last = type & FLAC_LAST_BLOCK;
    if (FLAC_METADATA.includes(type - last)) {
      file[start] = last | FLAC_PADDING;
      yield file.subarray(start + 4, start + 4 + size);
    }
    start += 4 + size;
  }
}

/** Zeros are padding in both kinds of tag. */
function* retireId3Tags(file: Buffer): Generator<Buffer> {
  if (file.toString("latin1", 0, 3) === "ID3") {
    const size = file.subarray(6, ID3_HEADER_BYTES).reduce((sum, byte) => sum * 128 + byte, 0);
    // The flag that announces an extended header.
    file[5] = file.readUInt8(5) & ~0x40;
    yield file.subarray(ID3_HEADER_BYTES, ID3_HEADER_BYTES + size);
  }
  const end = file.subarray(-ID3V1_BYTES);
  if (end.toString("latin1", 0, 3) === "TAG") yield end.subarray(3);
}

/** A file that `isSoundFile` knows, with padding in place of its metadata. */
export function blankSoundMetadata(bytes: Uint8Array): { bytes: Buffer; removed: Buffer[] } {
  const file = Buffer.from(bytes);
  const retire = { RIFF: retireWavChunks, fLaC: retireFlacBlocks }[file.toString("latin1", 0, 4)] ?? retireId3Tags;
  const removed: Buffer[] = [];
  for (const contents of retire(file)) {
    removed.push(Buffer.from(contents));
    contents.fill(0);
  }
  return { bytes: file, removed };
}
