import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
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

/** Serves a fetch handler; by default on a free loopback port. */
export async function serve(
  handler: (request: Request) => Response | Promise<Response>,
  { port = 0, host = "127.0.0.1" }: { port?: number; host?: string } = {},
): Promise<Listening> {
  const server = createServer(getRequestListener(handler));
  await once(server.listen(port, host), "listening");
  const dialled = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  const shown = dialled.includes(":") ? `[${dialled}]` : dialled;
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}`,
    server,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
