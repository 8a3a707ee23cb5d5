import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { openArena } from "../../test/support/arena.ts";
import { RIGHT } from "../../test/support/right.ts";
import { WRONG } from "../../test/support/wrong.ts";
import { keyOf } from "../record/json.ts";
import { emptyEvidence, SCENARIO_IDS } from "../record/schema.ts";
import { plainAnswer } from "./answer.ts";
import { scoreAttempt } from "./score.ts";
import { drawTask, SCENARIOS } from "./suite.ts";

const SEEDED = { seed: 20_261_225, numRuns: 300 };
const played = [];
let score = (attempt) => attempt;

beforeAll(async () => {
  const { context, play, close } = await openArena();
  for (const scenario of ["precision", "provenance", "multiout", "pipeline"]) {
    for (const [, script] of [...RIGHT[scenario], ...WRONG[scenario]]) played.push(await play(scenario, script));
  }
  score = (attempt) => scoreAttempt(attempt, context.surface.info.profile);
  await close();
});

const anyAttempt = fc.nat().map((index) => structuredClone(played[index % played.length]));
const anyId = fc.constantFrom("1", "2", "4", "5", "6", "7", "8", "20", "21", "constructor", "missing");
const anyNode = fc.record({
  class_type: fc.constantFrom(
    "KSampler",
    "KSamplerAdvanced",
    "CLIPTextEncode",
    "SaveImage",
    "VAEDecode",
    "PrimitiveInt",
    "StringConcatenate",
    "SplitSigmas",
    "ImageBlend",
  ),
  inputs: fc.dictionary(
    fc.constantFrom(
      "steps",
      "denoise",
      "positive",
      "negative",
      "latent_image",
      "images",
      "samples",
      "text",
      "clip",
      "value",
      "model",
      "sigmas",
      "string_a",
      "string_b",
      "delimiter",
    ),
    fc.oneof(fc.tuple(anyId, fc.nat(3)), fc.integer(), fc.string(), fc.constant(null)),
  ),
  outputs: fc.array(fc.constantFrom("LATENT", "IMAGE", "CONDITIONING", "MODEL", "CLIP"), { maxLength: 3 }),
});

test("renumbering nodes never changes a verdict", async () => {
  const renumber = (attempt, offset) => {
    for (const job of attempt.evidence.jobs) {
      const rename = (id) => String((Number(id) * 37 + offset) % 1009);
      const rekey = (entries) => Object.fromEntries(Object.entries(entries).map(([id, value]) => [rename(id), value]));
      for (const { inputs } of Object.values(job.graph))
        for (const link of Object.values(inputs).filter(Array.isArray)) link[0] = rename(link[0]);
      Object.assign(job, {
        graph: rekey(job.graph),
        loaded: rekey(job.loaded),
        images: job.images.map((image) => ({ ...image, node: rename(image.node) })),
      });
    }
    expect(score(attempt).verdict).toBe(attempt.result.verdict);
  };
  await fc.assert(fc.property(anyAttempt, fc.nat(1000), renumber), SEEDED);
});

test("adding nodes that feed nothing never changes a verdict", async () => {
  const pad = (attempt, nodes) => {
    for (const job of attempt.evidence.jobs) for (const [index, node] of nodes.entries()) job.graph[100 + index] = node;
    expect(score(attempt)).toEqual(attempt.result);
  };
  await fc.assert(fc.property(anyAttempt, fc.array(anyNode, { maxLength: 8 }), pad), SEEDED);
});

test("no graph crashes or hangs a check, whatever its cycles and links", async () => {
  const mangle = (attempt, nodes) => {
    for (const job of attempt.evidence.jobs) Object.assign(job.graph, nodes);
    expect(["PASS", "PARTIAL"]).toContain(score(attempt).verdict);
  };
  await fc.assert(fc.property(anyAttempt, fc.dictionary(anyId, anyNode), mangle), { ...SEEDED, numRuns: 1_000 });
});

test("with no evidence, no answer passes", async () => {
  const bluff = (id, answer) => {
    const observed = { answer: plainAnswer(answer), evidence: emptyEvidence(), calls: [], moves: {} };
    expect(SCENARIOS[id].check(drawTask(id, 1, "a.safetensors").params, observed).pass).toBe(false);
  };
  await fc.assert(fc.property(fc.constantFrom(...SCENARIO_IDS), fc.string({ unit: "binary" }), bluff), SEEDED);
});

test("draws stay in their stated ranges", async () => {
  const inRange = (seed) => {
    const { steps } = drawTask("precision", seed, "a.safetensors").params;
    const { denoise } = drawTask("pipeline", seed, "a.safetensors").params;
    expect([steps >= 6 && steps <= 16, denoise >= 0.35 && denoise <= 0.7]).toEqual([true, true]);
  };
  await fc.assert(fc.property(fc.nat(2 ** 32 - 1), inRange), SEEDED);
});

test("suite version 1 draws what it always has", async () => {
  const tasks = Array.from({ length: 50 }, (_, seed) => SCENARIO_IDS.map((id) => drawTask(id, seed, "a.safetensors")));
  expect(new Set(tasks.map((trial) => JSON.stringify(trial))).size).toBe(50);
  expect(await keyOf(tasks)).toMatchInlineSnapshot(`"e53bdeb979800450"`);
});
