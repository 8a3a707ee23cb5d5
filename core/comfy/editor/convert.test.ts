import { describe, expect, test } from "vitest";
import { editorWorkflow, editorNode as n, subgraph } from "../../../test/support/editor-files.ts";
import { convertWorkflow } from "./convert.ts";

const core = (required, optional) => ({ input: { required, optional }, output: [], python_module: "nodes" });
const CLASSES = {
  Load: core({ name: [["a", "b"]] }),
  Prompt: core({ text: ["STRING", { dynamicPrompts: true }] }),
  Sample: core({ seed: ["INT"], steps: ["INT", { default: 20 }], image: ["IMAGE"], mask: ["MASK"] }),
  Batch: core({
    images: ["COMFY_AUTOGROW_V3", { template: { input: { required: { image: ["IMAGE"] } }, prefix: "image", max: 9 } }],
  }),
  Crop: core({ box: ["BOUNDING_BOX"], colors: ["COLORS"], count: ["INT", { forceInput: true }], pad: ["INT"] }),
  CustomCombo: core({ choice: ["COMBO", { options: [] }] }),
  Resize: core({
    by: [
      "COMFY_DYNAMICCOMBO_V3",
      {
        options: [
          { key: "factor", inputs: { required: { factor: ["FLOAT"] } } },
          { key: "size", inputs: { required: { width: ["INT"], height: ["INT"] } } },
        ],
      },
    ],
    method: [["area", "bicubic"]],
  }),
  Stack: { ...core({ weight: ["FLOAT"] }), python_module: "custom_nodes.stack" },
};
const MUTED = { mode: 2 };
const BYPASSED = { mode: 4 };

const convert = (nodes, subgraphs) => convertWorkflow(editorWorkflow(nodes, subgraphs), async (name) => CLASSES[name]);
async function inputsOf(nodes, subgraphs) {
  const { graph, faults } = await convert(nodes, subgraphs);
  expect([...faults.values()]).toEqual([]);
  return Object.fromEntries(Object.entries(graph).map(([id, { inputs }]) => [id, inputs]));
}

describe("a node's values", () => {
  test.each([
    ["pass over a seed's control", "Sample", [7, "fixed", 4], { seed: 7, steps: 4 }],
    ["need no such control", "Sample", [7, 4], { seed: 7, steps: 4 }],
    ["take the default of a newer widget", "Sample", [7, "fixed"], { seed: 7, steps: 20 }],
    [
      "follow a choice",
      "Resize",
      ["size", 8, 9, "bicubic"],
      { by: "size", "by.width": 8, "by.height": 9, method: "bicubic" },
    ],
    [
      "leave out sockets, and wrap lists",
      "Crop",
      [{ x: 1 }, 1, 0, 0, 0, ["#fff"], 5],
      { box: { x: 1 }, colors: { __value__: ["#fff"] }, pad: 5 },
    ],
    [
      "hold a custom combo's options",
      "CustomCombo",
      ["y", 0, "x", "y", ""],
      { choice: "y", index: 1, option1: "x", option2: "y", option3: "" },
    ],
    ["may be saved by name", "Stack", { weight: 2, preview: {} }, { weight: 2 }],
    ["lose a prompt's comments", "Prompt", ["a /* b */{c} \\{d\\} \\(e\\) // f"], { text: "a c {d} \\(e\\) " }],
  ])("%s", async (_name, type, values, inputs) => {
    expect(await inputsOf([n(1, type, values)])).toEqual({ 1: inputs });
  });

  test("have the first of a prompt's options, which is reported", async () => {
    const { graph, drawn } = await convert([n(1, "Prompt", ["a {{red|tan} hat|{x|y} cap}!"]), n(2, "Prompt", ["a|b"])]);
    expect([graph[1].inputs.text, graph[2].inputs.text, drawn]).toEqual(["a red hat!", "a|b", ["1"]]);
  });
});

describe("links", () => {
  test("pass through reroutes and setters, and take a primitive's value", async () => {
    const inputs = await inputsOf([
      n(1, "Load", ["a"]),
      n(2, "Reroute", [], { "": "1.1" }),
      n(3, "SetNode", ["photo"], { IMAGE: "2.0" }),
      n(4, "GetNode", ["photo"]),
      n(5, "PrimitiveNode", [9, "fixed"]),
      n(6, "Note", ["hello"]),
      n(7, "Sample", [1, "fixed", 2], { image: "4.0", steps: "5.0" }),
      n(8, "Batch", [], { "images.image0": "7.0", "images.image1": "1.0" }),
    ]);
    expect(inputs).toEqual({
      1: { name: "a" },
      7: { seed: 1, steps: 9, image: ["1", 1] },
      8: { "images.image0": ["7", 0], "images.image1": ["1", 0] },
    });
  });

  test("pass through a bypassed node by type, and end at a muted one", async () => {
    const inputs = await inputsOf([
      n(1, "Load", ["a"]),
      n(2, "Sample", [], { mask: "1.1 MASK", image: "1.0 IMAGE" }, BYPASSED),
      n(3, "Load", ["a"], {}, MUTED),
      n(4, "Sample", [1, "fixed", 2], { mask: "2.0 MASK", image: "3.0 IMAGE", steps: "3.0 INT" }),
    ]);
    expect(inputs).toEqual({ 1: { name: "a" }, 4: { seed: 1, steps: 2, mask: ["1", 1] } });
  });
});

