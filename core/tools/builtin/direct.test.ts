import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openArena, recordsIn, run } from "../../../test/support/arena.ts";
import { fakeProvider, openAiCall, openAiReply } from "../../../test/support/provider.ts";
import { startSandbox } from "../../comfy/sandbox/sandbox.ts";
import { toolboxOf } from "../../models/toolbox.ts";
import { jsonBytes } from "../../record/fit.ts";
import { callsOf } from "../../record/profile.ts";
import { FUNCTIONS } from "./functions.ts";
import { TOOLS } from "./tools.ts";

let arena: Awaited<ReturnType<typeof openArena>>;
beforeAll(async () => {
  arena = await openArena({ tools: "direct" });
});
afterAll(() => arena.close());

/** Makes each call in turn, and gives the last one as the transcript has it. */
async function lastOf(calls, { play } = arena) {
  const attempt = await play("generate", function* () {
    for (const [tool, args] of calls) yield { tool, args };
    return { prompt_id: "none" };
  });
  return { ...callsOf(attempt.transcript).at(-1), result: attempt.result };
}

const SMALL = ["generate_image", { prompt: "a boat", width: 64, height: 64, steps: 2 }];

describe("the functions", () => {
  test("take at most 8,000 bytes as they are sent", () => {
    expect(jsonBytes(toolboxOf(arena.context.surface.tools).wire)).toBeLessThanOrEqual(8_000);
  });

  test("have typed arguments, none of which is an action", () => {
    const parameters = arena.context.surface.tools.flatMap((tool) => Object.entries(tool.parameters.properties));
    expect(parameters.filter(([name, { type }]) => name === "action" || !type)).toEqual([]);
  });

  test("reach every one of the router's tools", () => {
    expect(new Set(FUNCTIONS.map(({ action }) => action.split(":")[0]))).toEqual(new Set(TOOLS.keys()));
  });

  test("are in the record, with the ids of the calls", async () => {
    const provider = await fakeProvider([
      openAiCall({ name: "get_queue", arguments: {} }),
      openAiReply({ content: "No." }),
    ]);
    const [{ surface, attempts }] = recordsIn(
      (await run({ ...provider.openai, tools: "direct", scenarios: "queue" })).out,
    );
    expect(toolboxOf(surface.tools).wire).toEqual(provider.chats[0].tools);
    expect(callsOf(attempts[0].transcript)[0].id).toBe(provider.chats[1].messages[3].tool_call_id);
  });
});

test("the baselines play the ladder", async () => {
  const { boards } = await run({ tools: "direct", models: "baseline:oracle,baseline:idle,baseline:bluffer" });
  expect(boards[0].rows.map(({ score }) => score)).toEqual([20, 0, 0]);
});

test("every reference solution fits 8,192 tokens, even at two bytes a token", async () => {
  const [{ surface, attempts }] = recordsIn((await run({ tools: "direct", models: "baseline:oracle" })).out);
  const said = ({ transcript }) => transcript.map((turn) => (turn.arguments ?? "") + turn.text).join("");
  const longest = Math.max(...attempts.map((attempt) => Buffer.byteLength(said(attempt))));
  expect(jsonBytes(toolboxOf(surface.tools).wire) + longest).toBeLessThanOrEqual(2 * 8_192);
});

describe("a function that submits a job", () => {
  async function slowArena(typed, options) {
    const sandbox = await startSandbox({ msPerStep: 300 });
    const opened = await openArena({ tools: "direct", comfyui: sandbox.url, ...typed }, options);
    onTestFinished(() => opened.close().then(sandbox.close));
    return opened;
  }

  test("waits for it, however long a tool may take, and returns its id, status and files", async () => {
    const { text } = await lastOf([SMALL], await slowArena({}, { toolTimeoutMs: 500 }));
    expect(JSON.parse(text)).toEqual({
      prompt_id: expect.any(String),
      status: "success",
      files: [expect.stringMatching(/\.png$/)],
    });
  });

  test("ends in ERROR if the render outlasts --wait-timeout-ms", async () => {
    const { result } = await lastOf(
      [["generate_image", { prompt: "a boat" }]],
      await slowArena({ "wait-timeout-ms": "100" }),
    );
    expect(result).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("--wait-timeout-ms") });
  });

  test("takes an empty or null argument as left out", async () => {
    const { ok } = await lastOf([["generate_image", { ...SMALL[1], sampler: "", checkpoint: null, cfg: "" }]]);
    expect(ok).toBe(true);
  });
});

test.each([
  ["a function", [["make_picture", {}]], /The functions are: .*generate_image/],
  [
    "an argument's name",
    [["generate_image", { prompt: "a", size: "1x1" }]],
    /no argument called size.*width \(integer\)/,
  ],
  ["an argument's type", [["generate_image", { prompt: "a", width: "wide" }]], /width: .*width \(integer\)/],
  ["a missing argument", [["get_job", {}]], /prompt_id \(string, required\)/],
  ["a template", [["create_workflow", { template: "upscale" }]], /txt2img or img2img/],
  [
    "a checkpoint",
    [["generate_image", { prompt: "a", checkpoint: "default" }]],
    /Valid ckpt_name values: sandbox\.safetensors/,
  ],
  ["a sampler", [["generate_image", { prompt: "a", sampler: "best" }]], /Valid sampler_name values: .*euler/],
  ["a folder", [["list_local_models", { model_type: "x" }]], /There are: .*checkpoints/],
  ["a job", [SMALL, ["get_job", { prompt_id: "x" }]], /Valid prompt_id values: [0-9a-f-]{36}/],
  ["an asset", [SMALL, ["regenerate_asset", { asset_id: "x" }]], /Valid asset_id values: a_[0-9a-f]{8}/],
  ["a file", [SMALL, ["stage_image", { filename: "x" }]], /Valid file names: img-/],
  ["a file, before there is any", [["stage_image", { filename: "x" }]], /No job has saved an image yet/],
])("an error says what would have been valid: %s", async (_name, calls, message) => {
  expect(await lastOf(calls)).toMatchObject({ ok: false, text: expect.stringMatching(message) });
});

test("no argument that a model can write is an ERROR", async () => {
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("\ud83d", "..", "%", "__proto__", "img2img", 64, { 1: { class_type: "constructor", inputs: {} } }),
  );
  const callTo = ({ name, parameters }) =>
    fc.tuple(
      fc.constant(name),
      fc.dictionary(fc.constantFrom("constructor", ...Object.keys(parameters)), value, { maxKeys: 3 }),
    );
  const survives = async (calls) => {
    const { result } = await lastOf(calls);
    expect(result.verdict, result.reason).not.toBe("ERROR");
  };
  const calls = fc.array(fc.oneof(...FUNCTIONS.map(callTo)), { minLength: 1, maxLength: 8 });
  await fc.assert(fc.asyncProperty(calls, survives), { seed: 1, numRuns: 60 });
});
