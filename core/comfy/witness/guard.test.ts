import { describe, expect, onTestFinished, test } from "vitest";
import { openArena, run, served } from "../../../test/support/arena.ts";
import { at, choose, flatten, image, mask, n, preview, resize, rig } from "../../../test/support/node-graphs.ts";
import { resolve } from "../../tasks/graph/graph.ts";
import { checkpointsOf, isSampler, lineage, positiveTexts, scheduleOf } from "../../tasks/graph/sampling.ts";
import { call, render } from "../../tasks/moves.ts";
import { createToolContext } from "../../tools/builtin/action.ts";
import { nodeInfo, searchNodes } from "../../tools/builtin/nodes.ts";
import { create_workflow } from "../../tools/builtin/render.ts";
import { validate } from "../../tools/builtin/validate.ts";
import { startSandbox } from "../sandbox/sandbox.ts";
import { txt2img } from "../workflows.ts";
import { typeGraph } from "./guard.ts";
import { openWitness } from "./witness.ts";

const MATCH = "COMFY_MATCHTYPE_V3";
const core = (required, output, more) => ({ input: { required }, output, python_module: "comfy_extras.x", ...more });
const matching = (allowed_types) => [MATCH, { template: { template_id: "t", allowed_types } }];
const mode = (key, required) => ({ key, inputs: { required } });
const SIDE = ["INT", { default: 512, min: 0, max: 16_384 }];

/** Classes in the forms of today's ComfyUI, laid over the sandbox's. */
const CLASSES = {
  ResizeImageMaskNode: core(
    {
      input: matching("IMAGE,MASK"),
      resize_type: [
        "COMFY_DYNAMICCOMBO_V3",
        {
          options: [
            mode("scale dimensions", { width: SIDE, height: SIDE }),
            mode("scale width", { width: SIDE }),
            mode("match size", { match: ["IMAGE,MASK", {}] }),
          ],
        },
      ],
      scale_method: ["COMBO", { options: ["area", "bicubic"], default: "area", tooltip: "How to interpolate." }],
    },
    [MATCH],
    {
      output_matchtypes: ["t"],
      output_name: ["resized"],
      category: "image/transform",
      search_aliases: ["shrink"],
      description: "Changes a size.",
    },
  ),
  BatchImagesNode: core(
    {
      images: [
        "COMFY_AUTOGROW_V3",
        { template: { input: { required: { image: ["IMAGE", {}] } }, prefix: "image", min: 1, max: 50 } },
      ],
    },
    ["IMAGE"],
  ),
  ComfySwitchNode: core({ switch: ["BOOLEAN", {}], on_false: matching("*"), on_true: matching("*") }, [MATCH]),
  ImageCropV2: core({ image: ["IMAGE"], crop_region: ["BOUNDING_BOX", {}] }, ["IMAGE"]),
  SolidMask: core({ value: ["FLOAT"], width: SIDE, height: SIDE }, ["MASK"]),
  ImageBlend: core(
    { image1: ["IMAGE"], image2: ["IMAGE"], blend_factor: ["FLOAT"], blend_mode: [["normal", "screen"]] },
    ["IMAGE"],
  ),
  SeedNode: core({ seed: ["INT"] }, ["INT"]),
  KSamplerSelect: core({ sampler_name: [Array.from({ length: 45 }, (_, index) => `s${index}`)] }, ["SAMPLER"]),
  VAELoader: core({ vae_name: [Array.from({ length: 150 }, (_, index) => `v${index}`)] }, ["VAE"]),
  Painter: core({ mask: ["STRING"] }, ["IMAGE", "MASK"]),
  Sepia: {
    input: { required: { image: ["IMAGE"] }, optional: { tone: ["FLOAT", { max: 1 }] } },
    output: ["IMAGE"],
    python_module: "custom_nodes.x",
  },
};

