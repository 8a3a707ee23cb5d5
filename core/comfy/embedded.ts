import { crc32, inflateSync } from "node:zlib";
import { parseExactJson, tryJson } from "../record/json.ts";
import { standardJson } from "./python-json.ts";

// ComfyUI embeds the graph that made a PNG in a text chunk called "prompt", and the editor's own form in "workflow".

const SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");
const TEXT_CHUNKS = ["tEXt", "zTXt", "iTXt"];
const MAX_TEXT_BYTES = 10_000_000;

export function isPng(bytes: Uint8Array): boolean {
  return SIGNATURE.equals(bytes.subarray(0, SIGNATURE.length));
}

function* readChunks(png: Uint8Array): Generator<{ type: string; data: Buffer; whole: Buffer }> {
  const bytes = Buffer.from(png.buffer, png.byteOffset, png.byteLength);
  for (let start = SIGNATURE.length; isPng(png) && start + 12 <= bytes.length; ) {
    const whole = bytes.subarray(start, start + 12 + bytes.readUInt32BE(start));
    yield { type: whole.toString("latin1", 4, 8), data: whole.subarray(8, -4), whole };
    start += whole.length;
  }
}

/** `body` is what follows the chunk's keyword. */
function decodeTextChunk(type: string, body: Buffer): string {
  const inflate = (bytes: Buffer): Buffer => inflateSync(bytes, { maxOutputLength: MAX_TEXT_BYTES });
  if (type === "tEXt") return body.toString("latin1");
  if (type === "zTXt") return inflate(body.subarray(1)).toString("latin1");
  // Two flags, then a language and a translated keyword, each ended by a zero.
  const text = body.subarray(body.indexOf(0, body.indexOf(0, 2) + 1) + 1);
  return (body[0] ? inflate(text) : text).toString();
}

/** The text that a PNG holds under `keyword`. Undefined if it holds none that can be read. */
export function readEmbeddedText(png: Uint8Array, keyword: "prompt" | "workflow"): string | undefined {
  const start = `${keyword}\0`;
  const chunk = [...readChunks(png)].find(
    ({ type, data }) => TEXT_CHUNKS.includes(type) && data.toString("latin1", 0, start.length) === start,
  );
  try {
    return chunk && decodeTextChunk(chunk.type, chunk.data.subarray(start.length));
  } catch {
    return undefined;
  }
}

export function embeddedJson(png: Uint8Array, keyword: "prompt" | "workflow"): unknown {
  return tryJson(standardJson(readEmbeddedText(png, keyword) ?? ""), parseExactJson);
}

function promptChunk(graph: unknown): Buffer {
  const ascii = JSON.stringify(graph).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const chunk = Buffer.from(`\0\0\0\0tEXtprompt\0${ascii}\0\0\0\0`, "latin1");
  chunk.writeUInt32BE(chunk.length - 12);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** The PNG with `graph` as its only text, or with none. */
export function withGraph(png: Uint8Array, graph?: unknown): Buffer {
  const [header = Buffer.of(), ...rest] = [...readChunks(png)]
    .filter(({ type }) => !TEXT_CHUNKS.includes(type))
    .map(({ whole }) => whole);
  return Buffer.concat([SIGNATURE, header, ...(graph ? [promptChunk(graph)] : []), ...rest]);
}
