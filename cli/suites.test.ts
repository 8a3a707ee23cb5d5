import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { envelopeOf } from "../bench/synthetic.ts";
import { withGraph } from "../core/comfy/embedded.ts";
import { kitFiles } from "../core/comfy/kit.ts";
import { verifyEnvelope } from "../core/ranking/verify.ts";
import { addTask } from "../core/store/suites/add.ts";
import { cli, filesIn, readJson, recordsIn, run, scratch } from "../test/support/arena.ts";
import { BOAT, boat, EXAMPLE, enlarged, JPEG, png, suiteFolder } from "../test/support/folders.ts";
import { openHub } from "../test/support/hub.ts";
import { node } from "../test/support/scripts.ts";
import { tampered } from "../test/support/tampered.ts";

const ORACLE = { models: "baseline:oracle" };
const SANDBOX = ["--comfyui", "sandbox"];

function file(name, content) {
  const path = join(scratch(), name);
  writeFileSync(path, typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content));
  return path;
}

/** A PNG with one more chunk, after its header. */
function pngWith(type, ...parts) {
  const body = Buffer.concat([type, ...parts].map((part) => Buffer.from(part)));
  const chunk = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  chunk.writeUInt32BE(body.length - 4);
  chunk.writeUInt32BE(crc32(body), body.length + 4);
  return Buffer.concat([png(1).subarray(0, 33), chunk, png(1).subarray(33)]);
}