/** A sandbox whose class descriptions `rewrite` may change. */
async function serverWith(rewrite = () => undefined) {
  const sandbox = await startSandbox();
  onTestFinished(sandbox.close);
  const paths = [];
  const { url } = await served(async (request) => {
    const { pathname, search } = new URL(request.url);
    paths.push(pathname);
    const body = request.method === "POST" ? await request.blob() : undefined;
    const answer = await fetch(sandbox.url + pathname + search, { method: request.method, body });
    if (!pathname.startsWith("/object_info")) return new Response(answer.body, { status: answer.status });
    const name = pathname.split("/")[2];
    const described = Object.hasOwn(CLASSES, name) ? { [name]: CLASSES[name] } : await answer.json();
    return rewrite(name, described) ?? Response.json(described);
  });
  return { url, paths };
}

async function arenaWith(rewrite, allowNodes = []) {
  const server = await serverWith(rewrite);
  const arena = await openArena({ comfyui: server.url });
  onTestFinished(arena.close);
  const witness = await openWitness({ ...arena.target.services, allowNodes }, { trial: "t", attempt: "a" });
  onTestFinished(witness.close);
  const context = createToolContext({ ...witness, checkpoint: "sandbox.safetensors" });
  const typed = (graph) => typeGraph(graph, arena.target.services.classOf, allowNodes);
  return { ...arena, ...context, context, paths: server.paths, typed };
}

const { model, decode, sample, text } = rig("sandbox.safetensors");
const small = image(64, 64);
const emptyLatent = n("EmptyLatentImage", { width: 64, height: 64, batch_size: 1 });
const painted = (more) => decode(sample({ latent_image: emptyLatent, ...more }));

describe("the guard", () => {
  test.each([
    ["Painter", n("Painter", { mask: "private.png" }), /Painter is not among.*SolidMask.*--allow-nodes/],
    ["a custom node", n("Sepia", { image: small }), /Sepia is a custom node.*--allow-nodes/],
    ["a dotted size", resize(small, "scale width", { width: 8192 }), /limit is 2048/],
    [
      "a batch that grows",
      n("BatchImagesNode", { "images.image0": image(8, 8, 4), "images.image7": small }),
      /batch of 5/,
    ],
    ["a wrapped size", image({ __value__: 8192 }, 8), /limit is 2048/],
    ["a wrapped link", image({ __value__: ["0", 0] }, 8), /plain value or a link/],
    [
      "a wrapped box",
      n("ImageCropV2", { image: small, crop_region: { __value__: { __value__: 1 } } }),
      /plain value or a link/,
    ],
    ["an object for a number", image({ width: 8 }, 8), /plain value or a link/],
    [
      "a mask for an image, through a switch",
      choose(true, mask(8, 8), small),
      /needs IMAGE, but its link carries MASK/,
    ],
    ["a fraction for a size, through a switch", image(choose(true, 0.5, 8), 8), /needs INT/],
    [
      "a choice that is none, through a switch",
      painted({ sampler_name: choose(true, "x", "euler") }),
      /one of its choices/,
    ],
  ])("refuses %s, and the server never sees it", async (_name, root, message) => {
    const { comfy, paths } = await arenaWith();
    const response = await comfy.post("/prompt", { prompt: flatten(preview(root)) });
    expect((await response.json()).error.message).toMatch(message);
    expect(paths).not.toContain("/prompt");
  });

  test("names a class that the server lacks, with the nearest that it has", async () => {
    const { typed } = await arenaWith();
    const refusal = await typed(flatten(n("ImageScaler"))).catch((error) => error);
    expect(refusal.missing).toBe("ImageScaler");
    expect(refusal.message).toMatch(/no class ImageScaler.*may run: ImageScale,/);
    await expect(typed(flatten(n("Painter")))).rejects.toHaveProperty("missing", undefined);
  });

  test("refuses a huge graph without asking about its classes", async () => {
    const huge = flatten(...Array.from({ length: 401 }, () => n("Any")));
    await expect(typeGraph(huge, () => Promise.reject(new Error("asked")))).rejects.toThrow(/at most 400 nodes/);
  });

  test("keeps only the dotted inputs of the chosen mode", async () => {
    const { typed } = await arenaWith();
    const graph = await typed(flatten(resize(small, "scale width", { width: 8, height: 9999 })));
    expect(Object.keys(graph[0].inputs)).toEqual(["input", "resize_type", "scale_method", "resize_type.width"]);
  });

  test("gives a match-type output the type of what feeds it, and leaves a cycle untyped", async () => {
    const { typed } = await arenaWith();
    const graph = flatten(resize(choose(false, small, mask(8, 8)), "scale width", { width: 8 }));
    graph.loop = { class_type: "ComfySwitchNode", inputs: { switch: true, on_true: ["loop", 0] } };
    expect(await typed(graph)).toMatchObject({ 0: { outputs: ["MASK"] }, loop: { outputs: [MATCH] } });
  });

  test("keeps an allowed class's undeclared inputs, objects and lists, as sent and as the history has them", async () => {
    const { typed } = await arenaWith(undefined, ["Sepia"]);
    const inputs = { extra: { on: true }, curve: { __value__: [1, 2, 3] } };
    expect((await typed(flatten(n("Sepia", inputs))))[0].inputs).toEqual(inputs);
    expect((await typed(flatten(n("Sepia", { ...inputs, curve: [1, 2, 3] }))))[0].inputs).toEqual(inputs);
  });
});

