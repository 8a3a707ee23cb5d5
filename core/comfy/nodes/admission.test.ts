import { describe, expect, test } from "vitest";
import { at, choose, flatten, image, n, preview } from "../../../test/support/node-graphs.ts";
import { typeGraph } from "../witness/guard.ts";
import { checkLimits, GRAPH_LIMITS, runningIds } from "../witness/limits.ts";
import { admitTaskNodes, workflowsInTexts } from "./admission.ts";
import { allowedNames } from "./table.ts";

const core = (required, output, more) => ({ input: { required }, output, python_module: "comfy_extras.x", ...more });
const [INT, FLOAT, TEXT, IMAGE, VIDEO] = ["INT", "FLOAT", "STRING", "IMAGE", "VIDEO"].map((type) => [type, {}]);
const ANY = ["COMFY_MATCHTYPE_V3", { template: { template_id: "t", allowed_types: "*" } }];
const OUTPUT = { output_node: true };
const LETTERS = { input: { required: { value: ["FLOAT,INT,BOOLEAN", {}] } }, names: ["a", "b"] };

const HARMFUL = {
  Paid: [core({ image: IMAGE }, ["IMAGE"], { api_node: true }), /paid API node/],
  Custom: [core({ image: IMAGE }, ["IMAGE"], { python_module: "custom_nodes.x" }), /custom node/],
  SignsIn: [{ ...core({}, ["IMAGE"]), input: { hidden: { token: "AUTH_TOKEN_COMFY_ORG" } } }, /owner's account/],
  Learn: [core({}, ["MODEL"], { python_module: "comfy_extras.nodes_train" }), /trains/],
  KeepNotes: [core({ text: TEXT }, [], OUTPUT), /writes files/],
  SaveAudio: [core({ filename_prefix: TEXT }, [], OUTPUT), /sound alone, and only pictures and clips can be judged\.$/],
  SaveGLB: [core({ filename_prefix: TEXT }, [], OUTPUT), /a 3D model/],
  LoadSketch: [core({ index: INT }, ["IMAGE"]), /loads something other/],
  Stencil: [core({ text: ["STRING", { image_upload: true }] }, ["MASK"]), /names a file/],
  Album: [core({ folder: [["holiday", "work"]] }, ["IMAGE"]), /names a file/],
  Recall: [core({ latent_name: [["mine.latent"]] }, ["LATENT"]), /owner's files/],
  RecallNone: [core({ take: [[]] }, ["LATENT"]), /owner's files/],
  Camera: [core({ shot: ["WEBCAM", {}] }, ["IMAGE"]), /names a file/],
  Fetch: [core({ where: TEXT }, ["IMAGE"]), /may be a path or a program/],
  Format: [core({ f_string: TEXT }, ["STRING"]), /may be a path or a program/],
  Nested: [
    core({ mode: ["COMFY_DYNAMICCOMBO_V3", { options: [{ key: "k", inputs: { required: { url: TEXT } } }] }] }, [
      "MASK",
    ]),
    /an address in mode.url/,
  ],
  Tiles: [core({ image: IMAGE }, ["IMAGE"], { output_is_list: [true] }), /works on lists/],
  Anything: [core({ text: TEXT }, ["*"]), /any type/],
};

const CLASSES = {
  ...Object.fromEntries(Object.entries(HARMFUL).map(([name, [nodeClass]]) => [name, nodeClass])),
  EmptyImage: core({ width: INT, height: INT, batch_size: INT }, ["IMAGE"]),
  ImageScaleBy: core({ image: IMAGE, scale_by: FLOAT }, ["IMAGE"]),
  PreviewImage: core({ images: IMAGE }, [], OUTPUT),
  PrimitiveInt: core({ value: INT }, ["INT"]),
  PrimitiveString: core({ value: TEXT }, ["STRING"]),
  SeedNode: core({ seed: ["INT", { max: 2 ** 64 }] }, ["INT"]),
  VAELoader: core({ vae_name: [["sd/a.safetensors", "win\\b.safetensors", "pixel_space"]] }, ["VAE"]),
  ComfySwitchNode: core({ switch: ["BOOLEAN", {}], on_false: ANY, on_true: ANY }, ["COMFY_MATCHTYPE_V3"]),
  ComfyMathExpression: core({ expression: TEXT, values: ["COMFY_AUTOGROW_V3", { template: LETTERS }] }, [
    "FLOAT",
    "INT",
    "BOOLEAN",
  ]),
  CustomCombo: core({ choice: ["COMBO", { options: [] }] }, ["STRING", "INT"]),
  LoadVideo: core({ file: ["COMBO", { options: [], video_upload: true }] }, ["VIDEO"]),
  CreateVideo: core({ images: IMAGE, fps: FLOAT }, ["VIDEO"]),
  SaveVideo: core({ video: VIDEO, filename_prefix: TEXT, format: [["auto", "mp4"]] }, ["VIDEO"], OUTPUT),
  SaveWEBM: core({ images: IMAGE, filename_prefix: TEXT }, [], OUTPUT),
  Film: core({ width: INT, height: INT, length: INT }, ["IMAGE"]),
  GrainLoader: core({ model_name: [["fine.safetensors"]] }, ["GRAIN_MODEL"]),
  Grain: core(
    { image: IMAGE, passes: ["INT", { default: 1, min: 1 }], seed: INT, prompt: TEXT, model: ["GRAIN_MODEL"] },
    ["IMAGE"],
  ),
  Count: core({ image: IMAGE }, ["INT", "BOOLEAN", "STRING"]),
  Doodle: core({}, ["IMAGE"]),
};
const classOf = async (name) => CLASSES[name];

/** Puts a graph through the guard of a task with this reference. */
async function submit(root, reference = root, limits = { ...GRAPH_LIMITS, frames: 162 }) {
  const taskNodes = await admitTaskNodes([flatten(reference)], classOf);
  const graph = await typeGraph(flatten(root), classOf, [], taskNodes);
  const file = { width: 640, height: 360, frames: 48 };
  return { graph, taskNodes, ...checkLimits(graph, () => file, { limits, readable: false, taskNodes }) };
}

const small = image(64, 64);
const grain = (more, from = small) => n("Grain", { image: from, passes: 20, ...more });
const grainy = (more) => preview(grain({ model: n("GrainLoader", { model_name: "fine.safetensors" }), ...more }));
const math = (expression, a, slot = 1) => at(n("ComfyMathExpression", { expression, "values.a": a }), slot);
const counted = (slot) => at(n("Count", { image: small }), slot);
const saved = (video, more) => n("SaveVideo", { video, filename_prefix: "clips/a", format: "auto", ...more });
const film = (width, height, length) => saved(n("CreateVideo", { images: n("Film", { width, height, length }) }));

describe("a class outside the table", () => {
  test("runs, and is listed, only in a task that uses it", async () => {
    const { taskNodes } = await submit(grainy());
    expect(allowedNames([], taskNodes).slice(allowedNames([]).length)).toEqual(["Grain", "GrainLoader"]);
    await expect(submit(grainy(), preview(small))).rejects.toThrow(/Grain is not among the core nodes/);
  });

  test.each(Object.entries(HARMFUL))("is refused even in the reference if it is like %s", async (name, [, cause]) => {
    await expect(submit(n(name))).rejects.toThrow(cause);
  });

  test("is left to the owner's trust if the owner names it", async () => {
    expect((await admitTaskNodes([flatten(grain())], classOf, ["Grain"])).classes.size).toBe(0);
  });

  test("is admitted from an attached workflow, even one with a cycle and a class that is missing", async () => {
    const broken = { 1: n("Grain", { image: ["1", 0], passes: 90 }), 2: n("Gone") };
    const graphs = workflowsInTexts({ "a.json": JSON.stringify(broken), "b.json": "[1]", "c.md": "Hello" });
    const { classes, usage } = await admitTaskNodes(graphs, classOf);
    expect([...classes.keys()]).toEqual(["Grain"]);
    expect(usage.magnitudes.get("Grain/passes")).toBe(90);
  });

  test("does not count as running if it feeds no output", async () => {
    const { taskNodes } = await submit(grainy());
    const graph = await typeGraph(flatten(preview(small), grain()), classOf, [], taskNodes);
    expect(runningIds(graph, taskNodes)).toEqual(["0", "1"]);
  });
});

describe("even a reference is refused for", () => {
  const doodle = n("Doodle");
  const wider = (from) => n("ImageScaleBy", { image: from, scale_by: 8 });
  test.each([
    ...["/etc/hosts", "C:\\me\\a.txt", "~/a", "a/../../b", "https://example.com/a"].map((prompt) => [
      prompt,
      grainy({ prompt }),
      /prompt may not be a path/,
    ]),
    ["a path by link", grainy({ prompt: n("PrimitiveString", { value: "/etc/hosts" }) }), /may not be a path/],
    ["a model outside its folder", n("GrainLoader", { model_name: "a b/../../c" }), /may not be a path/],
    ["a model that a node names", n("GrainLoader", { model_name: counted(2) }), /one of its choices/],
    ["a text for a link", grainy({ model: "mine.safetensors" }), /not a text/],
    ["a text behind an open switch", grainy({ image: choose(counted(1), "a.png", small) }), /of one type/],
    ["a format that is no choice", saved(n("LoadVideo", { file: "a.mp4" }), { format: "py" }), /one of auto, mp4/],
    ["a linked number outside the class's range", grainy({ passes: n("PrimitiveInt", { value: 0 }) }), /from 1 to/],
    ["a size from an expression", preview(image(math("a * 64", 64), 8)), /4096 pixels/],
    ["a size in either branch", preview(choose(math("a > 1", 0, 2), image(4096, 8), small)), /4096 pixels/],
    ["an expression with no value", preview(image(math("abs(a ** 0.5)", -1), 8)), /no finite value/],
    ["an expression over a text", preview(image(math("int(a * 4)", "9"), 8)), /not a text/],
    ["an expression by link", preview(image(math(counted(2), 1), 8)), /plain value/],
    ["a runaway from a picture of unknown size", preview(wider(wider(doodle))), /4096 pixels/],
  ])("%s", async (_name, root, cause) => {
    await expect(submit(root)).rejects.toThrow(cause);
  });
});

describe("a model's graph", () => {
  test("may hold an address within a sentence, and any seed", async () => {
    const root = grainy({ prompt: "https://example.com on a poster", seed: 2 ** 50 });
    await expect(submit(root, grainy({ seed: 1 }))).resolves.toMatchObject({ side: 64 });
  });

  test.each([17, 40, 64])("has one bound for a number, whether the reference's is %i or near it", async (passes) => {
    const reference = grainy({ passes: math("a", passes) });
    await expect(submit(grainy({ passes: 256 }), reference)).resolves.toBeDefined();
    await expect(submit(grainy({ passes: math("a + 1", 256) }), reference)).rejects.toThrow(/from 1 to 256\./);
  });

  test.each([0, 1])("may use what only output %i of a run tells, where the reference does", async (slot) => {
    const root = preview(image(math("a * 8", counted(slot)), 8));
    await expect(submit(root)).resolves.toBeDefined();
    await expect(submit(root, preview(image(8, math("a", counted(0)))))).rejects.toThrow(/width is not known before/);
  });

  test("may not chain an admitted class far beyond the reference", async () => {
    const chain = preview(Array.from({ length: 9 }).reduce((last) => grain({}, last), small));
    await expect(submit(chain, grainy())).rejects.toThrow(/at most 8 Grain nodes/);
    await expect(submit(chain)).resolves.toBeDefined();
  });

  test("may take a costly choice only after the reference", async () => {
    const costly = grainy({ model: n("VAELoader", { vae_name: "pixel_space" }) });
    await expect(submit(costly)).resolves.toBeDefined();
    await expect(submit(costly, grainy())).rejects.toThrow(/other than pixel_space/);
  });

  test("keeps the index of a CustomCombo, which its class does not declare", async () => {
    const combo = at(n("CustomCombo", { choice: "Large", index: 2, option1: "Small" }), 1);
    await expect(submit(preview(image(math("a * 100", combo), 8)))).resolves.toMatchObject({ side: 200 });
  });
});

describe("a clip", () => {
  test("of 81 frames at 720p counts as frames, and as one picture", async () => {
    expect(await submit(film(1280, 720, 81))).toMatchObject({
      side: 1280,
      batch: 1,
      frames: 81,
      outputs: 1,
      images: 1,
    });
  });

  test("is held to its frames, and to its pixels in all", async () => {
    await expect(submit(film(64, 64, 163))).rejects.toThrow(/163 frames. The limit is 162/);
    const long = film(2048, 2048, 300);
    await expect(submit(long, long, { ...GRAPH_LIMITS, frames: 600 })).rejects.toThrow(/pixels in all/);
  });

  test("may be loaded or saved by other classes than the reference's", async () => {
    const reference = film(64, 64, 9);
    expect(await submit(saved(n("LoadVideo", { file: "a.mp4" })), reference)).toMatchObject({ side: 640, frames: 48 });
    expect(await submit(n("SaveWEBM", { images: image(8, 8, 9) }), reference)).toMatchObject({ frames: 9 });
  });

  test("in the reference gives no room to a batch of stills", async () => {
    await expect(submit(preview(image(8, 8, 9)), film(64, 64, 9))).rejects.toThrow(/batch of 9/);
  });
});

test.each([
  ["VAELoader", "vae_name", "sd\\a.safetensors", "sd/a.safetensors"],
  ["VAELoader", "vae_name", "win/b.safetensors", "win\\b.safetensors"],
  ["VAELoader", "vae_name", "sd\\gone.safetensors", "sd\\gone.safetensors"],
  ["SeedNode", "seed", JSON.parse("18446744073709551615"), "18446744073709551615"],
  ["SeedNode", "seed", "9223372036854788153", "9223372036854788153"],
])("%s's %s %s goes to the server as %s", async (name, input, given, sent) => {
  const graph = await typeGraph(flatten(n(name, { [input]: given })), classOf);
  expect(graph[0].inputs[input]).toBe(sent);
});
