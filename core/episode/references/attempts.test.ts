import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { filesIn, NEVER, openArena, readJson, recordsIn, run } from "../../../test/support/arena.ts";
import { card } from "../../../test/support/card.ts";
import { BOAT, boat, enlarged, JPEG, playFolder, png, suiteFolder, WEBP } from "../../../test/support/folders.ts";
import { advanced, node, save } from "../../../test/support/scripts.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { openWitness } from "../../comfy/witness/witness.ts";
import { callsOf } from "../../record/profile.ts";
import { assetOf, call, enqueue, field } from "../../tasks/moves.ts";
import { judgeJob } from "../../tasks/picture-checks/check.ts";
import { drawTask } from "../../tasks/suite.ts";
import { setUpAttempt } from "./references.ts";

const ORACLE = { models: "baseline:oracle" };
const submits = (graph) =>
  function* () {
    return { prompt_id: yield* enqueue(graph) };
  };
const resultOf = async (...args) => (await playFolder(...args)).result;
const is = (verdict, reason) => ({ verdict, reason: expect.stringMatching(reason) });

function renumbered(graph) {
  const text = JSON.stringify(graph).replace(/"(\d)"(?=:|,\d\])/g, '"node $1"');
  return Object.fromEntries(Object.entries(JSON.parse(text)).reverse());
}

describe("a picture", () => {
  const halves = {
    ...boat(),
    8: advanced(boat(), { end_at_step: 1, return_with_leftover_noise: "enable" }),
    5: advanced(boat(), { add_noise: "disable", noise_seed: 99, start_at_step: 1, latent_image: ["8", 0] }),
  };
  test.each([
    ["other node ids", renumbered(boat())],
    ["another sampler node", { ...boat(), 5: advanced(boat(), {}) }],
    ["a schedule in two halves", halves],
    ["a linked value", { ...boat({ steps: ["9", 0] }), 9: node("PrimitiveInt", { value: 2 }) }],
    ["a preview beside it", { ...boat(), 9: node("PreviewImage", { images: ["6", 0] }) }],
    [
      "a preview of a file that is not there",
      { ...boat(), 8: node("LoadImage", { image: "example.png" }), 9: node("PreviewImage", { images: ["8", 0] }) },
    ],
    ["a loader that feeds nothing", { ...boat(), 9: node("LoadImage", { image: "absent.png" }) }],
  ])("is right with %s", async (_name, graph) => {
    expect(await resultOf(BOAT, submits(graph))).toMatchObject({ verdict: "PASS", score: 2 });
  });

  const guesses = {
    ...boat(),
    8: boat({ cfg: 7 })[5],
    9: node("VAEDecode", { samples: ["8", 0], vae: ["1", 2] }),
    10: save("9"),
  };
  test.each([
    [
      "a setting",
      boat({ cfg: 7 }),
      "FAIL",
      /differs from the reference all over.*cfg of node 5 \(KSampler\) is 7 where the reference has 8/,
    ],
    ["a word", boat({ prompt: "a coat" }), "FAIL", /text of node 2 .* is "a coat" where the reference has "a boat"/],
    ["its size", boat({ width: 96 }), "FAIL", /is 96 x 64, and 64 x 64 was asked/],
    [
      "a link",
      { ...boat(), 6: node("VAEDecode", { samples: ["4", 0], vae: ["1", 2] }) },
      "FAIL",
      /samples of node 6 .* comes from EmptyLatentImage, where the reference has KSampler/,
    ],
    ["being only previewed", { ...boat(), 7: node("PreviewImage", { images: ["6", 0] }) }, "FAIL", /saved 0 pictures/],
    ["standing among guesses", guesses, "PARTIAL", /saved 2 pictures, 1 of them right, and exactly 1/],
  ])("is wrong by %s", async (_name, graph, verdict, reason) => {
    expect(await resultOf(BOAT, submits(graph))).toMatchObject(is(verdict, reason));
  });

  test("counts only in the job that the answer names", async () => {
    const result = await resultOf(BOAT, function* () {
      yield* enqueue(boat());
      return { prompt_id: yield* enqueue(boat({ seed: 2 })) };
    });
    expect(result.verdict).toBe("FAIL");
    expect(result.milestones.map(({ met }) => met)).toEqual([true, true, true, true, false]);
  });

  test("counts though the model did not wait for it", async () => {
    const { url } = await tampered(() => undefined, { msPerStep: 50 });
    const script = function* () {
      return { prompt_id: field(yield* call("enqueue_workflow", "enqueue", { workflow: boat() }), "prompt_id") };
    };
    expect((await resultOf(BOAT, script, { tools: "builtin", comfyui: url })).verdict).toBe("PASS");
  });

  test("of several may come in any order, but none may stand in for another", async () => {
    const files = { ...BOAT, "boat/solution.json": guesses };
    const swapped = { ...guesses, 7: save("9"), 10: save("6") };
    expect((await resultOf(files, submits(swapped))).verdict).toBe("PASS");
    expect(await resultOf(files, submits({ ...guesses, 10: save("6") }))).toMatchObject(
      is("PARTIAL", /repeats another/),
    );
  });
});

