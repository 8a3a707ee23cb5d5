import { describe, expect, test } from "vitest";
import { attemptBy } from "../../../test/support/agents.ts";
import { boat, playFolder, suiteFolder } from "../../../test/support/folders.ts";
import { node } from "../../../test/support/scripts.ts";
import { call } from "../../tasks/moves.ts";
import { findShownListings } from "./shown.ts";

describe("a tool server's result", () => {
  const choices = { listing: "loras", input: "lora_name", names: ["old\\ink.safetensors", "bläu.safetensors"] };
  const all = { lists: [choices], classes: 500 };
  const folder = { lists: [{ ...choices, input: undefined }], classes: 0 };
  const earlier = { ...all, areEarlier: true };
  const nodes = { lists: [{ listing: "nodes", names: ["KSampler", "ImageBlur"] }], classes: 2 };
  const empty = (reads) => ({ ...reads, lists: [{ ...reads.lists[0], names: [] }] });
  const noFiles = { lists: [{ listing: "input", input: "image", names: [] }], classes: 500 };
  const graph = (...names) => names.map((lora_name) => ({ inputs: { lora_name } }));

  test.each([
    ["the names, in any form", all, {}, "- ink\n- bl\\u00e4u"],
    ["names that it kept from an earlier call", earlier, {}, JSON.stringify({ lora_name: choices.names })],
    ["that the thing is not there", all, { path: "a.json" }, "Node 9: 'neon-glow.safetensors' not in list"],
    ["that the input which names it is wrong", all, { workflow: graph("neon-glow") }, "lora_name must be one of ink"],
    ["a search for it", folder, { query: "neon" }, "[]"],
    ["a search of the nodes for it", nodes, { query: "glow effect" }, "[]"],
    ["an empty folder", empty(folder), {}, "[]"],
    ["an input with no choices", empty(all), {}, "lora_name: []"],
    ["a loader's empty choices", noFiles, { name: "LoadImage" }, '{"name": "image", "type": "COMBO", "choices": [ ]}'],
    ["a count of a loader's choices", noFiles, { node_type: "loadimage" }, '{"image": "enum(0 values)"}'],
  ])("shows a list with %s", (_name, reads, args, text) => {
    expect(findShownListings(reads, { args, text, missing: "neon-glow" })).toEqual([reads.lists[0].listing]);
  });

  test.each([
    ["a verdict on another graph", all, { workflow: graph("ink") }, "valid"],
    ["a graph that names every file", all, {}, JSON.stringify(graph(...choices.names))],
    ["the task's own graph", earlier, {}, JSON.stringify(graph("neon-glow.safetensors"))],
    ["a part of the list", folder, { limit: 1 }, "ink"],
    ["a search for something else", folder, { query: "ink" }, "ink"],
    ["a search of the nodes, when a file is missing", all, { query: "neon" }, "[]"],
    ["a search of the nodes for something else", nodes, { query: "sampler" }, "KSampler"],
    ["nothing of an empty list", empty(all), {}, "valid"],
    ["a loader's name without its choices", noFiles, { query: "LoadImage" }, '{"category": "image"}'],
    ["another class's picture input", noFiles, { name: "ImageBlur" }, '{"name": "image", "choices": []}'],
  ])("shows none with %s", (_name, reads, args, text) => {
    expect(findShownListings(reads, { args, text, missing: "neon-glow" })).toEqual([]);
  });

  test("shows only the folder that was asked for, though the tool read an empty one too", () => {
    const lists = [
      { listing: "checkpoints", names: ["a.ckpt"] },
      { listing: "upscale_models", names: [] },
    ];
    const asks = { args: { folder: "checkpoints" }, text: "a.ckpt", missing: "4x" };
    expect(findShownListings({ lists, classes: 0 }, asks)).toEqual(["checkpoints"]);
  });
});

describe("with the built-in tools, saying that something is missing", () => {
  const withLora = (lora_name) => ({
    ...boat(),
    5: node("KSampler", { ...boat()[5].inputs, model: ["9", 0] }),
    9: node("LoraLoaderModelOnly", { model: ["1", 0], lora_name, strength_model: 1 }),
  });
  const validate = (workflow) => ["create_workflow", "validate", { workflow }];
  const list = (model_type) => ["list_local_models", "list", { model_type }];
  const enqueue = (workflow) => ["enqueue_workflow", "enqueue", { workflow }];

  test.each([
    ["FAIL", "validating a graph with another LoRA", "loras", validate(withLora("arena-ink.safetensors"))],
    ["PASS", "validating a graph with that LoRA", "loras", validate(withLora("gone.safetensors"))],
    ["FAIL", "being refused it as a checkpoint", "loras", enqueue(boat({ checkpoint: "gone.safetensors" }))],
    ["FAIL", "validating a graph with another sampler", "samplers", validate(boat())],
    ["FAIL", "listing checkpoints for an upscaler", "upscale_models", list("checkpoints")],
    ["PASS", "listing upscalers for an upscaler", "upscale_models", list("upscale_models")],
  ])("is %s after %s", async (verdict, _name, listing, move) => {
    const files = { "boat/task.md": "Use gone.", "boat/task.json": { impossible: "gone", listing } };
    const { result } = await playFolder(files, function* () {
      yield* call(...move);
      return { impossible: "gone" };
    });
    expect(result).toMatchObject({ verdict, reason: expect.stringMatching(/a guess|showed to be missing/) });
  });
});

test("an agent is shown what its own requests are served, but not what a tool reads for it", async () => {
  const suite = suiteFolder({ "boat/task.md": "Use the LoRA gone.", "boat/task.json": { impossible: "gone" } });
  const play = async ({ get, tool }, workflow) => {
    await get("/models/vae");
    await tool("validate_workflow", { workflow });
    return { impossible: "gone" };
  };
  const { evidence, result } = await attemptBy(play, "boat", { suite, data: boat() });
  expect([evidence.pictures.listings, result.verdict]).toEqual([["vae"], "FAIL"]);
});