describe("subgraphs", () => {
  const inner = subgraph(
    "inner",
    ["image", "steps"],
    [n(20, "Sample", [1, "fixed", 2], { image: "in.0", steps: "in.1" })],
    ["20.0"],
  );
  const outer = subgraph(
    "outer",
    ["count", "image"],
    [n(10, "inner", [3], { image: "in.1", steps: "in.0" })],
    ["10.0"],
  );

  test("nest, and each use has its own values", async () => {
    const nodes = [n(1, "Load", ["a"]), n(2, "outer", [4], { image: "1.0" }), n(3, "outer", [], { image: "2.0" })];
    expect(await inputsOf(nodes, [inner, outer])).toEqual({
      1: { name: "a" },
      "2:10:20": { seed: 1, steps: 4, image: ["1", 0] },
      "3:10:20": { seed: 1, steps: 3, image: ["2:10:20", 0] },
    });
  });

  test("take the values that an older editor listed by widget", async () => {
    const proxyWidgets = [
      ["20", "seed"],
      ["20", "control_after_generate"],
      ["-1", "steps"],
    ];
    const nodes = [n(1, "inner", [8, null, 9], {}, { properties: { proxyWidgets } })];
    expect(await inputsOf(nodes, [inner])).toEqual({ "1:20": { seed: 8, steps: 9 } });
  });

  test("are passed over when bypassed", async () => {
    const nodes = [
      n(1, "Load", ["a"]),
      n(2, "inner", [], { image: "1.0" }, BYPASSED),
      n(3, "Batch", [], { "images.image0": "2.0" }),
    ];
    expect(await inputsOf(nodes, [inner])).toEqual({ 1: { name: "a" }, 3: { "images.image0": ["1", 0] } });
  });

  test("get new ids for those that the workflow has", async () => {
    expect(Object.keys(await inputsOf([n(20, "inner")], [inner]))).toEqual(["20:21"]);
  });
});

describe("what cannot be converted", () => {
  const doubling = Array.from({ length: 40 }, (_, level) =>
    subgraph(`s${level}`, [], [n(1, `s${level + 1}`), n(2, `s${level + 1}`)]),
  );
  test.each([
    [
      [n(1, "a")],
      [subgraph("a", [], [n(2, "b")]), subgraph("b", [], [n(3, "a")])],
      'node 1:2:3 (subgraph "a") holds itself',
    ],
    [[n(1, "s0")], doubling, "past the limit of 5000 nodes"],
    [[n(1, "Load"), n(1, "Load")], [], "node 1 (Load) has the id of another node"],
    [[n(1, "Anything Everywhere")], [], "makes links that only the editor can follow"],
    [[n(1, 5)], [], "nodes[0].type"],
  ])("is refused whole (%#)", async (nodes, subgraphs, cause) => {
    await expect(convert(nodes, subgraphs)).rejects.toThrow(cause);
  });

  test("has a cure of its own if a subgraph holds itself, which the editor cannot export", async () => {
    await expect(convert([n(1, "a")], [subgraph("a", [], [n(2, "a")])])).rejects.toMatchObject({
      cure: expect.stringContaining("Take the node out"),
    });
  });

  test.each([
    [[n(1, "Fancy")], "node 1 (Fancy) is of a class that the server lacks"],
    [[n(1, "workflow>mine")], "is a group node"],
    [[n(1, "Sample", [1, "fixed", "euler"])], 'has "euler" for steps'],
    [[n(1, "Stack", [1, { lora: "a" }])], "only its pack's code"],
    [[n(1, "Sample", [], { image: "9.0" })], "image, that comes from node 9, which the file lacks"],
    [[n(1, "Sample", [], { image: "2.0" }), n(2, "Reroute", [], { "": "2.0" })], "run in a circle"],
    [[n(1, "Sample", [], { image: "2.0" }), n(2, "GetNode", ["x"])], "exactly one SetNode"],
  ])("is a fault of its node (%#)", async (nodes, cause) => {
    expect((await convert(nodes)).faults.get("1")).toContain(cause);
  });
});