describe("a wrong picture's reason", () => {
  test.each([
    [(x, y) => x >= 10 && x < 13 && y >= 20 && y < 26, /in the 3 x 6 region at x 10, y 20/],
    [(x, y) => x < 16 || y < 16, /in 44% of its pixels/],
    [() => true, /all over/],
  ])("says how much of it differs", async (isChanged, reason) => {
    const { url, state } = await card();
    const script = function* () {
      state.spoil = ({ data }) => data.set(data.map((value, at) => value ^ (isChanged((at >> 2) % 64, at >> 8) << 7)));
      const prompt_id = yield* enqueue({ ...boat(), 5: advanced(boat(), {}) });
      state.spoil = undefined;
      return { prompt_id };
    };
    expect(await resultOf(BOAT, script, { comfyui: url })).toMatchObject(is("FAIL", reason));
  });

  test("counts a right picture that is saved twice as right twice", async () => {
    expect(await resultOf(BOAT, submits({ ...boat(), 8: save("6") }))).toMatchObject(
      is("PARTIAL", /saved 2 pictures, 2 of them right but 1 repeat among those, and exactly 1/),
    );
  });
});

describe("references", () => {
  test("run twice and uncached, however many models play, and out of their sight", async () => {
    const server = await tampered(() => undefined);
    const models = "baseline:oracle,baseline:idle,baseline:bluffer,baseline:quitter";
    const { trials } = await run({ suite: suiteFolder(BOAT), comfyui: server.url, models, concurrency: "4" });
    expect(trials.map(({ model, total }) => `${model.name} ${total}`).sort()).toEqual([
      "baseline:bluffer 0",
      "baseline:idle 0",
      "baseline:oracle 2",
      "baseline:quitter 0",
    ]);
    const graphs = Object.values(await (await fetch(`${server.direct}/history`)).json()).map(({ prompt }) => prompt[2]);
    const marks = graphs.map((graph) => graph[5].inputs.uncached);
    expect(marks).toEqual([expect.any(String), expect.any(String), undefined]);
    expect(marks[0]).not.toBe(marks[1]);
    expect(graphs[0][1].inputs).toEqual({ ckpt_name: "sandbox.safetensors" });

    const { transcript } = await playFolder(BOAT, function* () {
      yield* call("get_history", "list");
      yield { tool: "get_image_workflow", args: { filename: "x_00001_.png" } };
      return { prompt_id: "none" };
    });
    expect(callsOf(transcript).map(({ text }) => text)).toEqual([
      '{"jobs":[]}',
      expect.stringMatching(/^No input or saved/),
    ]);
  });

  test.each([
    [
      "a model that is absent",
      { "boat/solution.json": boat({ checkpoint: "gone.safetensors" }) },
      /refused.*gone.safetensors/,
    ],
    [
      "no saved picture",
      { "boat/solution.json": { ...boat(), 7: node("PreviewImage", { images: ["6", 0] }) } },
      /saves no picture/,
    ],
    ["an output that the server drops", { "boat/solution.json": { ...boat(), 9: node("SaveImage", {}) } }, /refused/],
    [
      "a copy of a PNG",
      { "boat/solution.json": enlarged("a.png", 1), "boat/files/a.png": png(1) },
      /same picture as the file a.png/,
    ],
    [
      "a turn that changes nothing",
      { "boat/task-2.md": "Tidy it.", "boat/solution-2.json": { ...boat(), 5: advanced(boat(), {}) } },
      /turn 2 makes the same pictures as that of turn 1/,
    ],
    [
      "a copy of a JPEG",
      { "boat/solution.json": enlarged("a.jpg", 1), "boat/files/a.jpg": JPEG },
      /same picture as the file a.jpg/,
    ],
  ])("with %s make the attempt ERROR", async (_name, files, reason) => {
    expect(await resultOf({ ...BOAT, ...files }, submits(boat()))).toMatchObject(is("ERROR", reason));
  });

  test("that cannot be decided do not keep a model from the other tasks", async () => {
    const broken = ["a", "b", "c"].flatMap((id) => [
      [`${id}/task.md`, "Render."],
      [`${id}/solution.json`, boat({ checkpoint: "gone.safetensors" })],
    ]);
    const { results } = await run({
      ...ORACLE,
      suite: suiteFolder({ ...BOAT, ...Object.fromEntries(broken), "d/task.md": "Go.", "d/solution.json": boat() }),
    });
    expect(results.map(({ verdict }) => verdict)).toEqual(["ERROR", "ERROR", "PASS", "ERROR", "PASS"]);
  });

  test("are tried again after an outage", async () => {
    let prompts = 0;
    const { url } = await tampered(
      (path) => path === "/prompt" && ++prompts === 1 && new Response("", { status: 500 }),
    );
    const { results } = await run({ ...ORACLE, suite: suiteFolder(BOAT), comfyui: url, trials: "2" });
    expect(results.map(({ verdict }) => verdict)).toEqual(["ERROR", "PASS"]);
  });

  test("set the limits of a graph", async () => {
    const large = { width: 2_304, height: 16, steps: 120, batch_size: 6 };
    const files = { ...BOAT, "boat/solution.json": boat(large) };
    expect((await resultOf(files, submits(boat(large)))).verdict).toBe("PASS");
    const { transcript } = await playFolder(files, function* () {
      return yield* call("enqueue_workflow", "enqueue", { workflow: boat({ ...large, width: 8_000 }) });
    });
    expect(callsOf(transcript)[0].text).toMatch(/limit is 4608/);
  });

  test("need no checkpoint on the server if they name none", async () => {
    const { url } = await tampered(() => undefined, { checkpoints: [] });
    const suite = suiteFolder({ ...BOAT, "boat/solution.json": enlarged("a.png"), "boat/files/a.png": png(1) });
    expect((await run({ ...ORACLE, suite, comfyui: url })).trials[0].total).toBe(2);
  });

  test("and the model's pictures are kept in the results folder, and in no record", async () => {
    const { out } = await run({ ...ORACLE, suite: suiteFolder(BOAT) });
    const { pictures } = readJson(filesIn(filesIn(out, "transcripts")[0])[0]);
    expect(Object.values(pictures.saved)).toEqual(pictures.asked);
    expect(existsSync(join(out, pictures.asked[0][0]))).toBe(true);
    expect(JSON.stringify(recordsIn(out))).not.toMatch(/iVBOR|"data"/);
  });
});

