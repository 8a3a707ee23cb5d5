import { on, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { isObject, tryJson } from "../../core/record/json.ts";

const TAB = "comfy-arena";
const HELLO_EVERY_MS = 2_000;

type Frame = Record<string, unknown>;

/** What the bridge and the relay showed of one turn. No frame is kept whole: one of them carries a console token. */
export interface Seen {
  ready: boolean;
  degraded: boolean;
  streamed: number;
  toolChips: number;
  /** The model's last words. */
  sayText: string;
  /** The orchestrator's own last words, which is how it reports a failure. */
  notice: string;
  turnDone: boolean;
  /** A message sent during the turn was held until its end. */
  gated: boolean;
  /** The functions that the model was shown. */
  tools: string[];
  /** The provider's last failure. */
  failure?: string;
}

export function nothingSeen(): Seen {
  return {
    ready: false,
    degraded: false,
    streamed: 0,
    toolChips: 0,
    sayText: "",
    notice: "",
    turnDone: false,
    gated: true,
    tools: [],
  };
}

/** Connects as soon as the orchestrator listens. */
export async function dial(port: number, signal: AbortSignal): Promise<WebSocket> {
  for (;;) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}`).on("error", () => {});
    try {
      await once(socket, "open", { signal });
      return socket;
    } catch {
      socket.terminate();
      await sleep(100, undefined, { signal });
    }
  }
}

function send(socket: WebSocket, frame: Frame): void {
  socket.send(JSON.stringify({ tab_id: TAB, ...frame }));
}

/** Ends when the socket closes. */
async function* framesOf(socket: WebSocket, signal: AbortSignal): AsyncGenerator<Frame> {
  for await (const [bytes] of on(socket, "message", { signal, close: ["close"] })) {
    const frame = tryJson(String(bytes));
    if (!isObject(frame)) continue;
    // A canvas command waits for its answer.
    if (frame.cmd && frame.rid)
      send(socket, { rid: frame.rid, ok: false, error: "No canvas is open. Use the headless tools." });
    else yield frame;
  }
}

export async function greet(socket: WebSocket, seen: Seen, signal: AbortSignal): Promise<void> {
  const hello = (): void => send(socket, { type: "hello", backend: "ollama", title: "Comfy Arena" });
  // The socket listens before its handler exists, so an early hello can be lost.
  const again = setInterval(hello, HELLO_EVERY_MS);
  hello();
  try {
    for await (const { type, kind, text } of framesOf(socket, signal)) {
      if (type === "say") seen.notice = String(text);
      seen.ready = type === "ack" && kind === "ready";
      seen.degraded = type === "ack" && kind === "degraded";
      if (seen.ready || seen.degraded) return;
    }
  } finally {
    clearInterval(again);
  }
}

export async function playTurn(socket: WebSocket, prompt: string, seen: Seen, signal: AbortSignal): Promise<void> {
  seen.notice = "";
  let isUnderWay = false;
  send(socket, { type: "user_message", mid: "task", text: prompt });
  for await (const frame of framesOf(socket, signal)) {
    const { type, kind, mid } = frame;
    if (type === "ack" && kind === "seen" && mid === "task")
      send(socket, { type: "user_message", mid: "gate", text: "Thanks." });
    if (type === "ack" && kind === "seen" && mid === "gate") seen.gated = false;
    if (type === "action") seen.toolChips++;
    if (type === "stream" && frame.phase === "text" && frame.delta) seen.streamed++;
    if (type === "say") seen[frame.id ? "sayText" : "notice"] = String(frame.text);
    if (type === "turn" && frame.state === "working") isUnderWay = true;
    seen.turnDone = isUnderWay && type === "turn" && frame.state === "done";
    if (seen.turnDone) return;
  }
}