describe("a check that reads a graph", () => {
  const samplersBehind = async (root) => {
    const graph = await (await arenaWith()).typed(flatten(preview(root)));
    return { graph, samplers: lineage(graph, graph[0].inputs.images).filter(isSampler) };
  };

  test.each([
    ["a resize", resize(painted(), "scale width", { width: 8 }), 1],
    ["a batch", n("BatchImagesNode", { "images.image0": small, "images.image1": painted() }), 1],
    ["the chosen branch of a switch", choose(true, painted(), small), 1],
    [
      "a blend that covers them, with its mode by link",
      n("ImageBlend", {
        image1: painted(),
        image2: small,
        blend_factor: 1,
        blend_mode: choose(true, "normal", "screen"),
      }),
      0,
    ],
    ["the other branch", choose(false, painted(), small), 0],
    ["a picture that lends only its size", resize(small, "match size", { match: painted() }), 0],
  ])("counts the samplers behind %s", async (_name, root, count) => {
    expect((await samplersBehind(root)).samplers).toHaveLength(count);
  });

  test("reads prompts, models and values through switches", async () => {
    const { graph, samplers } = await samplersBehind(
      painted({
        positive: choose(false, text("a cat"), text(choose(true, "a dog", "a hen"))),
        model: choose(true, model, rig("other.safetensors").model),
        steps: choose(true, 7, 9),
        seed: n("SeedNode", { seed: 42 }),
      }),
    );
    const [sampler] = samplers;
    expect(positiveTexts(graph, sampler).flat()).toEqual(["a dog"]);
    expect(checkpointsOf(graph, sampler)).toEqual(["sandbox.safetensors"]);
    expect(scheduleOf(graph, sampler).steps).toBe(7);
    expect(resolve(graph, sampler.inputs.seed)).toBe(42);
  });
});

describe("the list of classes", () => {
  test("holds what may run, and asks the server about each class once", async () => {
    const { comfy, paths } = await arenaWith(undefined, ["Sepia"]);
    paths.length = 0;
    await comfy.request("/object_info");
    const names = Object.keys(await (await comfy.request("/object_info")).json());
    expect(names).toEqual(expect.arrayContaining(["KSampler", "ComfySwitchNode", "Sepia"]));
    expect(names).not.toContain("Painter");
    expect(paths).not.toContain("/object_info");
    expect(paths).toEqual([...new Set(paths)]);
  });

  test("has an allowed class whose bound Python wrote as Infinity", async () => {
    const infinite = (name, described) =>
      name === "Sepia" ? new Response(JSON.stringify(described).replace('"max":1', '"max":Infinity')) : undefined;
    const { comfy } = await arenaWith(infinite, ["Sepia"]);
    expect((await nodeInfo("Sepia", comfy)).inputs).toEqual({ image: "IMAGE", tone: "FLOAT; optional" });
  });
});