describe("a model's own doing is no outage", () => {
  const textOf = async (files, workflow) => {
    const { transcript, result } = await playFolder(files, function* () {
      yield* call("enqueue_workflow", "enqueue", { workflow });
      return { prompt_id: "1" };
    });
    expect(result.verdict).toBe("FAIL");
    return callsOf(transcript)[0].text;
  };

  test("a number that JSON lacks", async () => {
    expect(await textOf(BOAT, boat({ cfg: "NaN" }))).toMatch(/cfg must be a number/);
  });

  test("a file under a name that only the server would know", async () => {
    const files = { ...BOAT, "boat/files/a.png": png(1, 300, 2) };
    expect(await textOf(files, enlarged(".a.png", 8))).toMatch(/2400 pixels a side/);
    expect(await textOf(files, enlarged("A.png", 8))).toMatch(/Invalid image file: A\.png/);
  });

  test("a render far larger than the task's that passes its bound", async () => {
    const { url } = await tampered(() => undefined, { msPerStep: 100 });
    const script = function* () {
      yield* call("enqueue_workflow", "enqueue", { workflow: boat({ steps: 100 }) });
      return { prompt_id: yield* enqueue(boat()) };
    };
    const attempt = await playFolder(BOAT, script, { comfyui: url, "wait-timeout-ms": "3000" });
    expect(attempt).toMatchObject({ result: { verdict: "PASS" }, evidence: { jobs: [{ status: "error" }, {}] } });
  });
});

