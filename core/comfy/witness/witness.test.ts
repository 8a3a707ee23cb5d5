import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { deadUrl, NEVER, openArena, run, until } from "../../../test/support/arena.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { call, render } from "../../tasks/moves.ts";
import { scenarioOf } from "../../tasks/suite.ts";
import { DEFAULT_SUITE } from "../../tasks/suites/catalog.ts";
import { txt2img } from "../workflows.ts";
import { openWitness } from "./witness.ts";

const graph = (change) =>
  txt2img({ checkpoint: "sandbox.safetensors", prompt: "a boat", width: 64, height: 64, steps: 1, ...change });
const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });
const get = async (url) => (await fetch(url)).json();

async function arenaAt(url, typed) {
  const opened = await openArena({ comfyui: url, ...typed });
  onTestFinished(opened.close);
  return opened;
}

async function witnessAt(url) {
  const witness = await openWitness((await arenaAt(url)).target.services, {
    trial: randomUUID(),
    attempt: randomUUID(),
  });
  onTestFinished(witness.close);
  return witness;
}

const failing = (exception_message) => (path, body) => {
  const [entry] = path.startsWith("/history/") ? Object.values(body) : [];
  if (!entry) return undefined;
  entry.outputs = {};
  entry.status = {
    status_str: "error",
    messages: [
      [
        "execution_error",
        { node_type: "KSampler", exception_type: "Error", exception_message, traceback: ["/home/owner/x.py"] },
      ],
    ],
  };
  return body;
};

describe("the owner's machine", () => {
  test("only the arena's routes are forwarded, and no web page reaches them", async () => {
    const server = await tampered(() => undefined);
    const { url } = await witnessAt(server.url);
    server.paths.length = 0;
    const reads = [
      "/userdata/comfy.settings.json",
      "/users",
      "/internal/logs",
      "/models/custom_nodes",
      "/view?filename=../../secret.png",
    ].map((path) => fetch(url + path));
    const writes = ["/free", "/history", "/api/manager/reboot", "/upload/mask"].map((path) =>
      post(url + path, { clear: true }),
    );
    expect(new Set((await Promise.all([...reads, ...writes])).map(({ status }) => status))).toEqual(new Set([404]));
    expect((await fetch(`${url}/queue`, { headers: { origin: "https://example.org" } })).status).toBe(403);
    expect(server.paths).toEqual([]);
  });

  test("other people's jobs are counted, but neither shown nor cancelled", async () => {
    const { direct } = await tampered(() => undefined, { msPerStep: 60_000 });
    const { url } = await witnessAt(direct);
    const theirs = [];
    for (const _ of [1, 2])
      theirs.push(
        (await (await post(`${direct}/prompt`, { prompt: graph({ prompt: "private words" }) })).json()).prompt_id,
      );
    await post(`${url}/interrupt`, {});
    await post(`${url}/interrupt`, { prompt_id: theirs[0] });
    await post(`${url}/queue`, { clear: true, delete: theirs });
    const queue = await get(`${url}/queue`);
    expect(queue.queue_running).toHaveLength(1);
    expect(queue.queue_pending).toHaveLength(1);
    expect(JSON.stringify(queue)).not.toMatch(new RegExp(`private|${theirs.join("|")}`));
  });

  test("when an attempt ends, its unfinished jobs are cancelled", async () => {
    const { direct } = await tampered(() => undefined, { msPerStep: 60_000 });
    const { evidence } = await (await arenaAt(direct)).play("generate", function* () {
      return yield* call("generate_image", "image", { prompt: "a boat" });
    });
    expect(evidence.jobs.map(({ status }) => status)).toEqual(["unfinished"]);
    expect(await get(`${direct}/queue`)).toEqual({ queue_running: [], queue_pending: [] });
  });

  test("outputs go under one subfolder, whatever the prefix, and attempts share no files", async () => {
    const { direct } = await tampered(() => undefined);
    const prompt = graph();
    prompt[7].inputs.filename_prefix = "../../escape";
    const [ours, theirs] = [await witnessAt(direct), await witnessAt(direct)];
    await post(`${ours.url}/prompt`, { prompt });
    await ours.settle(NEVER);
    const [{ filename, subfolder }] = Object.values(await get(`${direct}/history`))[0].outputs[7].images;
    expect(filename).toBe("escape_00001_.png");
    expect(subfolder).toMatch(/^comfy-arena\/[\w-]+$/);
    const view = async ({ url }) => (await fetch(`${url}/view?${new URLSearchParams({ filename, subfolder })}`)).status;
    expect(await view(ours)).toBe(200);
    expect(await view(theirs)).toBe(404);
    const load = {
      1: { class_type: "LoadImage", inputs: { image: `${subfolder}/${filename} [output]` } },
      2: { class_type: "PreviewImage", inputs: { images: ["1", 0] } },
    };
    expect((await post(`${theirs.url}/prompt`, { prompt: load })).status).toBe(400);
  });

  test("the server's paths reach no model", async () => {
    const fail = failing("cannot open /home/owner/ComfyUI/models/x.bin");
    const { url } = await tampered((path, body) =>
      path === "/system_stats" ? { ...body, system: { argv: ["/home/owner/main.py"] } } : fail(path, body),
    );
    const attempt = await (await arenaAt(url)).play("generate", function* (params) {
      yield* call("get_system_stats", "stats");
      return yield* render(params);
    });
    expect(attempt.result).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("cannot open [path]") });
    expect(JSON.stringify(attempt)).not.toContain("owner");
    expect(JSON.stringify(await get(`${(await witnessAt(url)).url}/system_stats`))).not.toContain("owner");
  });

  const CLASSES = {
    Custom: { python_module: "custom_nodes.x" },
    Paid: { python_module: "comfy_api_nodes.x", api_node: true },
    CheckpointSave: { python_module: "comfy_extras.x", output_node: true },
  };
  const withNode = (class_type, inputs = {}) => ({ ...graph(), 9: { class_type, inputs } });
  const scaled = {
    ...withNode("ImageScaleBy", { image: ["6", 0], upscale_method: "area", scale_by: 8 }),
    4: graph({ width: 512 })[4],
    7: { class_type: "PreviewImage", inputs: { images: ["9", 0] } },
  };
  test.each([
    [withNode("Custom"), /custom node/],
    [withNode("Paid"), /paid API node/],
    [withNode("CheckpointSave"), /output other than/],
    [graph({ width: 8_192 }), /limit is 2048/],
    [scaled, /4096 pixels a side/],
    [graph({ batch_size: 64 }), /limit is 4/],
    [graph({ steps: 5_000 }), /limit is 100/],
    [{ ...withNode("PrimitiveInt", { value: 5_000 }), 5: graph({ steps: ["9", 0] })[5] }, /limit is 100/],
    [graph({ steps: "1_000" }), /must be a number/],
    [
      {
        ...graph(),
        4: { class_type: "LatentUpscaleBy", inputs: { samples: ["5", 0], upscale_method: "area", scale_by: 1 } },
      },
      /cycle/,
    ],
    [{ nodes: [], links: [] }, /API-format graph/],
  ])("a graph is refused with a message to act on (%#)", async (prompt, message) => {
    const server = await tampered((path) => {
      const name = path.replace("/object_info/", "");
      return name in CLASSES && { [name]: { input: {}, output: [], ...CLASSES[name] } };
    });
    const response = await post(`${(await witnessAt(server.url)).url}/prompt`, { prompt });
    expect(response.status).toBe(400);
    expect((await response.json()).error.message).toMatch(message);
    expect(server.paths).not.toContain("/prompt");
  });

  test("a socket carries the attempt's own events and nobody else's", async () => {
    const { direct } = await tampered(() => undefined);
    const witness = await witnessAt(direct);
    const socket = new WebSocket(`${witness.url.replace("http", "ws")}/ws?clientId=tool`);
    await once(socket, "message");
    const events = [];
    socket.on("message", (bytes) => events.push(JSON.parse(bytes)));
    await post(`${direct}/prompt`, { prompt: graph() });
    const { prompt_id } = await witness.during(0, async () => {
      const reply = await (await post(`${witness.url}/prompt`, { prompt: graph(), client_id: "tool" })).json();
      await until(() => events.some(({ type }) => type === "execution_success"));
      return reply;
    });
    expect(new Set(events.map(({ data }) => data.prompt_id))).toEqual(new Set([prompt_id]));
    expect((await witness.close()).jobs).toMatchObject([{ seen: true, status: "success", images: [{ width: 64 }] }]);
  });
});