describe("a pack that spoils the server's descriptions", () => {
  test("by stamping its module on core classes stops no run", async () => {
    const { url } = await serverWith((name, described) => {
      if (described[name]) described[name] = { ...described[name], python_module: "custom_nodes.pack" };
    });
    const { results } = await run({ comfyui: url, models: "baseline:oracle", scenarios: "generate" });
    expect(results.map(({ verdict }) => verdict)).toEqual(["PASS"]);
  });

  test.each([
    ["a core class is still held to the limits", painted({ steps: 5_000 }), /limit is 100/],
    ["the pack's second name for it is refused", n("PackSampler"), /PackSampler is a custom node/],
  ])("by stamping them: %s", async (_name, root, message) => {
    const { comfy } = await arenaWith((name, described) => {
      if (name === "PackSampler") described[name] = core({}, ["LATENT"]);
      if (described[name]) described[name] = { ...described[name], python_module: "custom_nodes.pack" };
    });
    const response = await comfy.post("/prompt", { prompt: flatten(preview(root)) });
    expect((await response.json()).error.message).toMatch(message);
  });

  test("by taking a core class away is not blamed on the checkpoint", async () => {
    const { url } = await serverWith((name) => (name === "VAEDecode" ? Response.json({}) : undefined));
    await expect(run({ comfyui: url, models: "baseline:oracle" })).rejects.toThrow(
      /^This ComfyUI cannot run a plain text-to-image graph.*no class VAEDecode/,
    );
  });

  function* careful(said, params, checkpoint) {
    const workflow = txt2img({ checkpoint, prompt: "a boat" });
    said.push(
      yield* call("create_workflow", "validate", { workflow }),
      yield* call("create_workflow", "node_info", { node_type: "ksampl" }),
      yield* call("create_workflow", "node_info", { node_type: "Broken" }),
      yield* call("enqueue_workflow", "enqueue", { workflow: { ...workflow, 9: n("Broken") } }),
    );
    return { prompt_id: yield* render(params) };
  }

  test.each([
    ["a 500", () => new Response("Server got itself in trouble", { status: 500 })],
    ["invalid JSON", () => new Response('{"Broken": {"input": {"required": {"x": ["FLOAT", {"max": Infinity}]}}}}')],
  ])("with %s costs no attempt", async (_name, broken) => {
    const { play } = await arenaWith((name) => (name === undefined || name === "Broken" ? broken() : undefined));
    const said = [];
    const { result } = await play("generate", (...task) => careful(said, ...task));
    expect(result.verdict).toBe("PASS");
    expect(said).toEqual(
      [/"valid":true/, /KSampler/, /Broken is a custom node/, /Broken is a custom node/].map((text) =>
        expect.stringMatching(text),
      ),
    );
  });

  test("is told from a server that describes nothing, which is ERROR", async () => {
    const { play } = await arenaWith(() => new Response("", { status: 500 }));
    const { result } = await play("generate", function* () {
      return yield* call("enqueue_workflow", "enqueue", { workflow: { 9: n("Broken") } });
    });
    expect(result.verdict).toBe("ERROR");
  });
});

