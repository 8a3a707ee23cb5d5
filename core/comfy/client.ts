import { z } from "zod";
import { parseExactJson } from "../record/json.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { Outage } from "../system/errors.ts";
import { retryAfterMs } from "../system/retry-after.ts";
import { createDeadlines } from "./deadlines.ts";
import { type Answer, exchange } from "./exchange.ts";
import { detectLoginRefusal } from "./login.ts";
import { standardJson } from "./python-json.ts";

const COMFYUI = "ComfyUI";
const REQUEST_TIMEOUT_MS = 60_000;

export const SystemStats = z.object({
  // Parsing drops the rest: `argv` holds the owner's paths.
  system: z.object({
    os: z.string().optional(),
    comfyui_version: z.string().optional(),
    required_frontend_version: z.string().optional(),
    python_version: z.string().optional(),
    pytorch_version: z.string().optional(),
    ram_total: z.number().optional(),
    ram_free: z.number().optional(),
  }),
  devices: z.array(z.looseObject({ name: z.string(), vram_total: z.number(), vram_free: z.number() })),
});

export const ApiGraph = z.record(
  z.string(),
  z.object({ class_type: z.string(), inputs: z.record(z.string(), z.unknown()) }),
);
export type ApiGraph = z.infer<typeof ApiGraph>;

/** `[number, id, graph, extra, outputNodeIds]`. A client chooses most of it, and the server takes even NaN. */
const QueueItem = z.tuple(
  [z.number().catch(0), z.string().catch(""), z.unknown(), z.record(z.string(), z.unknown()).catch({})],
  z.unknown(),
);
export type QueueItem = z.infer<typeof QueueItem>;
export const Queue = z.object({ queue_running: z.array(QueueItem), queue_pending: z.array(QueueItem) });
export type Queue = z.infer<typeof Queue>;

const FileRef = z.object({ filename: z.string(), subfolder: z.string(), type: z.string() });
export type FileRef = z.infer<typeof FileRef>;

/** A custom node may report anything, under `images` too. */
const Images = z.array(z.unknown()).transform((items) => items.flatMap((item) => FileRef.safeParse(item).data ?? []));

