import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Isolated } from "../../system/child.ts";

const POLL_MS = 50;

/** The SDK's own stdio transport ends only the server, and would leave what the server started. */
export function stdioTransport(child: Isolated, onTooLarge: () => void): Transport {
  const buffer = new ReadBuffer();
  const transport: Transport = {
    async start() {
      child.process.stdout.on("data", (chunk: Buffer) => {
        try {
          buffer.append(chunk);
        } catch {
          onTooLarge();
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
    },
    async send(message) {
      child.process.stdin.write(serializeMessage(message));
    },
    async close() {
      transport.onclose?.();
    },
  };
  return transport;
}

export async function isListening({ hostname, port, protocol }: URL): Promise<boolean> {
  const socket = connect(Number(port || (protocol === "https:" ? 443 : 80)), hostname.replace(/^\[|\]$/g, ""));
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export async function untilListening(url: URL, signal: AbortSignal): Promise<void> {
  while (!(await isListening(url))) await sleep(POLL_MS, undefined, { signal });
}