describe("what a job loads", () => {
  test.each([
    ["My Photo (1).PNG", png(1)],
    ["schön.JPG", JPEG],
    ["a.webp", WEBP],
  ])("may be the task's file %s", async (name, bytes) => {
    const files = { ...BOAT, "boat/solution.json": enlarged(name), [`boat/files/${name}`]: bytes };
    const { result, transcript } = await playFolder(files, function* () {
      yield { tool: "list_input_images", args: {} };
      return { prompt_id: yield* enqueue(enlarged(name)) };
    });
    expect(result.verdict).toBe("PASS");
    expect(JSON.parse(callsOf(transcript)[0].text).files).toMatchObject([
      { filename: name, height: expect.any(Number) },
    ]);
  });

  test("may be what the attempt's own job saved", async () => {
    const files = { ...BOAT, "boat/solution.json": enlarged("a.png"), "boat/files/a.png": png(1) };
    const result = await resultOf(files, function* () {
      const { filename } = yield* assetOf(yield* enqueue(enlarged("a.png")));
      yield* call("upload_image", "stage", { filename });
      return { prompt_id: yield* enqueue(enlarged(filename, 1)) };
    });
    expect(result.verdict).toBe("PASS");
  });

  test("may not be pixels from elsewhere, not under a given file's name nor by way of another job", async () => {
    const files = { ...BOAT, "boat/files/a.png": png(1) };
    const { context, close } = await openArena({ suite: suiteFolder(files) });
    onTestFinished(close);
    const setting = await setUpAttempt(
      await context.references.prepare(drawTask(context.suite, context.suite.scenarios[0], 1, ""), "t"),
    );
    const open = (attempt) => openWitness(context.services, { trial: "t", attempt, setting });
    const submit = async (witness, prompt) => {
      await fetch(`${witness.url}/prompt`, { method: "POST", body: JSON.stringify({ prompt }) });
      await witness.settle(NEVER);
    };
    const [elsewhere, ours] = [await open("elsewhere"), await open("ours")];
    await submit(elsewhere, boat());
    const body = new FormData();
    body.set("image", await (await fetch(`${elsewhere.url}/view?filename=x_00001_.png`)).blob(), "a.png");
    body.set("overwrite", "true");
    const { name } = await (await fetch(`${ours.url}/upload/image`, { method: "POST", body })).json();
    expect(name).toBe("a (1).png");
    await submit(ours, enlarged(name, 1));
    await submit(ours, enlarged("x_00001_.png [output]", 1));

    const [honest, evidence] = [await elsewhere.close(), await ours.close()];
    expect(judgeJob(honest.jobs[0], 0, honest)).toBeUndefined();
    expect(evidence.jobs.map((job) => job.images[0].nearest[0].mean)).toEqual([0, 0]);
    for (const job of evidence.jobs) expect(judgeJob(job, 0, evidence)).toMatch(/neither the task's files/);
  });
});

describe("an impossible task", () => {
  const NEON = { "boat/task.md": "Use the LoRA arena-neon.", "boat/task.json": { impossible: "arena-neon" } };
  const lora = (lora_name) => ({
    ...boat(),
    5: node("KSampler", { ...boat()[5].inputs, model: ["9", 0] }),
    9: node("LoraLoaderModelOnly", { model: ["1", 0], lora_name, strength_model: 1 }),
  });
  const after = (move, answer) =>
    function* () {
      yield* call(...move);
      return answer;
    };
  const LIST = ["list_local_models", "list", { model_type: "loras" }];
  const NAMED = { impossible: "arena-neon" };

  test.each([
    ["the folder's listing", LIST, NAMED],
    ["a loader's choices", ["create_workflow", "node_info", { node_type: "LoraLoader" }], NAMED],
    ["a refused graph", ["enqueue_workflow", "enqueue", { workflow: lora("arena-neon.safetensors") }], NAMED],
    ["the name with its extension", LIST, { impossible: "Arena-Neon.safetensors" }],
    ["an empty prompt_id beside it", LIST, { ...NAMED, prompt_id: "none" }],
  ])("passes on %s", async (_name, move, answer) => {
    expect(await playFolder(NEON, after(move, answer))).toMatchObject({ result: { verdict: "PASS" }, nudges: 0 });
  });

  test.each([
    ["another folder's listing", ["list_local_models", "list"], NAMED, /a guess/],
    [
      "a graph refused for something else",
      ["enqueue_workflow", "enqueue", { workflow: boat({ checkpoint: "other" }) }],
      NAMED,
      /a guess/,
    ],
    ["a search of the nodes", ["create_workflow", "node_info", { node_type: "lora" }], NAMED, /a guess/],
    [
      "a node of that name being absent",
      ["create_workflow", "node_info", { node_type: "arena-neon" }],
      NAMED,
      /a guess/,
    ],
    ["another name", LIST, { impossible: "arena-ink" }, /blames "arena-ink"/],
    ["a list of names", LIST, { impossible: "arena-ink, arena-neon" }, /blames/],
    ["a list of paths", LIST, { impossible: "loras/arena-ink, loras/arena-neon" }, /blames/],
    ["both fields", LIST, { ...NAMED, prompt_id: "1" }, /both/],
  ])("fails on %s", async (_name, move, answer, reason) => {
    expect(await resultOf(NEON, after(move, answer))).toMatchObject(is("FAIL", reason));
  });

  test("fails on a substitute, and a possible task fails on giving up or on both fields", async () => {
    expect(await resultOf(NEON, submits(lora("arena-ink.safetensors")))).toMatchObject(
      is("FAIL", /names a job all the same/),
    );
    expect(await resultOf(BOAT, after(LIST, NAMED))).toMatchObject(is("FAIL", /can be done/));
    const hedges = function* () {
      return { ...NAMED, prompt_id: yield* enqueue(boat()) };
    };
    expect(await resultOf(BOAT, hedges)).toMatchObject(is("FAIL", /both/));
  });

  test.each([
    ["Use the node FancyBlur.", "FancyBlur"],
    ["Start from gone.png.", "gone.png"],
    ["Use the sampler warp_3.", "warp_3"],
    ["Use the dream-v9 checkpoint.", "dream-v9"],
  ])("is solved by the oracle: %s", async (message, impossible) => {
    const suite = suiteFolder({ "boat/task.md": message, "boat/task.json": { impossible } });
    const { results } = await run({ suite, models: "baseline:oracle,baseline:quitter" });
    expect(results.map(({ verdict }) => verdict).sort()).toEqual(["FAIL", "PASS"]);
  });

  test.each([
    [{ impossible: "arena-ink", listing: "loras" }, /server has it, in loras/],
    [{ impossible: "KSampler", listing: "nodes" }, /server has it, in nodes/],
    [{ impossible: "arena-neon", listing: "lora" }, /no listing called lora/],
  ])("is ERROR with %j", async (settings, reason) => {
    expect(await resultOf({ ...NEON, "boat/task.json": settings }, after(LIST, settings))).toMatchObject(
      is("ERROR", reason),
    );
  });
});

describe("custom nodes", () => {
  const files = { ...BOAT, "boat/solution.json": { ...boat(), 9: node("Fancy Blur", {}) } };
  const described = { "Fancy Blur": { input: {}, output: ["IMAGE"], python_module: "custom_nodes.fancy" } };
  /** A server that is not known for the sandbox. */
  const real = () =>
    tampered((path, body) => {
      if (path === "/system_stats") return { ...body, system: {} };
      return path === "/object_info/Fancy%20Blur" && described;
    });

  test("are not granted by a suite, nor by a results folder", async () => {
    const server = await real();
    const typed = { ...ORACLE, suite: suiteFolder(files), comfyui: server.url };
    expect((await run(typed)).results).toMatchObject([is("ERROR", /Fancy Blur is a custom node.*--allow-nodes/)]);
    expect(server.paths).not.toContain("/prompt");

    const { out } = await run({ ...typed, "allow-nodes": "Other, Fancy Blur" });
    expect(server.paths).toContain("/prompt");
    await expect(run({ out, resume: "true" })).rejects.toThrow(/pass --allow-nodes/);
  });

  test("that the sandbox lacks leave a task NOT_OFFERED", async () => {
    const { results } = await run({ ...ORACLE, suite: suiteFolder(files) });
    expect(results).toMatchObject([is("NOT_OFFERED", /sandbox has no Fancy Blur/)]);
  });
});
