import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Child } from "../../system/child.ts";
import { bareHost, portOf } from "../../system/proxy.ts";

const POLL_MS = 50;

/** The SDK's transport for clients ends only the server, and not what that started. Its other takes any two streams. */
export function stdioTransport({ process: { stdin, stdout } }: Child, onTooLarge: () => void): Transport {
  const transport: Transport = new StdioServerTransport(stdout, stdin);
  // Its own would wait for ever on a pipe that has closed.
  transport.send = async (message) => void stdin.write(serializeMessage(message));
  // Any other error is a log line on the wrong stream.
  transport.onerror = ({ message }) => message.includes("exceeded maximum size") && onTooLarge();
  return transport;
}

export async function isListening(url: URL): Promise<boolean> {
  const socket = connect(Number(portOf(url)), bareHost(url.hostname));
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
