import { afterAll, beforeAll, expect, test } from "vitest";
import { drawGeometry, renderOn } from "../../../test/support/geometry.ts";
import { causesOf } from "../client.ts";
import { txt2img } from "../workflows.ts";
import { type Sandbox, startSandbox } from "./sandbox.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox.close());

// What ComfyUI 0.33.0 makes of these graphs. The live tests compare many more.
test.each([
  [0, "69bb228797343239"],
  [1, "b327c790b1d01add"],
  [2, "324981814254d9cb"],
  [3, "93a33c06592401d6"],
  [4, "8723832674c3b6c6"],
  [5, "ca6416e9f61e2146"],
  [34, "44cac02d8a672e1e"],
  [52, "8dcd5496d84e5d8b"],
  // In these, a sum of Lanczos's lies just under a half.
  [57, "8144cc62912be420"],
  [103, "777fb8b5af5d708e"],
])("geometry %i has a real server's pixels", async (seed, pixels) => {
  const { pictures } = await renderOn(sandbox.url, drawGeometry(seed));
  expect(pictures[0].pixels.slice(0, 16)).toBe(pixels);
});

/** Steps are nested lists, `[class, inputs]`, around a render. */
function buildGraph(steps) {
  const { 7: _saver, ...graph } = txt2img({
    checkpoint: "sandbox.safetensors",
    prompt: "a",
    width: 32,
    height: 32,
    seed: 1,
  });
  const add = (step) => {
    if (step === RENDER) return ["6", 0];
    if (!Array.isArray(step)) return step;
    const inputs = Object.fromEntries(Object.entries(step[1]).map(([name, value]) => [name, add(value)]));
    const id = `n${Object.keys(graph).length}`;
    graph[id] = { class_type: step[0], inputs };
    return [id, 0];
  };
  const images = add(steps);
  return { ...graph, out: { class_type: "PreviewImage", inputs: { images } } };
}
const paint = async (steps) => (await renderOn(sandbox.url, buildGraph(steps))).pictures[0]?.pixels;

const RENDER = Symbol("render");
const solid = (color, side = 32) => ["EmptyImage", { width: side, height: side, batch_size: 1, color }];
const flip = (image) => ["ImageFlip", { image, flip_method: "x-axis: vertically" }];
const mirror = (image) => ["ImageFlip", { image, flip_method: "y-axis: horizontally" }];
const turn = (image, degrees) => ["ImageRotate", { image, rotation: `${degrees} degrees` }];
const stitch = (image1, direction, image2) => [
  "ImageStitch",
  { image1, image2, direction, match_image_size: true, spacing_width: 0, spacing_color: "white" },
];
const [RED, BLUE] = [solid(0xff0000), solid(0xff)];

test.each([
  ["two flips and a half turn", flip(mirror(RENDER)), turn(RENDER, 180)],
  ["a stitch from either side", stitch(RENDER, "right", RED), stitch(RED, "left", RENDER)],
  [
    "a sheet by rows and by columns",
    stitch(stitch(RENDER, "right", RED), "down", stitch(BLUE, "right", RENDER)),
    stitch(stitch(RENDER, "down", BLUE), "right", stitch(RED, "down", RENDER)),
  ],
  [
    "a switch, whose other side would fail, and its chosen side",
    ["ComfySwitchNode", { switch: false, on_false: RENDER, on_true: solid(0, 16_384) }],
    RENDER,
  ],
])("%s give one picture", async (_name, one, other) => {
  expect(await paint(one)).toBe((await paint(other)) ?? "a picture");
});

test("every flip and turn of a render shows", async () => {
  const turns = [RENDER, flip(RENDER)].flatMap((image) => [image, ...[90, 180, 270].map((by) => turn(image, by))]);
  expect(new Set(await Promise.all(turns.map(paint))).size).toBe(8);
});

test("a batch that would not fit in memory fails its job, and not the process", async () => {
  const many = ["RepeatImageBatch", { image: solid(0, 512), amount: 4096 }];
  const { reply } = await renderOn(sandbox.url, buildGraph(flip(many)));
  expect(await (await fetch(`${sandbox.url}/history/${reply.prompt_id}`)).text()).toContain("out of memory");
});

test("a refusal names every fault, in a real server's words", async () => {
  const { reply } = await renderOn(sandbox.url, buildGraph(stitch(turn(solid(-1), 45), "up", ["ImageInvert", {}])));
  expect(causesOf(reply).map((cause) => cause.replace(/^node \w+ /, ""))).toEqual([
    "(EmptyImage): Value -1 smaller than min of 0: color",
    "(ImageRotate): Value not in list: rotation: '45 degrees' not in ['none', '90 degrees', '180 degrees', '270 degrees']",
    "(ImageInvert): Required input is missing: image",
  ]);
});
