import { expect, test } from "vitest";
import { boat } from "../../../test/support/folders.ts";
import { advanced, node, save } from "../../../test/support/scripts.ts";
import { asGraph } from "../../tasks/changes/edits.ts";
import { findFreeInput } from "./free-inputs.ts";
import { matchPlaces } from "./places.ts";

function jobOf(workflow) {
  const savers = Object.keys(workflow).filter((id) => workflow[id].class_type === "SaveImage");
  return { graph: asGraph(workflow), images: savers.map((id) => ({ node: id, type: "output" })) };
}

/** The model's value for each free input of the reference. */
function take(reference, made, free = ["seed"]) {
  const job = jobOf(reference);
  const findTarget = (setting) => findFreeInput(job.graph, setting, free);
  const places = matchPlaces(job, jobOf(made), findTarget).map(([setting, other]) => [findTarget(setting), other]);
  return Object.fromEntries(places.map(([{ id, name }, other]) => [`${id}.${name}`, other?.value]));
}

/** Ids that sort the other way round. */
const renumbered = (graph) =>
  JSON.parse(JSON.stringify(graph).replace(/"(\d+)"(?=:|,\d\])/g, (_, id) => `"${99 - id}"`));
const sampler = (seed, inputs) => node("KSampler", { ...boat({ seed })[5].inputs, ...inputs });
const decoded = (id) => node("VAEDecode", { samples: [id, 0], vae: ["1", 2] });
const twoPasses = (first, second) => ({ ...boat(), 8: sampler(first), 5: sampler(second, { latent_image: ["8", 0] }) });
const joined = (one, other, joiner) => ({ ...boat(), 5: one, 8: other, 9: decoded("8"), 10: joiner, 7: save("10") });
const batch = (first, second) => node("ImageBatch", { image1: [first, 0], image2: [second, 0] });

test("two passes of the same settings keep their order, whatever their ids", () => {
  expect(take(twoPasses(1, 2), renumbered(twoPasses(7, 8)))).toEqual({ "8.seed": 7, "5.seed": 8 });
});

test("samplers that differ in their seeds alone are told apart by what they feed", () => {
  const sideBySide = (left, right) => joined(sampler(left), sampler(right), batch("9", "6"));
  const made = joined(sampler(8), sampler(7), batch("6", "9"));
  expect(take(sideBySide(1, 2), made)).toEqual({ "5.seed": 7, "8.seed": 8 });
});

test("samplers are told apart by their settings, where the model gathers their pictures otherwise", () => {
  const reference = { ...boat(), 8: sampler(2, { cfg: 3 }), 9: decoded("8"), 10: save("9") };
  const made = joined(sampler(8, { cfg: 3 }), sampler(7), batch("6", "9"));
  expect(take(reference, made)).toEqual({ "5.seed": 7, "8.seed": 8 });
});

test.each([
  ["another class", { 5: advanced(boat({ seed: 7 }), {}) }],
  ["a primitive", { 5: sampler(["9", 0]), 9: node("PrimitiveInt", { value: 7 }) }],
  [
    "the first of two halves",
    {
      8: advanced(boat({ seed: 7 }), { end_at_step: 1 }),
      5: advanced(boat({ seed: 99 }), { add_noise: "disable", latent_image: ["8", 0] }),
    },
  ],
  [
    "a node of its own",
    {
      5: node("SamplerCustomAdvanced", { noise: ["9", 0], latent_image: ["4", 0] }),
      9: node("RandomNoise", { noise_seed: 7 }),
    },
  ],
  ["the sampler that is saved", { 0: sampler(99), 5: sampler(7) }],
])("a seed is found in %s", (_name, nodes) => {
  expect(take(boat(), { ...boat(), ...nodes })).toEqual({ "5.seed": 7 });
});

test("a free prompt is not taken from the negative one", () => {
  expect(take(boat(), renumbered(boat({ prompt: "a ship" })), ["2.text"])).toEqual({ "2.text": "a ship" });
});

test("a free primitive takes the value of the input that it feeds", () => {
  const reference = { ...boat({ steps: ["9", 0] }), 9: node("PrimitiveInt", { value: 2 }) };
  expect(take(reference, boat({ steps: 5 }), ["9.value"])).toEqual({ "9.value": 5 });
});
