import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { NEVER, openArena } from "../../../test/support/arena.ts";
import { openWitness } from "../../comfy/witness/witness.ts";
import { dispatch } from "../dispatch.ts";
import { MAX_RESULT_CHARS } from "../surface.ts";
import { directSurface } from "./direct.ts";
import { builtinSurface } from "./router.ts";

const node = (class_type, inputs, title) => ({ class_type, inputs, _meta: { title } });
const SHEET = {
  1: node("EmptyImage", { width: 8, height: 4, batch_size: 1, color: 255 }, "Sky"),
  2: node("ImageRotate", { image: ["1", 0], rotation: "none" }, "Turn"),
  3: node("ImageInvert", { image: ["1", 0] }, "Turn"),
  4: node("ComfySwitchNode", { switch: true, on_true: ["2", 0], on_false: ["3", 0] }),
  5: node("SaveImage", { images: ["4", 0], filename_prefix: "sheet" }),
  6: node("PrimitiveInt", { value: 1 }),
};
const SAMPLING = { seed: 1, steps: 1, cfg: 2, sampler: "euler", scheduler: "simple" };
const BOAT = { prompt: "a boat", negative_prompt: "", width: 16, height: 16, ...SAMPLING };
const LIMITS = { side: 512, batch: 4, steps: 10, outputs: 4, nodes: 400, bytes: 400_000 };

let arena: Awaited<ReturnType<typeof openArena>>;
beforeAll(async () => {
  arena = await openArena({ suite: "workshop" });
});
afterAll(() => arena.close());

/** One attempt's tools. `sent` gives the graph of its last job. */
async function openTools(attached = SHEET, createSurface = directSurface) {
  const surface = await createSurface({ ...arena.context.suite, editing: true });
  const setting = {
    limits: LIMITS,
    needs: LIMITS,
    turns: 1,
    inputs: [],
    earlier: [],
    asked: [],
    keep() {},
    measure: () => [],
  };
  const witness = await openWitness(arena.context.services, { trial: "test", attempt: randomUUID(), setting });
  onTestFinished(witness.close);
  const texts = attached ? { "workflow.json": JSON.stringify(attached), "notes.txt": "No workflow." } : {};
  const settle = () => witness.settle(NEVER);
  const session = await surface.open({ ...witness, checkpoint: "sandbox.safetensors", texts, settle });
  const call = (name, args) => dispatch(surface, name, args).run(session);
  const sent = async () => {
    await settle();
    return Object.values(await (await fetch(`${witness.url}/history`)).json()).at(-1)?.prompt[2];
  };
  return { call, sent, edit: (args) => call("edit_workflow", args) };
}

const set = (node, input, value) => ({ node, input, value });

test("only a suite that asks for it has the tool", async () => {
  for (const createSurface of [directSurface, builtinSurface])
    expect(JSON.stringify((await createSurface(arena.context.suite)).info)).not.toContain("edit_workflow");
});

test.each([
  { node: "1", input: "color", value: ["2", { toString: 1 }] },
  { node: "9", class_type: { toString: 1 } },
  { node: "1", remove: { toString: 1 } },
])("an object that cannot be read as text fails the call, and is no outage: %j", async (odd) => {
  const { edit } = await openTools();
  expect((await edit({ edits: [odd] })).ok).toBe(false);
});

test("sets, adds and removes, in order, and runs the result", async () => {
  const { edit, sent } = await openTools();
  const edits = [
    set("5", "images", ["9", 0]),
    { node: "9", class_type: "ImageFlip", inputs: { image: ["2", 0], flip_method: "x-axis: vertically" } },
    { node: "4", remove: true },
    set("1", "color", 1),
    set("1", "color", 2),
  ];
  expect(JSON.parse((await edit({ edits })).text)).toMatchObject({ status: "success", edited: "workflow.json" });
  const graph = await sent();
  expect(Object.keys(graph).join()).toBe("1,2,3,5,6,9");
  expect([graph[1].inputs.color, graph[5].inputs.images]).toEqual([2, ["9", 0]]);
});

