import { expect, test } from "vitest";
import { run, served } from "../../test/support/arena.ts";
import { fakeProvider, queueReader } from "../../test/support/provider.ts";
import { tampered } from "../../test/support/tampered.ts";
import { endpointOf } from "../system/endpoint.ts";
import { createClient } from "./client.ts";
import { createRoomMaker, freeModels } from "./free-models.ts";

/** A server whose card gives back a gigabyte at each look, once it has been asked `deafTo` times and once more. */
async function fullCard({ jobs = [], deafTo = 0 }) {
  const card = { asked: 0, freeGb: 0 };
  const { url } = await served((request) => {
    const { pathname } = new URL(request.url);
    if (pathname === "/queue") return Response.json({ queue_running: jobs, queue_pending: [] });
    if (pathname === "/free") card.asked++;
    else if (card.asked > deafTo) card.freeGb = Math.min(20, card.freeGb + 1);
    return Response.json({ system: {}, devices: [{ name: "a", vram_total: 24e9, vram_free: card.freeGb * 1e9 }] });
  });
  await freeModels(createClient(endpointOf(url)), undefined, 0);
  return card;
}

test.each([0, 1])("freeing waits until the memory is back, with %i requests slept through", async (deafTo) => {
  expect((await fullCard({ deafTo })).freeGb).toBe(20);
});

test("a server that has a job is left alone", async () => {
  expect((await fullCard({ jobs: [[1, "theirs", {}, {}]] })).asked).toBe(0);
});

test.each([
  ["http://localhost:8188", "http://127.0.0.1:11434", true],
  ["http://comfyui:8188", "http://ollama:11434", true],
  ["http://localhost:8188", "https://llm.example.com/v1", false],
  ["https://comfy.example.com", "http://localhost:11434", false],
])("ComfyUI at %s makes room for an LLM at %s: %s", (comfy, llm, expected) => {
  expect(createRoomMaker(createClient(endpointOf(comfy)), llm) !== undefined).toBe(expected);
});

async function playWith(api, name, typed = {}) {
  const provider = await fakeProvider(queueReader(), { models: [name] });
  const repliesBefore = [];
  const { url } = await tampered((path) => {
    if (path === "/free") repliesBefore.push(provider.chats.length + provider.loaded.size);
  });
  await run({ ...provider[api], comfyui: url, scenarios: "queue", trials: "2", ...typed });
  return repliesBefore;
}

test.each(["ollama", "openai"])("with --api %s, a run frees once, before the model loads", async (api) => {
  expect(await playWith(api, "pebble:4b")).toEqual([0]);
});

test("nothing is freed for a cloud model or a baseline", async () => {
  expect(await playWith("ollama", "pebble:4b-cloud")).toEqual([]);
  expect(await playWith("ollama", "pebble:4b", { models: "baseline:oracle" })).toEqual([]);
});
