import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { WebSocket, WebSocketServer } from "ws";
import { isObject, tryJson } from "../../record/json.ts";
import { Outage } from "../../system/errors.ts";
import { ProxyFailure } from "../../system/proxy.ts";
import { tunnelled } from "../../system/tunnel.ts";
import { LoginRefused } from "../login.ts";
import { standardJson } from "../python-json.ts";
import { isHidden } from "./hidden-nodes.ts";
import { QueueStatus, withWaitingJobs } from "./stand-in-jobs.ts";
import type { AgentEndpoint, WitnessState } from "./state.ts";

const ENDS_A_JOB = ["execution_success", "execution_error", "execution_interrupted"];
const WANTS_LOGIN = [401, 403];
const HANDSHAKE_MS = 60_000;

interface SocketOptions {
  /** Resolves once no submission is on its way, so that a job's first events are known for ours. */
  submitted(): Promise<unknown>;
  /** The server refused or closed a socket that a client still wanted. */
  onBroken(cause: Outage | undefined): void;
  agent?: AgentEndpoint;
}

/** Passes ComfyUI's event socket through, less other people's jobs and preview frames, which name no job. */
export function passSockets(
  server: Server,
  state: WitnessState,
  { submitted, onBroken, agent }: SocketOptions,
): () => void {
  let isClosing = false;
  const sockets = new WebSocketServer({
    server,
    verifyClient: ({ origin, req }: { origin?: string; req: { headers: { host?: string }; url?: string } }) =>
      /^(\/api)?\/ws(\?|$)/.test(req.url ?? "") && (!origin || origin === `http://${req.headers.host}`),
  });
  sockets.on("connection", (tool, request) => {
    agent?.log({ method: "GET", path: request.url ?? "", body: "", status: 101, text: "[WebSocket]" }, false);
    const given = new URL(request.url ?? "", "http://witness").searchParams.get("clientId") || randomUUID();
    const { url, headers } = state.comfy.endpoint;
    const left = new AbortController();
    const comfy = new WebSocket(`${url.replace(/^http/, "ws")}/ws?clientId=${state.clientId(given)}`, {
      headers,
      handshakeTimeout: HANDSHAKE_MS,
      ...tunnelled(new URL(url), left.signal),
    });
    let relayed: Promise<unknown> = Promise.resolve();
    comfy.on("message", (bytes, isBinary) => {
      const event = isBinary ? undefined : tryJson(standardJson(String(bytes)));
      if (!isObject(event) || !isObject(event.data)) return;
      const { type, data } = event;
      const status = type === "status" ? QueueStatus.safeParse(data.status).data : undefined;
      // A pack may broadcast anything under this type, and clients take its shape for granted.
      if (type === "status" && !status) return;
      if (agent && status?.exec_info.queue_remaining === 0)
        for (const { id } of state.jobs.all) state.jobs.markSeen(id);
      relayed = relayed.then(submitted).then(() => {
        if (status && "sid" in data) data.sid = given;
        if (status) data.status = withWaitingJobs(status, state.waitingJobs);
        else if (!state.jobs.owns(data.prompt_id) || isHidden(data.node)) return;
        const ended = ENDS_A_JOB.includes(String(type)) || (type === "executing" && data.node === null);
        if (ended && (agent || state.call !== undefined)) state.jobs.markSeen(String(data.prompt_id));
        tool.send(JSON.stringify(state.files.reveal(event)));
      });
    });
    let cause: Outage | undefined;
    const leave = (): void => {
      left.abort();
      comfy.terminate();
    };
    tool.on("close", leave).on("error", leave);
    comfy
      .on("unexpected-response", (_request, { statusCode = 0 }) => {
        if (WANTS_LOGIN.includes(statusCode)) cause = new LoginRefused(`/ws with HTTP ${statusCode}`);
        comfy.terminate();
      })
      .on("error", (error) => {
        if (error instanceof ProxyFailure)
          cause = new Outage(`ComfyUI's event socket is out of reach: ${error.message}`);
      })
      .on("close", () => {
        if (!left.signal.aborted && !isClosing) onBroken(cause);
        tool.terminate();
      });
    // The client takes its socket for open, and a job that it sent now would end with nobody listening.
    state.socketsReady = Promise.allSettled([state.socketsReady, once(comfy, "open")]);
  });
  return () => {
    isClosing = true;
    for (const tool of sockets.clients) tool.terminate();
    sockets.close();
  };
}
