import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { openArena } from "../../../test/support/arena.ts";
import { answering } from "../../../test/support/solutions/index.ts";
import { RIGHT_WORK } from "../../../test/support/solutions/right-work.ts";
import { WRONG_WORK } from "../../../test/support/solutions/wrong-work.ts";
import { keyOf } from "../../record/json.ts";
import { emptyEvidence } from "../../record/schema.ts";
import { builtinSurface } from "../../tools/builtin/router.ts";
import { scoreAttempt } from "../score.ts";
import { drawTask, fieldsOf, scenarioOf } from "../suite.ts";
import { ladder } from "./ladder/index.ts";

const SEEDED = { seed: 20_261_225, numRuns: 300 };
const played = [];
const { profile } = (await builtinSurface(ladder)).info;
const score = (attempt) => scoreAttempt(scenarioOf(ladder, attempt.scenario), attempt, profile);
const paramsOf = (id, seed) => drawTask(ladder, scenarioOf(ladder, id), seed, "a.safetensors").params;

beforeAll(async () => {
  const { play, close } = await openArena({ suite: "ladder@2", tools: "builtin" });
  for (const scenario of ["precision", "provenance", "multiout", "pipeline"]) {
    for (const [, script] of [...RIGHT_WORK[scenario], ...WRONG_WORK[scenario]])
      played.push(await play(scenario, answering(script)));
  }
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
  const anyScenario = fc.constantFrom(...ladder.scenarios);
  const bluff = (scenario, reply) => {
    const answer = Object.fromEntries(fieldsOf(scenario).map((field) => [field, reply]));
    const observed = { answer, reply, evidence: emptyEvidence(), calls: [], family: [], moves: {} };
    expect(scenario.check(paramsOf(scenario.id, 1), observed).pass).toBe(false);
  };
  await fc.assert(fc.property(anyScenario, fc.string({ unit: "binary" }), bluff), SEEDED);
});

test("an attempt passes exactly when it meets every milestone", () => {
  expect(played.length).toBeGreaterThan(30);
  for (const { result } of played) expect(result.milestones.every(({ met }) => met)).toBe(result.verdict === "PASS");
});

test("draws stay in their stated ranges", async () => {
  const inRange = (seed) => {
    const { steps } = paramsOf("precision", seed);
    const { denoise } = paramsOf("pipeline", seed);
    expect(steps).toSatisfy((value) => value >= 6 && value <= 16);
    expect(denoise).toSatisfy((value) => value >= 0.35 && value <= 0.65);
  };
  await fc.assert(fc.property(fc.nat(2 ** 32 - 1), inRange), SEEDED);
});

const trialsOf = (shown) =>
  Array.from({ length: 50 }, (_, seed) =>
    ladder.scenarios.map((scenario) => shown(drawTask(ladder, scenario, seed, "a.safetensors"))),
  );

test("ladder@2 draws what it always has", async () => {
  const tasks = trialsOf(({ params }) => params);
  expect(new Set(tasks.map((trial) => JSON.stringify(trial))).size).toBe(50);
  expect(await keyOf(tasks)).toMatchInlineSnapshot(`"82cf90a43a7b1ea8"`);
});

test("ladder@2 says what it always has", async () => {
  const tasks = trialsOf(({ prompt, staging }) => ({ prompt, staging }));
  expect(await keyOf([ladder.systemPrompt, ladder.reminders, tasks])).toMatchInlineSnapshot(`"da7c00c9c594d6ae"`);
});