test("works behind the router", async () => {
  const { call, sent } = await openTools(SHEET, builtinSurface);
  expect((await call("list_tools", {})).text).toContain("- edit_workflow: ");
  await call("call_tool", { name: "edit_workflow", args: { action: "edit", ...set("1", "color", 7) } });
  expect((await sent())[1].inputs.color).toBe(7);
});

test.each([
  ["a list as text", { edits: JSON.stringify([set("1", "color", 7)]) }, [1, "color", 7]],
  ["one edit with no list", { edits: set(1, "color", "7") }, [1, "color", 7]],
  ["an edit as the arguments", set("#1", "inputs.Color", "#000007"), [1, "color", 7]],
  ["edits by node", { edits: { 1: { inputs: { color: 7 } } } }, [1, "color", 7]],
  ["an input as a field", { edits: [{ node_id: "sky", color: 7 }] }, [1, "color", 7]],
  [
    "empty fields",
    { workflow: "", edits: [{ ...set("1", "color", 0), class_type: "", remove: false }] },
    [1, "color", 0],
  ],
  ["another name for the one file", { workflow: "attached", edits: [set("1", "color", 7)] }, [1, "color", 7]],
  ["a primitive's value alone", { edits: [{ node: "6", value: 7 }] }, [6, "value", 7]],
  ["false as text", { edits: [set("4", "switch", "False")] }, [4, "switch", false]],
  ["part of a choice", { edits: [set("ImageRotate", "rotation", 90)] }, [2, "rotation", "90 degrees"]],
  ["a link with a number for an id", { edits: [set("5", "images", [3, "0"])] }, [5, "images", ["3", 0]]],
  ["a link as text", { edits: [set("5", "images", "['3', 0]")] }, [5, "images", ["3", 0]]],
  ["a title for a link", { edits: [set("5", "images", "Sky")] }, [5, "images", ["1", 0]]],
])("takes %s", async (_name, args, [id, input, value]) => {
  const { edit, sent } = await openTools();
  expect(await edit(args)).toMatchObject({ ok: true });
  expect((await sent())[id].inputs[input]).toEqual(value);
});

test("says what to change in each edit that has no single reading, and runs nothing", async () => {
  const { edit, sent } = await openTools();
  const cases = [
    [set("77", "color", 1), 'there is no node "77"'],
    [set("Turn", "image", ["1", 0]), '2 nodes are called "Turn" (2, 3)'],
    [set("1", "colour", 1), 'node 1 (EmptyImage) has no input "colour". It has: width, height, batch_size, color'],
    [set("1", "__proto__", {}), 'node 1 (EmptyImage) has no input "__proto__"'],
    [set("1", "color", null), 'give a "value" for color'],
    [set("4", "switch", "maybe"), "switch must be true or false"],
    [set("5", "images", "6"), "images needs a link"],
    [{ node: "1", value: 3 }, 'say which "input"'],
    [{ node: "1", class_type: "ImageFlip" }, "node 1 is a EmptyImage"],
    [{ node: "9", class_type: "Flip" }, 'no class called "Flip"'],
    [{ ...set("1", "color", 1), remove: true }, 'give a "value" or "remove"'],
    [7, "write it as"],
  ];
  const { ok, text } = await edit({ edits: cases.map(([given]) => given) });
  for (const [index, [, words]] of cases.entries()) expect(text).toContain(`Edit ${index + 1}: ${words}`);
  expect([ok, await sent()]).toEqual([false, undefined]);
});

