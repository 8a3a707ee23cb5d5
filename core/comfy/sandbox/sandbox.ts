import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { Hono } from "hono";
import { type WebSocket, WebSocketServer } from "ws";
import { serve } from "../../system/serve.ts";
import { KIT } from "../../tasks/suites/workshop/kit.ts";
import type { ApiGraph, HistoryEntry } from "../client.ts";
import { Engine } from "./engine.ts";
import { describeNode } from "./node-class.ts";
import { SANDBOX_CHECKPOINT, sandboxNodes } from "./nodes.ts";
import { sandboxRegistry } from "./registry.ts";
import { validate } from "./validate.ts";

/** The version that the sandbox reports, by which a run on it is labelled even when it is reached by URL. */
export const SANDBOX_VERSION = "sandbox";

const STATS = {
  system: {
    os: "posix",
    ram_total: 32 * 2 ** 30,
    ram_free: 20 * 2 ** 30,
    comfyui_version: SANDBOX_VERSION,
    argv: ["sandbox"],
  },
  devices: [
    {
      name: "cuda:0 Sandbox Virtual GPU : native",
      type: "cuda",
      index: 0,
      vram_total: 12 * 2 ** 30,
      vram_free: 7_864_320_000,
    },
  ],
};

export interface Sandbox {
  /** ComfyUI's routes, and the node registry's. */
  url: string;
  close(): Promise<void>;
}

interface Submission {
  prompt: ApiGraph;
  prompt_id?: string;
  client_id?: string;
  extra_data?: object;
}

function describeQueue({ pending, running }: Engine): object {
  return { exec_info: { queue_remaining: pending.length + (running ? 1 : 0) } };
}

function comfyRoutes(engine: Engine, classes: ReturnType<typeof sandboxNodes>, folders: Map<string, string[]>): Hono {
  const app = new Hono();
  let submitted = 0;

  app.get("/system_stats", (c) => c.json(STATS));
  app.get("/models", (c) => c.json([...folders.keys()]));
  app.get("/models/:folder", (c) => {
    const files = folders.get(c.req.param("folder"));
    return files ? c.json(files) : c.body(null, 404);
  });
  app.get("/object_info/:name?", (c) => {
    const wanted = [...classes].filter(([name]) => name === (c.req.param("name") ?? name));
    return c.json(Object.fromEntries(wanted.map(([name, node]) => [name, describeNode(name, node)])));
  });

  app.post("/prompt", async (c) => {
    const { prompt, prompt_id = randomUUID(), client_id, extra_data } = await c.req.json<Submission>();
    const { outputs, error, node_errors } = validate(prompt, classes, (name) => engine.read(name) !== undefined);
    if (error) return c.json({ error, node_errors }, 400);
    engine.enqueue([submitted, prompt_id, prompt, { ...extra_data, client_id }, outputs]);
    return c.json({ prompt_id, number: submitted++, node_errors });
  });
  app.get("/prompt", (c) => c.json(describeQueue(engine)));
  app.get("/queue", (c) =>
    c.json({ queue_running: engine.running ? [engine.running.item] : [], queue_pending: engine.pending }),
  );
  app.post("/queue", async (c) => {
    const body = await c.req.json<{ clear?: boolean; delete?: string[] }>();
    const kept = engine.pending.filter(([, id]) => !body.clear && !body.delete?.includes(id));
    engine.pending.splice(0, engine.pending.length, ...kept);
    return c.body(null);
  });
  app.post("/interrupt", async (c) => {
    const { prompt_id } = await c.req.json<{ prompt_id?: string }>().catch(() => ({ prompt_id: undefined }));
    if (!prompt_id || prompt_id === engine.running?.item[1]) engine.running?.interrupt.abort();
    return c.body(null);
  });
  app.get("/history/:id?", (c) => {
    const only = c.req.param("id");
    const entries = (only ? [only] : engine.history.keys()).flatMap((id): HistoryEntry[] => {
      const json = engine.history.get(id);
      return json ? [JSON.parse(new TextDecoder().decode(json))] : [];
    });
    entries.sort((a, b) => a.prompt[0] - b.prompt[0]);
    return c.json(Object.fromEntries(entries.map((entry) => [entry.prompt[1], entry])));
  });
  for (const change of ["hold", "release"] as const) {
    app.post(`/sandbox/${change}`, async (c) => {
      for (const owner of await c.req.json<string[]>())
        for (const storage of [engine.files, engine.history]) storage[change](owner);
      return c.body(null);
    });
  }

  app.get("/view", (c) => {
    const { filename = "", subfolder = "", type = "output" } = c.req.query();
    const file = engine.files.get(posix.join(type, subfolder, filename));
    return file ? c.body(new Uint8Array(file), 200, { "content-type": "image/png" }) : c.body(null, 404);
  });
  app.post("/upload/image", async (c) => {
    const { image, subfolder = "", type = "input", overwrite } = await c.req.parseBody();
    if (!image || typeof image === "string") return c.body(null, 400);
    const bytes = Buffer.from(await image.arrayBuffer());
    const { name: stem, ext } = posix.parse(image.name);
    for (let copy = 0; ; copy++) {
      const name = copy ? `${stem} (${copy})${ext}` : image.name;
      const path = posix.join(String(type), String(subfolder), name);
      if (overwrite !== "true" && !bytes.equals(engine.files.get(path) ?? bytes)) continue;
      engine.files.set(path, bytes, [String(subfolder)]);
      return c.json({ name, subfolder, type });
    }
  });
  return app;
}

/** Starts an in-process stand-in for ComfyUI and the node registry, on loopback. */
export async function startSandbox(
  options: { checkpoints?: string[]; loras?: string[]; msPerStep?: number } = {},
): Promise<Sandbox> {
  const { checkpoints = [SANDBOX_CHECKPOINT, KIT.checkpoint], loras = [KIT.clay, KIT.ink], msPerStep = 0 } = options;
  const classes = sandboxNodes(checkpoints, loras);
  const engine = new Engine(classes, msPerStep);
  const empty = { vae: [], controlnet: [], upscale_models: [], embeddings: [] };
  const folders = new Map<string, string[]>(Object.entries({ checkpoints, loras, ...empty }));
  const routes = comfyRoutes(engine, classes, folders);
  const app = new Hono().route("/", routes).route("/api", routes).route("/", sandboxRegistry());
  app.onError((_error, c) => c.text("500 Internal Server Error", 500));
  const listening = await serve(app.fetch, { hasShortcut: true });

  const sockets = new WebSocketServer({ server: listening.server });
  const clients = new Map<unknown, WebSocket>();
  sockets.on("connection", (socket, request) => {
    const sid = new URL(request.url ?? "", listening.url).searchParams.get("clientId") ?? randomUUID();
    clients.set(sid, socket);
    socket.on("error", () => socket.terminate());
    socket.on("close", () => clients.get(sid) === socket && clients.delete(sid));
    socket.send(JSON.stringify({ type: "status", data: { status: describeQueue(engine), sid } }));
  });
  engine.onEvent = (type, data, client) => {
    for (const socket of client ? [clients.get(client)] : sockets.clients) socket?.send(JSON.stringify({ type, data }));
  };

  return {
    url: listening.url,
    close() {
      engine.pending.length = 0;
      engine.running?.interrupt.abort();
      for (const socket of sockets.clients) socket.terminate();
      return listening.close();
    },
  };
}
