const [OPEN, CLOSE, QUOTE, BACKSLASH] = Buffer.from('{}"\\');
const WHITESPACE = [...Buffer.from(" \t\r\n")];
/** No workflow is shorter. */
const MIN_LENGTH = 40;
const MAX_FOUND = 20;

/** Where the object that opens at `start` ends, or else where the bytes stop being JSON. */
function findEnd(bytes: Buffer, start: number): { end: number; isClosed: boolean } {
  let depth = 0;
  let isInString = false;
  let end = start;
  while (end < bytes.length) {
    const byte = bytes[end++] ?? 0;
    if (byte < 0x20 && !WHITESPACE.includes(byte)) break;
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) end += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN) depth += 1;
    else if (byte === CLOSE && --depth === 0) return { end, isClosed: true };
  }
  return { end, isClosed: false };
}

/**
 * The JSON objects that lie in a file as plain text. That is how savers put a workflow in EXIF tags, in an animated
 * PNG's "comf" chunks, and in the tags of MP4 and Matroska, under names that differ from saver to saver.
 */
export function findJsonInMedia(bytes: Buffer): string[] {
  const found: string[] = [];
  for (let start = bytes.indexOf('{"'); start >= 0 && found.length < MAX_FOUND; ) {
    const { end, isClosed } = findEnd(bytes, start);
    if (isClosed && end - start >= MIN_LENGTH) found.push(bytes.toString("utf8", start, end));
    start = bytes.indexOf('{"', end);
  }
  return found;
}
