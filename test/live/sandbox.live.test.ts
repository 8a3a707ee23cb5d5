import { afterAll, beforeAll, expect, test } from "vitest";
import { causesOf } from "../../core/comfy/client.ts";
import { startSandbox } from "../../core/comfy/sandbox/sandbox.ts";
import { txt2img } from "../../core/comfy/workflows.ts";
import { KIT } from "../../core/tasks/suites/workshop/kit.ts";
import { drawGeometry, renderOn } from "../support/geometry.ts";
import { SERVER } from "./setup.ts";

let sandbox: Awaited<ReturnType<typeof startSandbox>>;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox.close());

const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);
const onBoth = (graph) => Promise.all([renderOn(SERVER.comfyui, graph), renderOn(sandbox.url, graph)]);

async function largestDifference(graph) {
  const [real, own] = (await onBoth(graph)).map(({ pictures }) => pictures);
  const sizes = (pictures) => pictures.map(({ width, height }) => [width, height]);
  expect(real.length).toBeGreaterThan(0);
  expect(sizes(own)).toEqual(sizes(real));
  const gaps = real.map(({ data }, index) =>
    data.reduce((most, value, at) => Math.max(most, Math.abs(value - own[index].data[at])), 0),
  );
  return Math.max(...gaps);
}

test.each(seeds(150))("geometry %i has the real server's pixels", async (seed) => {
  expect(await largestDifference(drawGeometry(seed))).toBe(0);
});

test.each(seeds(50))("interpolation %i is within one step of the real server's", async (seed) => {
  expect(await largestDifference(drawGeometry(seed, { isSmooth: true }))).toBeLessThanOrEqual(1);
});

test.each([
  ["a missing input", 5, { cfg: undefined }],
  ["an unknown sampler", 5, { sampler_name: "Euler" }],
  ["an unknown scheduler", 5, { scheduler: 3 }],
  ["a whole number that is too small", 5, { steps: 0 }],
  ["a fraction that is too large", 5, { denoise: 2 }],
  ["a quoted fraction for a whole number", 5, { steps: "2.5" }],
  ["a word for a fraction", 5, { cfg: "high" }],
  ["null for numbers", 5, { steps: null, cfg: null }],
  ["a link of the wrong type", 5, { positive: ["1", 0] }],
  ["a link to a choice", 5, { scheduler: ["4", 0] }],
  ["a link to no node", 6, { samples: ["99", 0] }],
  ["a saver's link to no node", 7, { images: ["99", 0] }],
  ["a link to no output", 6, { samples: ["5", 1] }],
  ["a link to no output of a newer class", 7, { images: ["8", 1] }],
  ["an unknown choice of a newer class", 8, { rotation: "90" }],
  ["a link to a choice of a newer class", 8, { rotation: ["4", 0] }],
  ["a cycle", 8, { image: ["8", 0] }],
  ["an unknown class", 8, {}, "ImageTurn"],
  ["no saver", 7, {}, "ImageInvert"],
  ["a missing file", 8, { image: "none.png" }, "LoadImage"],
])("%s is refused in the real server's words", async (_name, id, inputs, class_type) => {
  const graph = txt2img({ checkpoint: KIT.checkpoint, prompt: "a boat" });
  graph[8] = { class_type: "ImageRotate", inputs: { image: ["6", 0], rotation: "none" } };
  graph[7].inputs.images = ["8", 0];
  graph[id] = { class_type: class_type ?? graph[id].class_type, inputs: { ...graph[id].inputs, ...inputs } };
  const [real, own] = (await onBoth(graph)).map(({ reply }) => [reply.error, causesOf(reply).sort()]);
  expect(own).toEqual([{ ...real[0], extra_info: expect.anything() }, real[1]]);
});