describe("validate", () => {
  const shown = (root) => flatten(preview(root));
  test.each([
    ["dotted and multi-type inputs", resize(small, "match size", { match: mask(8, 8) })],
    ["match-type links", choose(true, resize(small, "scale width", { width: "8" }), small)],
    ["an input that grows", n("BatchImagesNode", { "images.image0": small, "images.image1": small })],
    ["an optional input left out", n("Sepia", { image: small })],
  ])("accepts %s", async (_name, root) => {
    const { comfy } = await arenaWith(undefined, ["Sepia"]);
    expect(await validate(shown(root), comfy)).toEqual({ valid: true, problems: [] });
  });

  test.each([
    ["a missing dotted input", resize(small, "scale dimensions", { width: 8 }), /resize_type.height is missing/],
    ["a missing first slot", n("BatchImagesNode", { "images.image1": small }), /images.image0 is missing/],
    ["an optional input out of range", n("Sepia", { image: small, tone: 2 }), /tone must be at most 1/],
    ["a wrong link", resize(small, "match size", { match: at(model, 2) }), /type IMAGE,MASK/],
    ["a wrong type behind a match-type link", resize(mask(8, 8), "scale width", { width: 8 }), /carries MASK/],
    ["a class that may not run", n("Painter"), /SolidMask/],
  ])("reports %s", async (_name, root, problem) => {
    const { comfy } = await arenaWith(undefined, ["Sepia"]);
    expect(await validate(shown(root), comfy)).toEqual({ valid: false, problems: [expect.stringMatching(problem)] });
  });

  test("only warns of what the server would ignore", async () => {
    const { comfy } = await arenaWith();
    const graph = flatten(preview(resize(small, "scale width", { width: 8, height: 8 })), n("KSampler"));
    expect(await validate(graph, comfy)).toMatchObject({
      valid: true,
      warnings: [expect.stringMatching(/resize_type.height is ignored/), expect.stringMatching(/feeds no output/)],
    });
  });
});

describe("the node tools", () => {
  test("describe dynamic inputs by the names to send", async () => {
    const { comfy } = await arenaWith();
    expect(await nodeInfo("ResizeImageMaskNode", comfy)).toEqual({
      class_type: "ResizeImageMaskNode",
      description: "Changes a size.",
      inputs: {
        input: "IMAGE or MASK",
        resize_type: ["scale dimensions", "scale width", "match size"],
        "resize_type.width":
          'INT; default 512; 0 to 16384; only when resize_type is "scale dimensions" or "scale width"',
        "resize_type.height": 'INT; default 512; 0 to 16384; only when resize_type is "scale dimensions"',
        "resize_type.match": 'IMAGE or MASK; only when resize_type is "match size"',
        scale_method: ["area", "bicubic"],
      },
      notes: { scale_method: 'default "area"; How to interpolate.' },
      outputs: ["0: the type of input (resized)"],
    });
    expect((await nodeInfo("BatchImagesNode", comfy)).inputs).toEqual({
      "images.image0": "IMAGE; give more as images.image1 to images.image49",
    });
  });

  test("list every sampler, and say when a list is cut", async () => {
    const { comfy } = await arenaWith();
    expect((await nodeInfo("KSamplerSelect", comfy)).inputs.sampler_name).toHaveLength(45);
    expect((await nodeInfo("VAELoader", comfy)).notes).toEqual({ vae_name: "the first 100 of 150 choices" });
  });

  test("give the guard's advice on a class that may not run", async () => {
    const { comfy, context } = await arenaWith();
    await expect(nodeInfo("Painter", comfy)).rejects.toThrow(/SolidMask.*--allow-nodes/);
    expect((await searchNodes.run({ query: "Painter" }, context)).note).toMatch(/SolidMask/);
  });

  test("find a class by its alias, ahead of those with fewer of the words", async () => {
    const { context } = await arenaWith();
    expect((await searchNodes.run({ query: "shrink masks" }, context)).classes[0]).toBe(
      "ResizeImageMaskNode(input: IMAGE|MASK, resize_type: choice, scale_method: choice) -> the type of input",
    );
  });

  test("list every class by category", async () => {
    const { context } = await arenaWith();
    expect((await searchNodes.run({}, context)).categories["image/transform"]).toContain("ResizeImageMaskNode");
  });

  test("say that img2img ignores a size, in a graph that is still valid", async () => {
    const { comfy, context } = await arenaWith();
    const params = { image_path: "a.png", width: 64 };
    const graph = await create_workflow.actions.create.run({ template: "img2img", params }, context);
    expect(JSON.stringify(graph)).toContain("ignores width and height");
    expect((await validate(graph, comfy)).valid).toBe(true);
  });
});