describe("nothing is lost", () => {
  test("to a wrong edit, or to the server's refusal", async () => {
    const { edit, sent } = await openTools();
    await edit({ edits: [set("1", "color", 7), set("1", "wide", 9)] });
    const refused = await edit({ edits: [set("1", "width", 9), { node: "3", remove: true }] });
    expect(refused.text).toMatch(/node 4: on_false links to 3, which is no node.*workflow "draft-2"/s);
    await edit({ workflow: "draft-2", edits: [set("4", "on_false", ["1", 0])] });
    expect((await sent())[1].inputs).toMatchObject({ color: 7, width: 9 });
  });

  test("by starting again from the file, which the reply points out", async () => {
    const { edit, sent } = await openTools();
    const { prompt_id } = JSON.parse((await edit({ edits: [set("1", "color", 7)] })).text);
    expect((await edit({ workflow: "workflow.json", edits: [] })).text).toContain("started again from workflow.json");
    expect((await sent())[1].inputs.color).toBe(255);
    await edit({ workflow: prompt_id, edits: [set("Sky", "width", 9)] });
    expect((await sent())[1].inputs).toMatchObject({ color: 7, width: 9 });
    expect((await edit({ workflow: "other", edits: [] })).text).toContain("values: workflow.json, draft-3");
  });

  test("of a whole workflow that was refused", async () => {
    const { call, edit } = await openTools(null);
    expect((await edit({ edits: [] })).text).toContain("run a whole workflow first");
    await call("run_workflow", { workflow: { ...SHEET, 2: node("ImageRotate", { image: ["1", 0] }) } });
    expect((await edit({ edits: [set("2", "rotation", "none")] })).ok).toBe(true);
  });
});

test("edits a job that another tool made", async () => {
  const { call, edit, sent } = await openTools(null);
  await call("generate_image", BOAT);
  await edit({ edits: [set("KSampler", "sampler", "heun")] });
  expect((await sent())[5].inputs).toMatchObject({ seed: 1, sampler_name: "heun" });
});

test("generate_image takes a KSampler's names, and leaves no value to chance", async () => {
  const { call, sent } = await openTools(null);
  const { sampler: _sampler, seed, ...rest } = BOAT;
  expect((await call("generate_image", rest)).text).toContain("Also give seed, sampler.");
  expect((await call("generate_image", { ...BOAT, denoise: 0.5 })).text).toContain("no argument called denoise");
  await call("generate_image", { ...rest, seed, sampler_name: "heun", denoise: 1, batch_size: "1" });
  expect((await sent())[5].inputs.sampler_name).toBe("heun");
});

test("replies about 400 nodes with 128 faults are whole, and name every fault", async () => {
  const graph = { 1: SHEET[1], 400: node("SaveImage", { images: ["399", 0], filename_prefix: "sheet" }) };
  const faulty = Array.from({ length: 128 }, (_, index) => 3 * index + 2);
  for (let id = 2; id < 400; id++) {
    const flip_method = faulty.includes(id) ? "sideways" : "x-axis: vertically";
    graph[id] = node("ImageFlip", { image: [String(id - 1), 0], flip_method });
  }
  const { edit } = await openTools(graph);
  const refused = await edit({ edits: [] });
  expect(refused.text.match(/Value not in list/g)).toHaveLength(128);
  expect(refused.text).toMatch(/further edits\.\nValid flip_method values: .*one of them\.$/);
  const wrong = await edit({ edits: Array(1_000).fill(set("2", "method", "x")) });
  expect(wrong.text).toMatch(/and \d+ more\nCall again .*corrected\.$/);
  expect((await edit({ edits: faulty.map((id) => set(id, "flip_method", "horizontally")) })).ok).toBe(true);
  expect(Math.max(refused.text.length, wrong.text.length)).toBeLessThan(MAX_RESULT_CHARS);
});

test("behind the router, a workflow that is too long to show can still be edited", async () => {
  const { call, sent } = await openTools(
    { ...SHEET, 7: node("CLIPTextEncode", { text: "long ".repeat(5_000) }) },
    builtinSurface,
  );
  const route = async (name, args) => JSON.parse((await call("call_tool", { name, args })).text);
  await route("edit_workflow", { action: "edit", edits: [] });
  await sent();
  const [{ asset_id }] = (await route("get_image", { action: "list_assets" })).assets;
  expect((await route("get_image", { action: "asset_metadata", asset_id })).workflow).toContain("Too long to show");
});
