import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { openArena, run, served, until } from "../../../test/support/arena.ts";
import { boat } from "../../../test/support/folders.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { modelsIn } from "../../episode/references/stock.ts";
import { call } from "../../tasks/moves.ts";
import { cancelLeftovers } from "../cancel.ts";
import { createClient } from "../client.ts";
import { openWitness } from "./witness.ts";

// What Python writes and JavaScript does not expect, from other people's jobs and nodes.

const trouble = () => new Response("500 Internal Server Error\n\nServer got itself in trouble", { status: 500 });
const post = async (url, body) => (await fetch(url, { method: "POST", body: JSON.stringify(body) })).json();
const get = async (url) => (await fetch(url)).json();
const oracleOn = async (comfyui, scenarios) =>
  (await run({ models: "baseline:oracle", comfyui, scenarios })).results.map(({ verdict }) => verdict);

async function arenaAt(comfyui, typed) {
  const opened = await openArena({ comfyui, ...typed });
  onTestFinished(opened.close);
  return opened;
}

async function witnessOf(services) {
  const witness = await openWitness(services, { trial: "t", attempt: "a" });
  onTestFinished(witness.close);
  return witness;
}

test.each([
  ["NaN for its number", '[NaN, "x", {}, {}, []]'],
  ["an infinite number", '[-Infinity, "x", {}, {}, []]'],
  ["huge integers", `[1${"0".repeat(400)}, "x", {"seed": 18446744073709551615}, {}, []]`],
  ["an id and extra data of other types", "[1, 7, null, [], null]"],
  ["lone surrogates", '[1, "\\ud800", {"\\udfff": 1}, {"a": "\\ud800"}, []]'],
  ["an object for our tag", '[1, "x", {}, {"comfy_arena": {"toString": 1}}, []]'],
  ["deep nesting", `[1, "x", {}, {"a": ${"[".repeat(20_000)}${"]".repeat(20_000)}}, []]`],
  ["a picture as text, beside NaN", `[1, "x", {"a": "${"A".repeat(12e6)}", "is_changed": [NaN]}, {}, []]`],
])("a stranger's job with %s is counted, and left alone", async (_name, item) => {
  const { url, paths } = await tampered(
    (path) => path === "/queue" && new Response(`{"queue_running": [${item}], "queue_pending": []}`),
  );
  const { play, target } = await arenaAt(url);
  const { result, evidence } = await play("queue", function* () {
    return JSON.parse(yield* call("queue", "list"));
  });
  expect(result.verdict).toBe("PASS");
  expect(evidence.queues).toMatchObject([{ running: 1 }]);
  await cancelLeftovers(target.services.comfy, ["trial"]);
  expect(paths).not.toContain("/interrupt");
});

describe("while a stranger's running job makes /queue fail", () => {
  async function spoilt(steps) {
    const server = await tampered((path, body) => path === "/queue" && body && trouble(), { msPerStep: 100 });
    const prompt = boat();
    Object.values(prompt).find(({ inputs }) => "steps" in inputs).inputs.steps = steps;
    await post(`${server.direct}/prompt`, { prompt });
    const witness = await witnessOf((await arenaAt(server.url)).target.services);
    const { prompt_id } = await post(`${witness.url}/prompt`, { prompt: boat(), prompt_id: crypto.randomUUID() });
    return { ...server, witness, prompt_id };
  }

  test("the attempt sees the true counts, and its own job", async () => {
    const { witness, prompt_id } = await spoilt(10_000);
    const { queue_running, queue_pending } = await get(`${witness.url}/queue`);
    expect([queue_running, queue_pending].map((items) => items.map(([, id]) => id))).toEqual([
      ["other-0"],
      [prompt_id],
    ]);
  });

  test("its job is waited for", async () => {
    const { witness } = await spoilt(25);
    await witness.settle(new AbortController().signal);
    expect((await witness.close()).jobs).toMatchObject([{ status: "success" }]);
  });

  test("its job is cancelled when it ends", async () => {
    const { witness, direct } = await spoilt(10_000);
    await witness.close();
    expect(await get(`${direct}/prompt`)).toEqual({ exec_info: { queue_remaining: 1 } });
  });
});

