import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { stream } from "hono/streaming";
import { parseExactJson, tryJson } from "../../record/json.ts";
import { arenaVersion } from "../../system/package.ts";
import { isCrossOrigin, type Listening, serve } from "../../system/serve.ts";
import { mendSchema } from "../../tools/mend-schema.ts";
import type { Surface, ToolResult } from "../../tools/surface.ts";

const MAX_BODY_BYTES = 4_000_000;
const SILENCE_MS = 5_000;
const PATH = "/mcp";

export type CallTool = (name: string, args: unknown) => Promise<ToolResult>;

/** A call may wait for a render, and clients give up on a silent connection. JSON may start with any white space. */
async function keptAlive(c: Context, answering: Promise<Response>): Promise<Response> {
  const soon = (): Promise<Response | undefined> =>
    Promise.race([answering, sleep(SILENCE_MS, undefined, { ref: false })]);
  const answer = await soon();
  if (answer) return answer;
  c.header("content-type", "application/json");
  return stream(c, async (body) => {
    do await body.write(" ");
    while (!body.aborted && !(await soon()));
    await body.write(await (await answering).text());
  });
}

/** Serves a surface's tools over streamable HTTP. It keeps no session, so each turn's process can start afresh. */
export async function serveSurface({ tools, instructions }: Surface, call: CallTool): Promise<Listening> {
  const about = { name: "comfy-arena", version: arenaVersion() };
  const listed = tools.map(({ parameters, ...tool }) => ({ ...tool, inputSchema: mendSchema(parameters) }));
  const app = new Hono();
  app.use(async (c, next) => (isCrossOrigin(c.req.raw) ? c.body(null, 403) : next()));
  app.post(PATH, bodyLimit({ maxSize: MAX_BODY_BYTES }), async (c) => {
    const server = new Server(about, { capabilities: { tools: {} }, instructions: instructions || undefined });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listed }));
    // The SDK's own handler would refuse a malformed call unseen, and that is the agent's doing like any other.
    server.fallbackRequestHandler = async ({ method, params }) => {
      if (method !== "tools/call") throw new McpError(ErrorCode.MethodNotFound, "Method not found");
      const { ok, text } = await call(typeof params?.name === "string" ? params.name : "", params?.arguments ?? {});
      return { isError: !ok, content: [{ type: "text", text }] };
    };
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    // The answer is always JSON, so a script need not claim to read event streams.
    const headers = new Headers(c.req.raw.headers);
    headers.set("accept", "application/json, text/event-stream");
    const body = await c.req.text();
    const request = new Request(c.req.url, { method: "POST", headers, body });
    // The SDK's own parsing would round a seed of 20 digits.
    const parsedBody = tryJson(body, parseExactJson);
    return keptAlive(
      c,
      transport.handleRequest(request, { parsedBody }).finally(() => server.close()),
    );
  });
  app.all(PATH, (c) => c.body(null, 405, { allow: "POST" }));
  const listening = await serve(app.fetch);
  return { ...listening, url: listening.url + PATH };
}
