import OpenAI, { APIError, type APIPromise } from "openai";
import { Stream } from "openai/core/streaming";
import { patientFetch } from "../system/patient-fetch.ts";
import { parseWireJson } from "./calls.ts";
import { errorIn, type Failure, ProviderError, readFailure, StreamStopped, unreachable } from "./failures.ts";
import type { Provider } from "./provider.ts";

const PROBE_TIMEOUT_MS = 15_000;

export interface Answer {
  status: number;
  /** JSON, else text. A stream is put together into the body that a plain request would have got. */
  body?: unknown;
  wasStreamed?: boolean;
  failure?: Failure;
}

interface SendOptions {
  /** Without one, the request is a probe and has a probe's time. */
  signal?: AbortSignal;
  assemble?(events: AsyncIterable<unknown>): Promise<unknown>;
}

/** Our own headers and signal replace the client's, so no OPENAI_* variable and no timeout of its own has any effect. */
function createClient({ endpoint, apiKey, query }: Provider, signal: AbortSignal): OpenAI {
  const credentials = apiKey ? { authorization: `Bearer ${apiKey}` } : endpoint.headers;
  const headers = { "content-type": "application/json", "user-agent": "comfy-arena", ...credentials };
  return new OpenAI({
    baseURL: endpoint.url,
    defaultQuery: query,
    apiKey: "replaced",
    maxRetries: 0,
    logLevel: "off",
    fetch: (url, init) => patientFetch(url, { ...init, headers, signal }),
  });
}

/** A line of server-sent events, in a form that the client takes. */
function mendLine(line: string): string {
  // Some builds of llama.cpp write "error:" where "data:" belongs, and the client would skip the line.
  if (line.startsWith("error:")) return `event: error\n${mendLine(line.replace("error", "data"))}`;
  // The client throws on an event without JSON, such as a keep-alive, and does not tell whether it met [DONE].
  if (/^event:(?! ?error)|^data:\s*$/.test(line)) return "";
  if (/^data:\s*([a-z]|\[DONE\])/i.test(line)) return `data: ${JSON.stringify(line.slice("data:".length).trim())}\n`;
  return `${line}\n`;
}

function mendEvents(body: ReadableStream): ReadableStream {
  let unfinished = "";
  const mender = new TransformStream<string, string>({
    transform(chunk, output) {
      const lines = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      output.enqueue(lines.map(mendLine).join(""));
    },
    flush: (output) => output.enqueue(mendLine(unfinished)),
  });
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(mender).pipeThrough(new TextEncoderStream());
}

/** Ollama streams lines of JSON, and the other APIs stream server-sent events. */
async function* readEvents(client: OpenAI, { api }: Provider, response: Response): AsyncIterable<unknown> {
  const body = response.body ?? new Blob([]).stream();
  const events =
    api === "ollama"
      ? Stream.fromReadableStream(body, new AbortController(), client)
      : Stream.fromSSEResponse(new Response(mendEvents(body), response), new AbortController(), client);
  for await (const event of events) {
    // The client raises only the shapes of error that OpenAI itself sends.
    const error = errorIn(event);
    if (error) throw new APIError(undefined, error, undefined, response.headers);
    yield event;
  }
}

/**
 * Makes one request, and gives any answer, whatever its status. Ollama's own API goes through this client too: the
 * `ollama` package prints to the console, skips broken lines of a stream, and drops an error's headers.
 */
export async function send(
  provider: Provider,
  request: (client: OpenAI) => Pick<APIPromise<unknown>, "asResponse">,
  { signal = AbortSignal.timeout(PROBE_TIMEOUT_MS), assemble }: SendOptions = {},
): Promise<Answer> {
  try {
    const client = createClient(provider, signal);
    // What comes back decides how it is read: servers ignore `stream`, and relays pass a stream on under another type.
    let response = await request(client).asResponse();
    const { status, headers } = response;
    const toAnswer = (body: unknown, wasStreamed: boolean): Answer => {
      const error = errorIn(body);
      return {
        status,
        body,
        wasStreamed,
        failure: error ? readFailure(provider, status, error, headers) : undefined,
      };
    };
    if (!assemble || !/event-stream|ndjson/i.test(headers.get("content-type") ?? "")) {
      const text = await response.text();
      const json = parseWireJson(text);
      const isStream = json === undefined && /^\s*(data:|event:|:|\{)/.test(text);
      if (!assemble || !isStream) return toAnswer(json ?? text, false);
      response = new Response(text);
    }
    return toAnswer(await assemble(readEvents(client, provider, response)), true);
  } catch (error) {
    if (error instanceof ProviderError) throw error;
    if (error instanceof SyntaxError) throw new StreamStopped();
    if (!(error instanceof APIError)) throw unreachable(error);
    if (!error.headers) throw unreachable(error.cause ?? error);
    const status = error.status ?? 200;
    // A body that is no JSON is kept only in the message, after the status.
    const said = error.error ?? error.message.replace(/^\d+ /, "");
    return { status, failure: readFailure(provider, status, errorIn(said) ?? said, error.headers) };
  }
}
