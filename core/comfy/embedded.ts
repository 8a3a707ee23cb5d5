import { parseExactJson, tryJson } from "../record/json.ts";
import { asBuffer, detectFormat, PNG_FORMAT, PNG_TEXTS, readPngText } from "./picture-parts.ts";
import { standardJson } from "./python-json.ts";

// ComfyUI embeds the graph that made a PNG in a text chunk called "prompt", and the editor's own form in "workflow".

export function isPng(bytes: Uint8Array): boolean {
  return detectFormat(bytes) === PNG_FORMAT;
}

/** The text that a PNG holds under `keyword`, if any. */
export function readEmbeddedText(bytes: Uint8Array, keyword: "prompt" | "workflow"): string | undefined {
  if (!isPng(bytes)) return undefined;
  const start = `${keyword}\0`;
  const chunk = [...PNG_FORMAT.split(asBuffer(bytes))].find(
    ({ type, body }) => PNG_TEXTS.includes(type) && body.toString("latin1", 0, start.length) === start,
  );
  return chunk && readPngText(chunk).text.toString(chunk.type === "iTXt" ? "utf8" : "latin1");
}

export function embeddedJson(png: Uint8Array, keyword: "prompt" | "workflow"): unknown {
  return tryJson(standardJson(readEmbeddedText(png, keyword) ?? ""), parseExactJson);
}

function promptChunk(graph: unknown): Buffer {
  const ascii = JSON.stringify(graph).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return PNG_FORMAT.wrap("tEXt", Buffer.from(`prompt\0${ascii}`));
}

/** The PNG with `graph` as its only text, or with none. */
export function withGraph(png: Uint8Array, graph?: unknown): Buffer {
  const file = asBuffer(png);
  const chunks = [...PNG_FORMAT.split(file)].filter(({ type }) => !PNG_TEXTS.includes(type)).map(({ whole }) => whole);
  if (graph) chunks.splice(1, 0, promptChunk(graph));
  return PNG_FORMAT.join(chunks, file);
}
