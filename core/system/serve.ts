import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setImmediate } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";

export interface Listening {
  url: string;
  server: Server;
  close(): Promise<void>;
}

/** Whether a web page sent the request. ComfyUI refuses those too, so that no page open on this machine can reach it. */
export function isCrossOrigin(request: Request): boolean {
  const origin = request.headers.get("origin");
  return Boolean(origin) && origin !== new URL(request.url).origin;
}

type Handler = (request: Request) => Response | Promise<Response>;

/** By origin. */
const shortcuts = new Map<string, Handler>();

/** A fetch that opens no socket, if this process serves `url` with a shortcut. It follows no redirect. */
export function findShortcut(url: URL): ((url: URL, init: RequestInit) => Promise<Response>) | undefined {
  const handler = shortcuts.get(url.origin);
  if (!handler) return undefined;
  return async (to, { signal, ...init }) => {
    // As over a socket, timers and other requests get their turn.
    await setImmediate();
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason));
      Promise.resolve(handler(new Request(to, init))).then(resolve, reject);
    });
  };
}

/** Serves a fetch handler; by default on a free loopback port. */
export async function serve(
  handler: Handler,
  { port = 0, host = "127.0.0.1", hasShortcut = false }: { port?: number; host?: string; hasShortcut?: boolean } = {},
): Promise<Listening> {
  const server = createServer(getRequestListener(handler));
  await once(server.listen(port, host), "listening");
  const dialled = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  const shown = dialled.includes(":") ? `[${dialled}]` : dialled;
  const url = `http://${shown}:${(server.address() as AddressInfo).port}`;
  if (hasShortcut) shortcuts.set(url, handler);
  return {
    url,
    server,
    close: () =>
      new Promise((resolve) => {
        if (shortcuts.get(url) === handler) shortcuts.delete(url);
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
