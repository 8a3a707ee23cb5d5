import { Hono } from "hono";
import pLimit from "p-limit";
import { type WebSocket, WebSocketServer } from "ws";
import { messageOf } from "../../record/errors.ts";
import type { Warn } from "../../store/results/files.ts";
import { hasCode, SetupError } from "../../system/errors.ts";
import { serve } from "../../system/serve.ts";
import { errorReply, Session, type TrainingContext } from "./session.ts";

export const MAX_MESSAGE_BYTES = 2 ** 20;
/** A client waits for each answer, so more than a few are a loop gone wrong. */
const MAX_WAITING_MESSAGES = 16;
const TRY_AGAIN_LATER = 1013;

export interface ServerOptions {
  port: number;
  maxConnections: number;
  idleMs: number;
  warn: Warn;
}

export interface TrainingServer {
  url: string;
  /** Resolves once every episode has been cleaned up. */
  close(): Promise<void>;
}

function refuse(socket: WebSocket, why: string): void {
  socket.send(JSON.stringify(errorReply("CAPACITY_REACHED", why)));
  socket.close(TRY_AGAIN_LATER);
}

/** Answers a connection's messages in order. Resolves when it has closed, and its episode is cleaned up. */
async function attend(socket: WebSocket, training: TrainingContext, { idleMs, warn }: ServerOptions): Promise<void> {
  const left = new AbortController();
  const session = new Session(training, left.signal);
  const inOrder = pLimit(1);
  const report = (error: unknown): void => warn(`An episode was not cleaned up: ${messageOf(error)}`);
  const idle = setTimeout(() => {
    if (inOrder.activeCount === 0) socket.close(1000, "idle for longer than --idle-timeout-ms");
  }, idleMs);
  const answer = async (text: string): Promise<void> => {
    if (socket.readyState !== socket.OPEN) return;
    const reply = await session.answer(text).finally(() => idle.refresh());
    if (reply) socket.send(JSON.stringify(reply));
    else socket.close(1000);
  };
  socket.on("message", (bytes) => {
    if (
      inOrder.pendingCount >= MAX_WAITING_MESSAGES ||
      socket.bufferedAmount > MAX_WAITING_MESSAGES * MAX_MESSAGE_BYTES
    )
      return refuse(socket, `More than ${MAX_WAITING_MESSAGES} messages are waiting. Read each answer first.`);
    inOrder(answer, String(bytes)).catch((error) => {
      report(error);
      socket.terminate();
    });
  });
  await new Promise((resolve) => socket.once("close", resolve));
  left.abort(new Error("the connection closed"));
  await inOrder(() => session.endEpisode()).catch(report);
  clearTimeout(idle);
}

/** Serves episodes on loopback, by OpenEnv's protocol. */
export async function serveEpisodes(training: TrainingContext, options: ServerOptions): Promise<TrainingServer> {
  const { port, maxConnections } = options;
  const app = new Hono().get("/health", (c) => c.json({ status: "healthy" }));
  const { url, server, close } = await serve(app.fetch, { port }).catch((error) => {
    if (!hasCode(error, "EADDRINUSE", "EACCES")) throw error;
    throw new SetupError(`Port ${port} is in use, or not allowed. Pass another --port, or 0 for a free one.`);
  });
  // Not the Host header, which a page chooses by pointing its own name at this machine.
  const origins = [undefined, url, url.replace("127.0.0.1", "localhost")];
  const sockets = new WebSocketServer({
    server,
    path: "/ws",
    maxPayload: MAX_MESSAGE_BYTES,
    verifyClient: ({ origin }, done) => done(origins.includes(origin), 403),
  });
  const attending = new Set<Promise<void>>();
  sockets.on("connection", (socket) => {
    // A socket closes itself after an error, with the code that says why.
    socket.on("error", () => {});
    const open = [...sockets.clients].filter(({ readyState }) => readyState === socket.OPEN);
    if (open.length > maxConnections)
      return refuse(socket, `The server has its ${maxConnections} connections. Close one, or raise --max-connections.`);
    const attended = attend(socket, training, options).finally(() => attending.delete(attended));
    attending.add(attended);
  });
  return {
    url,
    async close() {
      sockets.close();
      for (const socket of sockets.clients) socket.terminate();
      await Promise.all([close(), ...attending]);
    },
  };
}