const HistoryEntry = z.looseObject({
  prompt: z.tuple([z.number(), z.string(), ApiGraph], z.unknown()),
  outputs: z.record(z.string(), z.looseObject({ images: Images.optional().catch(undefined) }).catch({})),
  status: z.looseObject({
    status_str: z.string(),
    messages: z.array(z.tuple([z.string(), z.record(z.string(), z.unknown())])),
  }),
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;
export const History = z.record(z.string(), HistoryEntry);

const InputSpecs = z.record(z.string(), z.array(z.unknown()));
export const InputGroups = z.looseObject({ required: InputSpecs.optional(), optional: InputSpecs.optional() });
export const NodeClass = z.looseObject({
  input: InputGroups,
  output: z.array(z.unknown()),
  output_node: z.boolean().optional(),
  api_node: z.boolean().nullish(),
  python_module: z.string(),
});
export type NodeClass = z.infer<typeof NodeClass>;

const NodeErrors = z.record(
  z.string(),
  z.looseObject({
    class_type: z.string().optional(),
    errors: z.array(
      z.looseObject({
        message: z.string(),
        details: z.string(),
        extra_info: z.record(z.string(), z.unknown()).optional(),
      }),
    ),
  }),
);

export const PromptReply = z.looseObject({
  prompt_id: z.string().optional(),
  error: z.looseObject({ message: z.string(), details: z.string().optional() }).optional(),
  node_errors: NodeErrors.catch({}),
});
export type PromptReply = z.infer<typeof PromptReply>;

export const FileNames = z.array(z.string());

export interface Client {
  /** A server that is down, broken or behind a login is an Outage. */
  request(path: string, init?: RequestInit): Promise<Response>;
  post(path: string, body: unknown): Promise<Response>;
  get<T>(path: string, schema: z.ZodType<T>): Promise<T>;
  parse<T>(response: Response, schema: z.ZodType<T>): Promise<T>;
  endpoint: Endpoint;
}

/** In the answers that hold graphs, a seed keeps all its digits. Elsewhere a large number is a bound, and stays a number. */
function readPythonJson(body: ArrayBuffer, schema: z.ZodType): unknown {
  const parse = schema === History || schema === Queue ? parseExactJson : JSON.parse;
  try {
    return parse(standardJson(new TextDecoder().decode(body)));
  } catch {
    return undefined;
  }
}

/** A service answered with a status that is no fault of the request's. */
export class BadStatus extends Outage {
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor(service: string, route: string, { status, headers }: Pick<Response, "status" | "headers">) {
    super(`${service} answered ${route} with HTTP ${status}`);
    this.status = status;
    this.retryAfterMs = retryAfterMs(headers);
  }
}

/** Whether ComfyUI is up, and Python failed at this one answer: at a value that has no JSON, for instance. */
export function isUnwritable(error: unknown): boolean {
  return error instanceof BadStatus && error.status === 500;
}

export interface ClientOptions {
  /** Names it in errors. */
  service?: string;
  /** The run's. Once it is aborted, the server has only a moment for each answer. */
  signal?: AbortSignal;
  /** Null for no bound. */
  timeoutMs?: number | null;
}

/** A client of ComfyUI or of the node registry. */
export function createClient(endpoint: Endpoint, options: ClientOptions = {}): Client {
  const { service = COMFYUI, timeoutMs = REQUEST_TIMEOUT_MS } = options;
  const withDeadline = createDeadlines(timeoutMs, options.signal);
  const mayHaveLogin = service === COMFYUI;
  const ask = async (path: string, init?: RequestInit): Promise<Answer> => {
    const [route = ""] = path.split("?");
    const response = await withDeadline((signal) => exchange(endpoint, service, path, { ...init, signal }));
    const refusal = mayHaveLogin && detectLoginRefusal(response, route);
    if (refusal) throw refusal;
    if (response.status >= 500 || [401, 408, 429].includes(response.status))
      throw new BadStatus(service, route, response);
    return response;
  };
  const request: Client["request"] = async (path, init) => {
    const { body, status, headers } = await ask(path, init);
    const type = headers.get("content-type") ?? "text/plain";
    return new Response(body.byteLength ? body : null, { status, headers: { "content-type": type } });
  };
  const read = <T>({ body, status }: Omit<Answer, "headers">, schema: z.ZodType<T>): T => {
    const parsed = schema.safeParse(readPythonJson(body, schema));
    if (!parsed.success) throw new Outage(`${service} gave an answer that is not its API's (HTTP ${status})`);
    return parsed.data;
  };
  return {
    endpoint,
    request,
    parse: async (response, schema) => read({ status: response.status, body: await response.arrayBuffer() }, schema),
    post: (path, body) =>
      request(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) }),
    get: async (path, schema) => read(await ask(path), schema),
  };
}

export function viewPath({ filename, subfolder, type }: FileRef): string {
  return `/view?${new URLSearchParams({ filename, subfolder, type })}`;
}

export function imagesOf(entry: HistoryEntry): (FileRef & { node: string })[] {
  return Object.entries(entry.outputs).flatMap(([node, output]) =>
    (output.images ?? []).map((file) => ({ ...file, node })),
  );
}

/** The files that a job reports under any key. */
export function filesOf(entry: HistoryEntry): (FileRef & { node: string })[] {
  return Object.entries(entry.outputs).flatMap(([node, output]) =>
    Images.parse(Object.values(output).flat()).map((file) => ({ ...file, node })),
  );
}

/** Why a job did not succeed, or undefined if it did. */
export function failureOf(entry: HistoryEntry): string | undefined {
  if (entry.status.status_str === "success") return undefined;
  const error = entry.status.messages.find(([kind]) => kind === "execution_error")?.[1];
  return error ? `${error.node_type}: ${error.exception_type}: ${error.exception_message}`.trim() : "interrupted";
}

/** The causes of a refusal, which ComfyUI keeps in `node_errors` and not in `error`. */
export function causesOf(reply: PromptReply): string[] {
  const causes = Object.entries(reply.node_errors).flatMap(([id, node]) =>
    node.errors.map((error) => `node ${id} (${node.class_type}): ${error.message}: ${error.details}`),
  );
  return causes.length > 0 || !reply.error ? causes : [`${reply.error.message} ${reply.error.details ?? ""}`.trim()];
}
