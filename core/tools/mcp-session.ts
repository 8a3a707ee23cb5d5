import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../record/errors.ts";
import { hidePaths } from "../record/redact.ts";
import { type Isolated, startIsolated } from "../system/child.ts";
import { Outage } from "../system/errors.ts";
import { arenaVersion } from "../system/package.ts";
import type { ToolSession } from "./surface.ts";

const START_TIMEOUT_MS = 60_000;
/** The agent loop bounds each call itself, leaving out the time spent rendering. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** The SDK's own stdio transport ends only the server, and would leave what the server started. */
function transportOf(child: Isolated): Transport {
  const buffer = new ReadBuffer();
  const transport: Transport = {
    async start() {
      child.process.stdout.on("data", (chunk: Buffer) => {
        try {
          buffer.append(chunk);
        } catch {
          void child.stop();
        }
        for (;;) {
          try {
            const message = buffer.readMessage();
            if (!message) return;
            transport.onmessage?.(message);
          } catch {
            // A log line on the wrong stream.
          }
        }
      });
      void child.ended.then(() => transport.onclose?.());
    },
    async send(message) {
      child.process.stdin.write(serializeMessage(message));
    },
    close: child.stop,
  };
  return transport;
}

export interface McpSession extends ToolSession {
  client: Client;
}

export async function openMcpSession(command: string[], env: Record<string, string>): Promise<McpSession> {
  const child = await startIsolated(command, env);
  const client = new Client({ name: "comfy-arena", version: arenaVersion() });
  let ending: string | undefined;
  void child.ended.then((how) => {
    ending = hidePaths(how);
  });
  try {
    await client.connect(transportOf(child), { timeout: START_TIMEOUT_MS });
  } catch (error) {
    const why = ending ?? `did not start (${messageOf(error)})`;
    await child.stop();
    throw new Outage(`the tool server ${why}`);
  }
  return {
    client,
    close: child.stop,
    async call(name, args) {
      try {
        const result = await client.callTool({ name, arguments: args }, undefined, { timeout: NO_TIMEOUT_MS });
        const parts = (result.content as { type: string; text?: string }[]).map(
          (part) => part.text ?? `[${part.type} not shown]`,
        );
        return { ok: !result.isError, text: parts.join("\n") || JSON.stringify(result.structuredContent ?? "") };
      } catch (error) {
        const modelsFault = [ErrorCode.InvalidParams, ErrorCode.MethodNotFound];
        if (error instanceof McpError && modelsFault.includes(error.code)) return { ok: false, text: error.message };
        throw new Outage(`the tool server ${ending ?? `failed (${hidePaths(messageOf(error))})`}`);
      }
    },
  };
}
