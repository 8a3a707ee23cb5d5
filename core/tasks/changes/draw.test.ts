import { expect, test } from "vitest";
import { seededRandom } from "../random.ts";
import { drawChanges } from "./draw.ts";

const node = (class_type, inputs, title) => ({ class_type, inputs, ...(title && { _meta: { title } }) });

function workflow(sampler = {}, more = {}) {
  return {
    901: node("CheckpointLoaderSimple", { ckpt_name: "a.safetensors" }),
    902: node("CLIPTextEncode", { text: "a red fox", clip: ["901", 1] }, "Subject"),
    903: node("CLIPTextEncode", { text: "blurry", clip: ["901", 1] }, "Avoid"),
    904: node("EmptyLatentImage", { width: 1024, height: 576, batch_size: 1 }),
    905: node("KSampler", {
      model: ["901", 0],
      positive: ["902", 0],
      negative: ["903", 0],
      latent_image: ["904", 0],
      seed: 5,
      steps: 20,
      cfg: 7,
      sampler_name: "ddim",
      scheduler: "normal",
      denoise: 1,
      ...sampler,
    }),
    906: node("VAEDecode", { samples: ["905", 0], vae: ["901", 2] }),
    907: node("SaveImage", { images: ["906", 0], filename_prefix: "fox" }),
    ...more,
  };
}

const SEEDS = Array.from({ length: 12 }, (_, seed) => seed);
const drawAll = (graph, options) =>
  SEEDS.map((seed) => drawChanges(graph, { count: 20, random: seededRandom(seed), ...options }));
const changesOf = (graph, options) => drawAll(graph, options).flatMap(({ changes }) => changes);
const editsOf = (graph, options) => changesOf(graph, options).flatMap(({ edits }) => edits);
const touched = (graph) => new Set(editsOf(graph).map(({ node, input }) => `${node}.${input}`));
const valuesOf = (input, ...args) =>
  editsOf(...args)
    .filter((edit) => edit.input === input)
    .map(({ value }) => value);

test("a seed gives the same changes, and the workflow stays as it was", () => {
  const graph = workflow();
  const [one, other] = [1, 1].map((seed) => drawChanges(graph, { count: 3, random: seededRandom(seed) }));
  expect(one.changes).toHaveLength(3);
  expect(one.changes).toEqual(other.changes);
  expect(graph).toEqual(workflow());
});

test("leaving a change out undoes that one alone", () => {
  const graph = workflow();
  const { changes, changed, without } = drawChanges(graph, { count: 4, random: seededRandom(2) });
  for (const left of changes.keys()) {
    for (const [index, { edits }] of changes.entries()) {
      const [{ node, input }] = edits;
      expect(without(left)[node].inputs[input]).toEqual((index === left ? graph : changed)[node].inputs[input]);
    }
  }
});

test("notes name nodes by their titles, in several wordings, and never by id", () => {
  const notes = changesOf(workflow()).map(({ note }) => note);
  expect(new Set(notes.filter((note) => note.includes('"Subject"'))).size).toBeGreaterThan(3);
  expect(notes.join()).not.toMatch(/\b90\d\b/);
});

test("nodes that share a title are told apart by what they feed", () => {
  const graph = workflow();
  graph[903]._meta.title = "subject";
  const notes = changesOf(graph).filter(({ edits }) => edits[0].node === "903");
  expect(notes).toHaveLength(SEEDS.length);
  for (const { note } of notes) expect(note).toContain("wired directly to the negative input of the KSampler node");
});

test("twin branches are changed only where a note may name an id", () => {
  const { 905: sampler, 906: decoder, 907: saver } = workflow();
  const twin = {
    915: sampler,
    916: node("VAEDecode", { ...decoder.inputs, samples: ["915", 0] }),
    917: node("SaveImage", { ...saver.inputs, images: ["916", 0] }),
  };
  const notesOn = (options) => changesOf(workflow({}, twin), options).filter(({ edits }) => edits[0].node === "915");
  expect(notesOn({})).toEqual([]);
  expect(notesOn({ mayUseIds: true, count: 7 })[0].note).toContain('the KSampler node with the id "915"');
});

const zeroed = { 908: node("ConditioningZeroOut", { conditioning: ["903", 0] }) };
const switched = {
  908: node("ComfySwitchNode", { switch: ["909", 0], on_true: ["902", 0], on_false: ["902", 0] }),
  909: node("PrimitiveBoolean", { value: true }),
};
const unsaved = { 908: node("KSampler", workflow()[905].inputs, "Spare") };
const lora = { model: ["901", 0], lora_name: "ink.safetensors", strength_model: 0 };
const shared = { 908: node("PrimitiveInt", { value: 20 }, "Count") };
const stitched = { 908: node("ImageStitch", { image1: ["906", 0] }) };

test.each([
  ["a negative prompt at cfg 1", workflow({ cfg: 1 }), "903.text"],
  ["a cfg of 1", workflow({ cfg: 1 }), "905.cfg"],
  ["zeroed conditioning", workflow({ negative: ["908", 0] }, zeroed), "903.text"],
  ["a branch that is not saved", workflow({}, unsaved), "908.seed"],
  ["a switch between equals", workflow({ positive: ["908", 0] }, switched), "909.value"],
  ["a LoRA at strength 0", workflow({ model: ["908", 0] }, { 908: node("LoraLoaderModelOnly", lora) }), "905.model"],
  ["a value that serves two purposes", workflow({ steps: ["908", 0], seed: ["908", 0] }, shared), "908.value"],
  ["a size that others must match", workflow({}, stitched), "904.width"],
])("%s is left alone", (_name, graph, slot) => {
  expect(touched(graph).size).toBeGreaterThan(2);
  expect(touched(graph)).not.toContain(slot);
});

test("a linked value is changed where it is written", () => {
  const slots = touched(workflow({ steps: ["908", 0] }, shared));
  expect(slots).toContain("908.value");
  expect(slots).not.toContain("905.steps");
});

test("a side shrinks in steps of 64, and a choice is no other name for the old one", () => {
  expect(new Set(valuesOf("height", workflow()))).toEqual(new Set([512, 448, 384]));
  expect(valuesOf("sampler_name", workflow())).not.toContain("euler");
  expect(new Set(valuesOf("scheduler", workflow()))).toEqual(new Set(["beta"]));
});

test("new values keep to the server's bounds and choices", () => {
  const required = { steps: ["INT", { max: 24 }], sampler_name: ["COMBO", { options: ["ddim", "heun"] }] };
  const classes = new Map([["KSampler", { input: { required } }]]);
  expect(new Set(valuesOf("steps", workflow(), { classes }))).toEqual(new Set([24]));
  expect(new Set(valuesOf("sampler_name", workflow(), { classes }))).toEqual(new Set(["heun"]));
});

test("a workflow with nothing to set is mirrored, and one that saves nothing has no change", () => {
  const copy = { 1: node("LoadImage", { image: "a.png" }), 2: node("SaveImage", { images: ["1", 0] }) };
  const [{ changes, changed }] = drawAll(copy);
  expect(changes).toHaveLength(1);
  expect(changed[changed[2].inputs.images[0]]).toMatchObject({ class_type: "ImageFlip", inputs: { image: ["1", 0] } });
  expect(changesOf({ 1: copy[1] })).toEqual([]);
});
