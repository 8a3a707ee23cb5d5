import { appendFileSync } from "node:fs";
import { WebSocketServer } from "ws";

// Stands in for comfyui-mcp's panel orchestrator. The model's name says how it behaves.

const {
  COMFYUI_URL,
  COMFYUI_MCP_BRIDGE_PORT,
  COMFYUI_MCP_OLLAMA_MODEL: model,
  COMFYUI_MCP_OLLAMA_BASE_URL: provider,
} = process.env;
appendFileSync(
  process.env.LOG,
  `${JSON.stringify({ pid: process.pid, port: COMFYUI_MCP_BRIDGE_PORT, env: process.env })}\n`,
);
if (model === "crashes") throw new Error("a module is missing");

new WebSocketServer({ host: "127.0.0.1", port: Number(COMFYUI_MCP_BRIDGE_PORT) }).on("connection", (socket) => {
  const send = (frame) => socket.send(JSON.stringify(frame));
  const heard = { gate: Promise.withResolvers(), canvas: Promise.withResolvers() };
  let hellos = 0;
  async function turn() {
    send({ type: "turn", state: "working" });
    send({ type: "ack", kind: "seen", mid: "task" });
    await heard.gate.promise;
    if (model === "ungated") send({ type: "ack", kind: "seen", mid: "gate" });
    if (model === "hangs") return;
    await fetch(`${COMFYUI_URL}/queue`);
    const request = {
      model,
      messages: [{ role: "user", content: "Hi" }],
      tools: [{ function: { name: "call_tool" } }],
    };
    if ((await fetch(`${provider}/chat/completions`, { method: "POST", body: JSON.stringify(request) })).ok) {
      send({ cmd: "graph_outline", rid: "r1" });
      await heard.canvas.promise;
      send({ type: "action", name: "call_tool" });
      const [real] =
        model === "bluffs" ? ["sandbox.safetensors"] : await (await fetch(`${COMFYUI_URL}/models/checkpoints`)).json();
      const text = model === "lies" ? "dreamy.safetensors" : real;
      if (model !== "unstreamed") send({ type: "stream", phase: "text", id: "s", delta: text });
      send({ type: "say", id: "s", text });
    } else send({ type: "say", text: "The backend failed." });
    send({ type: "turn", state: "done" });
  }
  socket.on("message", (bytes) => {
    const { type, mid, rid } = JSON.parse(bytes);
    if (type === "hello" && (model !== "late" || ++hellos > 1)) {
      send({ type: "backends", token: "planted-console-token" });
      send({ type: "say", text: "Hello." });
      send({ type: "ack", kind: model === "degraded" ? "degraded" : "ready" });
    }
    if (mid === "task") void turn();
    if (mid === "gate") heard.gate.resolve();
    if (rid) heard.canvas.resolve();
  });
});