describe("suite add", () => {
  test("gets from a PNG to a scored task in two commands", async () => {
    const cwd = scratch();
    const graph = boat({ prompt: 'a "{{best}}" bøat 船', seed: 77 });
    const added = await cli(["suite", "add", "studio", "my boat", "--from", file("a.PNG", withGraph(png(1), graph))], {
      cwd,
    });
    expect(added).toMatchObject({ code: 0, stdout: expect.stringContaining("run --suite studio") });
    const played = await cli(["run", "--suite", "studio", "--models", "baseline:oracle", ...SANDBOX], { cwd });
    expect(played).toMatchObject({ code: 0, stdout: expect.stringContaining("baseline:oracle: 2/2") });
    const [{ task }] = recordsIn(join(cwd, "arena-results"))[0].attempts;
    const values = Object.values(graph).flatMap(({ inputs }) => Object.entries(inputs));
    for (const [name, value] of values.filter(([name, value]) => name !== "filename_prefix" && !Array.isArray(value)))
      expect(task.prompt).toContain(`${name}: ${JSON.stringify(value)}`);
  });

  test("names the inputs and the custom nodes that are still needed", async () => {
    const graph = {
      ...enlarged("clipspace/my photo.png [input]"),
      2: node("Fancy Blur", { image: ["1", 0] }),
      9: node("Unused", {}),
    };
    const { stdout } = await cli([
      "suite",
      "add",
      scratch(),
      "a",
      "--from",
      file("a.json", `\ufeff${JSON.stringify(graph)}`),
    ]);
    expect(stdout).toMatch(
      /Still needed in .*files, from ComfyUI's input folder: my photo\.png\n.*--allow-nodes "Fancy Blur"/,
    );
  });

  const JSON_TEXT = JSON.stringify(boat());
  test.each([
    [
      "Python's NaN",
      pngWith("tEXt", "prompt\0", JSON_TEXT.replace('"class_type"', '"is_changed": [NaN], "class_type"')),
    ],
    ["compressed text", pngWith("zTXt", "prompt\0\0", deflateSync(JSON_TEXT))],
    ["international text", pngWith("iTXt", "prompt\0\0\0\0\0", JSON_TEXT)],
    ["a request's body", { prompt: boat(), client_id: "x" }],
    ["a preview alone", { ...boat(), 7: node("PreviewImage", { images: ["6", 0] }) }],
  ])("reads %s", async (_name, content) => {
    const { folder } = await addTask(scratch(), "a", file("a", content));
    expect(readJson(folder, "solution.json")).toMatchObject({ ...boat(), 7: { class_type: "SaveImage" } });
  });

  test.each([
    ["a", { nodes: [], links: [] }, /editor's format.*Export \(API\)/],
    ["a", pngWith("tEXt", 'workflow\0{"nodes": []}'), /editor's format/],
    ["a", png(1), /holds no workflow/],
    ["a", JPEG, /holds no workflow/],
    ["a", { 1: node("LoadImage", { image: "a.png" }) }, /saves no picture/],
    ["../a", boat(), /no slash/],
    ["boat", boat(), /exists, and is left untouched/],
  ])("refuses, and writes nothing (%#)", async (name, content, message) => {
    const suite = suiteFolder(BOAT);
    await expect(addTask(suite, name, file("a", content))).rejects.toThrow(message);
    expect(filesIn(suite)).toEqual([join(suite, "boat")]);
  });
});

describe("suite check", () => {
  test("passes the example, and prints each margin", async () => {
    const { code, stdout } = await cli(["suite", "check", EXAMPLE, ...SANDBOX, "--trials", "2"]);
    expect(stdout).toMatch(/ok restyle \(seed 2\): 2 references repeated and 1 right graph matched .*margin \d+/);
    expect(stdout).toContain("6 of 6 tasks can be decided");
    expect(code).toBe(0);
  });

  test.each([
    [{ "boat/right/a.json": boat({ cfg: 1 }) }, /FAILED boat: right\/a\.json must match, but the picture differs/],
    [{ "boat/wrong/a.json": boat() }, /FAILED boat: wrong\/a\.json must not match/],
    [{ "boat/solution.json": boat({ checkpoint: "gone" }) }, /FAILED boat: the reference is refused.*gone/],
    [{ "boat/solution.json": { ...boat(), 9: node("Fancy", {}) } }, /FAILED boat: .*no class Fancy/],
  ])("exits 1 if a task cannot be decided (%#)", async (files, message) => {
    const checked = await cli(["suite", "check", suiteFolder({ ...BOAT, ...files }), ...SANDBOX]);
    expect(checked).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
  });
});

describe("the kit", () => {
  test("is written once, and nothing is written over", async () => {
    const models = scratch();
    expect((await cli(["kit", models])).code).toBe(0);
    expect(kitFiles().map(({ path }) => existsSync(join(models, path)))).toEqual([true, true, true]);
    const ink = join(models, "loras/arena-ink.safetensors");
    writeFileSync(ink, "mine");
    expect(await cli(["kit", models])).toMatchObject({ code: 2, stderr: expect.stringContaining("left untouched") });
    expect(readFileSync(ink, "utf8")).toBe("mine");
  });

  test("is named where it is missing, and is not what the ladder renders with", async () => {
    const { url } = await tampered(() => undefined, {
      checkpoints: ["arena-kit.safetensors", "sd.safetensors"],
      loras: [],
    });
    const advice = /lacks the kit \(loras\/arena-\w+\.safetensors.*comfy-arena kit MODELS_DIR/;
    const doctor = (...args) =>
      cli(["doctor", "--comfyui", url, "--models", "baseline:idle", "--out", scratch(), ...args]);
    expect(await doctor("--suite", "workshop")).toMatchObject({ code: 2, stderr: expect.stringMatching(advice) });
    const ladder = await doctor("--scenarios", "models");
    expect(ladder).toMatchObject({ code: 0, stdout: expect.stringMatching(advice) });
    expect(ladder.stdout).toContain("sd.safetensors renders");
    const { results } = await run({ ...ORACLE, suite: "workshop", comfyui: url, scenarios: "lora,absent-lora" });
    expect(results).toMatchObject(Array(2).fill({ verdict: "ERROR", reason: expect.stringMatching(advice) }));
  });
});

describe("a folder suite's results", () => {
  test("are reported, signed and verified without the folder", async () => {
    const suite = join(scratch(), "<b>*Studio*");
    cpSync(EXAMPLE, suite, { recursive: true });
    const { out } = await run({ ...ORACLE, suite });
    rmSync(suite, { recursive: true });
    expect((await cli(["report", "--out", out])).stdout).toContain("baseline:oracle: 6/6");
    expect(readFileSync(join(out, "arena-report.md"), "utf8")).not.toContain("<b>*Studio*");
    expect(readJson(out, "arena-results.json").scenarios.at(-1)).toMatchObject({ id: "restyle", band: "level-2" });
    await cli(["sign", "--out", out]);
    const verified = await cli(["verify", ...filesIn(out, "signed")]);
    expect(verified).toMatchObject({ code: 0, stdout: expect.stringMatching(/6\/6[\s\S]*tasks were not drawn again/) });
    await expect(run({ ...ORACLE, out })).rejects.toThrow(/last ran the suite folder .* Pass --suite/);
  });

  test("keep their suite, also as a baseline, and a changed folder is another cohort", async () => {
    const suite = suiteFolder(BOAT);
    const first = await run({ ...ORACLE, suite, trials: "5" });
    const keyOf = ({ trials }) => trials[0].cohort.key;
    expect(keyOf(await run({ ...ORACLE, out: first.out }))).toBe(keyOf(first));
    expect((await run({ ...ORACLE, compare: first.out })).gate.verdict).toBe("pass");
    writeFileSync(join(suite, "boat/task.md"), "Render a ship.");
    expect((await run({ ...ORACLE, compare: first.out })).gate.verdict).toBe("inconclusive");
    expect(keyOf(await run({ ...ORACLE, out: first.out }))).not.toBe(keyOf(first));
    renameSync(suite, `${suite}-moved`);
    await expect(run({ ...ORACLE, compare: first.out })).rejects.toThrow(/Pass --suite/);
  });

  test("resume after an outage", async () => {
    let isDown = true;
    const { url } = await tampered((path) => isDown && path === "/prompt" && new Response("", { status: 500 }));
    const { out, shortfall } = await run({ ...ORACLE, suite: suiteFolder(BOAT), comfyui: url });
    expect(shortfall).toMatch(/ERROR/);
    isDown = false;
    expect((await run({ out, comfyui: url, resume: "true" })).trials).toMatchObject([{ total: 2, complete: true }]);
  });

  test("must follow from their evidence and their manifest, which their cohort's key covers", async () => {
    const [record] = recordsIn((await run({ ...ORACLE, suite: EXAMPLE })).out);
    const verify = async (change) => {
      const copy = structuredClone(record);
      change(copy, copy.attempts.at(-1), copy.manifest.tasks.at(-1));
      return (await verifyEnvelope(Buffer.from(await envelopeOf(copy)))).trial;
    };
    const { cohort } = await verify(() => {});
    await expect(
      verify((_, { evidence }) => Object.assign(evidence.jobs[0].images[0], { computation: "other", nearest: [] })),
    ).rejects.toThrow(/claims PASS/);
    await expect(verify((_, attempt) => attempt.turns.pop())).rejects.toThrow(/claims PASS/);
    await expect(verify((_, { task }) => Object.assign(task.params, { steps: 99 }))).rejects.toThrow(
      /not the one that seed/,
    );
    await expect(verify((copy) => Object.assign(copy, { suite: "workshop", suiteVersion: 1 }))).rejects.toThrow(
      /manifest/,
    );
    expect((await verify((_, __, task) => Object.assign(task, { turns: 1 }))).cohort.key).not.toBe(cohort.key);
  });

  test("are ranked by a hub, but never as its default", async () => {
    const hub = await openHub();
    const { out, trials } = await run({ ...ORACLE, suite: suiteFolder(BOAT, "<i>studio") });
    const { key } = trials[0].cohort;
    for (const owner of [1, 2]) {
      const [record] = recordsIn(
        owner === 1 ? out : (await run({ ...ORACLE, suite: suiteFolder(BOAT, "<i>studio") })).out,
      );
      expect((await hub.upload(record, owner)).status).toBe(201);
    }
    expect((await hub.json(`/v1/leaderboard?cohort=${key}`)).rows).toMatchObject([{ score: 2, owners: 2 }]);
    expect((await hub.json("/v1/leaderboard")).rows).toEqual([]);
    expect(await hub.text("/")).toContain(`cohort=${key}`);
    expect(await hub.text(`/?cohort=${key}`)).toContain("&lt;i&gt;studio");

    await hub.upload(recordsIn((await run({ models: "baseline:idle" })).out)[0], 3);
    expect((await hub.json("/v1/leaderboard")).cohort.suite).toBe("ladder");
  });
});