describe("a broken server is ERROR", () => {
  const solve = (id) => scenarioOf(DEFAULT_SUITE, id).solve;
  const lost = (path) => (path.startsWith("/history/") ? {} : undefined);
  test.each([
    ["out of memory at the task's size", failing("CUDA out of memory"), /could not run the job/],
    ["a full disk", failing("No space left on device"), /could not run the job/],
    ["a job that it lost", lost, /lost the job/],
    ["a 500", (path) => path === "/prompt" && new Response("", { status: 500 }), /HTTP 500/],
    ["a missing image", (path) => path === "/view" && new Response("", { status: 404 }), /does not serve it/],
  ])("%s", async (_name, rewrite, reason) => {
    const { result } = await (await arenaAt((await tampered(rewrite)).url)).play("generate", solve("generate"));
    expect(result).toEqual({ verdict: "ERROR", score: null, reason: expect.stringMatching(reason) });
  });

  test("a render past its own bound", async () => {
    const { play } = await arenaAt((await tampered(() => undefined, { msPerStep: 60_000 })).url, {
      "wait-timeout-ms": "200",
    });
    expect((await play("generate", solve("generate"))).result).toMatchObject({
      verdict: "ERROR",
      reason: expect.stringMatching(/--wait-timeout-ms/),
    });
  });

  test("a registry that is down, in the registry scenario alone", async () => {
    const { play } = await arenaAt("sandbox", { "registry-url": await deadUrl() });
    expect((await play("registry", solve("registry"))).result.verdict).toBe("ERROR");
    const stray = await play("queue", function* () {
      yield* call("search_custom_nodes", "search", { query: "x" });
      return yield* solve("queue")();
    });
    expect(stray.result.verdict).toBe("PASS");
  });

  test("a render that outlasts the model's time costs it neither time nor rounds", async () => {
    const { play } = await arenaAt((await tampered(() => undefined, { msPerStep: 100 })).url, {
      "scenario-timeout-ms": "1500",
    });
    const { result, rounds } = await play("generate", solve("generate"));
    expect(result.verdict).toBe("PASS");
    expect(rounds).toBe(6);
  });
});

describe("before any model time is spent", () => {
  const models = "baseline:oracle";
  test("a server that is down", async () => {
    await expect(run({ models, comfyui: await deadUrl() })).rejects.toThrow(/Cannot use ComfyUI.*--comfyui sandbox/);
  });
  test("no checkpoint", async () => {
    await expect(run({ models, comfyui: (await tampered(() => undefined, { checkpoints: [] })).url })).rejects.toThrow(
      /no checkpoint/,
    );
  });
  test("a checkpoint that cannot render, with the others listed", async () => {
    const { url } = await tampered(failing("no VAE"), { checkpoints: ["video.safetensors", "sd15.safetensors"] });
    await expect(run({ models, comfyui: url })).rejects.toThrow(
      /video.safetensors failed a small trial render.*no VAE.*sd15.safetensors/,
    );
  });
});