test("a queue that fails with no job in it is ERROR", async () => {
  const { url } = await tampered((path) => path === "/queue" && trouble());
  expect(await oracleOn(url, "queue")).toEqual(["ERROR"]);
});

test("what a node reports beside its pictures is passed over", async () => {
  const { url } = await tampered((path, body) => {
    const [entry] = path.startsWith("/history/") ? Object.values(body) : [];
    if (!entry) return undefined;
    for (const { images } of Object.values(entry.outputs)) images.push("a.png", { url: "b" }, null);
    Object.assign(entry.outputs, { 90: { images: "c" }, 91: null });
    return body;
  });
  expect(await oracleOn(url, "generate")).toEqual(["PASS"]);
});

test.each([
  ["a pack's", "odd_folder", "PASS"],
  ["a core loader's", "loras", "ERROR"],
])("a model folder that cannot be listed: %s", async (_name, model_type, verdict) => {
  const { play } = await arenaAt((await tampered((path) => path === `/models/${model_type}` && trouble())).url);
  const { result } = await play("queue", function* () {
    yield* call("list_local_models", "list", { model_type });
    return JSON.parse(yield* call("queue", "list"));
  });
  expect(result.verdict).toBe(verdict);
});

test("a pack's folder that cannot be listed holds nothing that a task takes for missing", async () => {
  const { target } = await arenaAt((await tampered((path) => path === "/models/odd_folder" && trouble())).url);
  expect(await modelsIn(target.services, "odd_folder")).toEqual([]);
});

test.each([
  ["a value that has no JSON", trouble],
  ["a string for its outputs", () => ({ Odd: { input: {}, output: "IMAGE", python_module: "custom_nodes.odd" } })],
])("an allowed class with %s is refused as broken, and costs no attempt", async (_name, describe) => {
  const { url } = await tampered((path) => path === "/object_info/Odd" && describe());
  const { play } = await arenaAt(url, { "allow-nodes": "Odd" });
  const said = [];
  const { result } = await play("queue", function* () {
    said.push(yield* call("create_workflow", "node_info", { node_type: "Odd" }));
    said.push(yield* call("enqueue_workflow", "enqueue", { workflow: { 1: { class_type: "Odd", inputs: {} } } }));
    return JSON.parse(yield* call("queue", "list"));
  });
  expect(result.verdict).toBe("PASS");
  for (const text of said) expect(text).toContain("Odd is broken");
});

test("a class whose description a gateway loses is ERROR, and does not drop out of the list", async () => {
  const { url } = await tampered((path) => path === "/object_info/LoadImage" && new Response("", { status: 502 }));
  const { result } = await (await arenaAt(url)).play("queue", function* () {
    return yield* call("create_workflow", "node_info", { node_type: "loadim" });
  });
  expect(result.verdict).toBe("ERROR");
});

test("a socket drops a pack's odd messages, and passes on the attempt's own with NaN in them", async () => {
  const { services } = (await arenaAt("sandbox")).target;
  const { url, server } = await served(() => Response.json({ prompt_id: "ours" }));
  const sockets = new WebSocketServer({ server });
  const witness = await witnessOf({ ...services, comfy: createClient({ url, headers: {} }) });
  const events = [];
  new WebSocket(`${witness.url.replace("http", "ws")}/ws`).on("message", (bytes) => events.push(JSON.parse(bytes)));
  const [comfy] = await once(sockets, "connection");
  await post(`${witness.url}/prompt`, { prompt: boat() });
  for (const message of [
    "not JSON",
    '{"type": "status", "data": null}',
    '{"type": "status", "data": {"status": null}}',
    `{"type": "status", "data": {"status": ${"[".repeat(20_000)}${"]".repeat(20_000)}}}`,
    '{"type": {"toString": 1}, "data": {"prompt_id": ["\\ud800"]}}',
    '{"type": "executed", "data": {"prompt_id": "ours", "output": {"score": [NaN]}}}',
  ])
    comfy.send(message);
  await until(() => events.length > 0);
  expect(events).toEqual([{ type: "executed", data: { prompt_id: "ours", output: { score: [null] } } }]);
});
