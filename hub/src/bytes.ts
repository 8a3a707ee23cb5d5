import { MAX_ENVELOPE_BYTES } from "../../core/record/fit.ts";
import { Problem } from "./problem.ts";

export type Bytes = Uint8Array<ArrayBuffer>;

async function collect(stream: ReadableStream): Promise<Bytes> {
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export function gzip(content: Bytes | string): Promise<Bytes> {
  return collect(new Blob([content]).stream().pipeThrough(new CompressionStream("gzip")));
}

export function gunzip(bytes: Bytes): Promise<Bytes> {
  return collect(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/** A request's body, gunzipped if it says so. Reading stops at the limit, before and after gunzip. */
export async function readBody(request: Request): Promise<Bytes> {
  const tooLarge = new Problem(
    413,
    "too_large",
    `A body may have at most ${MAX_ENVELOPE_BYTES} bytes, also after gunzip.`,
  );
  if (Number(request.headers.get("content-length")) > MAX_ENVELOPE_BYTES) throw tooLarge;
  const encoding = request.headers.get("content-encoding")?.toLowerCase() ?? "identity";
  if (!["identity", "gzip"].includes(encoding))
    throw new Problem(415, "unsupported_encoding", "Send the body plain, or gzipped.");
  let exceeded = false;
  const limited = (stream: ReadableStream<Bytes>): ReadableStream<Bytes> => {
    let size = 0;
    const transform = (chunk: Bytes, controller: TransformStreamDefaultController<Bytes>): void => {
      size += chunk.length;
      exceeded ||= size > MAX_ENVELOPE_BYTES;
      if (exceeded) controller.error(tooLarge);
      else controller.enqueue(chunk);
    };
    return stream.pipeThrough(new TransformStream({ transform }));
  };
  const sent = limited(request.body ?? new Blob().stream());
  return collect(encoding === "gzip" ? limited(sent.pipeThrough(new DecompressionStream("gzip"))) : sent).catch(() => {
    throw exceeded
      ? tooLarge
      : new Problem(400, "malformed", "The body is cut short, or is not the gzip that it claims to be.");
  });
}
