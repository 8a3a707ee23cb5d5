import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { messageOf } from "../../record/errors.ts";
import { startIsolated } from "../../system/child.ts";
import { Outage, ToolServerFailure } from "../../system/errors.ts";
import { arenaVersion } from "../../system/package.ts";
import { patientFetch } from "../../system/patient-fetch.ts";
import { ProxyFailure } from "../../system/proxy.ts";
import type { Launch } from "../launch.ts";
import type { ToolResult, ToolSession } from "../surface.ts";
import { CallResult, Resource, renderResult } from "./results.ts";
import { isListening, stdioTransport, untilListening } from "./transports.ts";

const START_TIMEOUT_MS = 60_000;
/** Whoever plays bounds each call itself, leaving out the time spent rendering. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** A connection breaks a moment before its process is known to have ended. */
const PARTING_MS = 1_000;

export interface McpSession extends ToolSession {
  client: Client;
  /** The server's home folder, where the arena started it. */
  home: string | undefined;
  /** `show` makes the result's text, where that is not for a model to read. */
  call(name: string, args: Record<string, unknown>, show?: (result: CallResult) => string): Promise<ToolResult>;
}

/** The line of a program's standard error that is likeliest to say why it ended. */
function findErrorLine(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => /^\S/.test(line));
  return (lines.findLast((line) => /error|exception|panic|fatal/i.test(line)) ?? lines.at(-1) ?? "").trim();
}

/** What a server that is still there said in place of a result. Undefined if it said nothing. */
function readErrorReply(error: unknown): string | undefined {
  if (error instanceof McpError)
    return [error.message, error.data === undefined ? "" : JSON.stringify(error.data)].join("\n").trim();
  // The others tell of a lost session, a login or a proxy, and not of the call.
  return error instanceof StreamableHTTPError && [400, 413, 422, 500].includes(error.code ?? 0)
    ? error.message
    : undefined;
}

function waitBriefly(work: Promise<unknown> | undefined): Promise<unknown> {
  return Promise.race([Promise.allSettled([work]), sleep(PARTING_MS, undefined, { ref: false })]);
}

export async function openMcpSession({ command, env, cwd, url, headers }: Launch): Promise<McpSession> {
  // It would be some other server, which knows nothing of this attempt's witness.
  if (command && url && (await isListening(url)))
    throw new Outage(`port ${url.port} is in use, so the tool server cannot have it. Use {mcpPort} in the profile`);
  const child = command && (await startIsolated(command, env, cwd));
  const client = new Client({ name: "comfy-arena", version: arenaVersion() });
  const http = url && new StreamableHTTPClientTransport(url, { fetch: patientFetch, requestInit: { headers } });

  // The SDK reports a closed connection with a code that servers use too, so only this tells the two apart.
  const gone = new AbortController();
  const lose = (how: string): void => {
    gone.abort(how);
    void client.close();
  };
  void child?.exited.then(({ how }) => lose([how, findErrorLine(child.stderr())].filter(Boolean).join(": ")));
  const stderr = (): string => child?.stderr() ?? "";
  const failure = async (otherwise: string): Promise<ToolServerFailure> => {
    if (http) await waitBriefly(child?.exited);
    return new ToolServerFailure(gone.signal.reason ?? otherwise, stderr());
  };
  const close = async (): Promise<void> => {
    if (!child) await waitBriefly(http?.terminateSession());
    lose("was stopped");
    await child?.stop();
  };

  try {
    if (child && url) {
      child.process.stdout.resume();
      await untilListening(url, AbortSignal.any([gone.signal, AbortSignal.timeout(START_TIMEOUT_MS)])).catch(() => {
        throw new Error(`nothing listens on port ${url.port}`);
      });
    }
    const transport = http ?? (child && stdioTransport(child, () => lose("sent a message of more than 10 MB")));
    if (!transport || gone.signal.aborted) throw new Error("there is nothing to connect to");
    await client.connect(transport, { timeout: START_TIMEOUT_MS });
  } catch (error) {
    const failed = await failure(`did not start (${messageOf(error)})`);
    await close();
    throw error instanceof ProxyFailure ? error : failed;
  }

  const options = { timeout: NO_TIMEOUT_MS };
  const read = async (uri: string): Promise<z.infer<typeof Resource>[]> => {
    if (!client.getServerCapabilities()?.resources) return [];
    const Contents = z.object({ contents: z.array(Resource) });
    // The link alone is still a result.
    return client.request({ method: "resources/read", params: { uri } }, Contents, options).then(
      ({ contents }) => contents,
      () => [],
    );
  };
  return {
    client,
    close,
    stderr,
    home: child?.home,
    async call(name, args, show) {
      try {
        const params = { name, arguments: args };
        const result = await client.request({ method: "tools/call", params }, CallResult, options);
        return { ok: !result.isError, text: show?.(result) ?? (await renderResult(result, read)) };
      } catch (error) {
        if (error instanceof ProxyFailure) throw error;
        const refusal = gone.signal.aborted ? undefined : readErrorReply(error);
        if (refusal === undefined) throw await failure(`failed (${messageOf(error)})`);
        return { ok: false, text: refusal };
      }
    },
  };
}
