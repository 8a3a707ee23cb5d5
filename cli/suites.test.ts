import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { envelopeOf } from "../bench/synthetic.ts";
import { kitFiles } from "../core/comfy/kit.ts";
import { verifyEnvelope } from "../core/ranking/verify.ts";
import { cli, filesIn, readJson, recordsIn, run, scratch } from "../test/support/arena.ts";
import { BOAT, boat, EXAMPLE, pngWith, suiteFolder } from "../test/support/folders.ts";
import { openHub } from "../test/support/hub.ts";
import { node } from "../test/support/scripts.ts";
import { tampered } from "../test/support/tampered.ts";

const ORACLE = { models: "baseline:oracle" };
const SANDBOX = ["--comfyui", "sandbox"];

describe("suite check", () => {
  test("passes the example, and prints each margin", async () => {
    const { code, stdout } = await cli(["suite", "check", EXAMPLE, ...SANDBOX, "--trials", "2"]);
    expect(stdout).toMatch(/ok restyle \(seed 2\): 2 references repeated and 1 right graph matched .*margin \d+/);
    expect(stdout).toContain("6 of 6 tasks can be decided");
    expect(stdout).not.toContain("note:");
    expect(code).toBe(0);
  });

  test("names the files that lose metadata, what is free, and the values that a model must guess", async () => {
    const suite = suiteFolder({
      "boat/task.md": 'Render "A boat", 64x64, from the sandbox checkpoint, on the normal schedule.',
      "boat/task.json": { free: ["5.steps"] },
      "boat/solution.json": boat({ cfg: 3.5 }),
      "boat/right/other-values.json": boat({ cfg: 3.5, seed: 9, steps: 3 }),
      "boat/files/a.png": pngWith("tEXt", "prompt\0cfg 3.5"),
    });
    const { code, stdout } = await cli(["suite", "check", suite, ...SANDBOX]);
    expect(stdout).toContain("note: boat: files/a.png has metadata");
    expect(stdout).toContain("note: boat: the model may choose: 5.steps, seed.");
    expect(stdout).toContain("no defaults: 5.cfg (KSampler) is 3.5. State them");
    expect(code).toBe(0);
  });

  test("takes a value as given where the message says how to get it from the attached workflow", async () => {
    const suite = suiteFolder({
      "boat/task.md":
        '1. Raise the cfg by 0.75.\n2. Add ", thick fog" to the prompt.\n3. Take more steps.\n4. Mirror it left to right.',
      "boat/files/workflow.json": boat({ cfg: 3.5, steps: 9 }),
      "boat/solution.json": {
        ...boat({ cfg: 4.25, steps: 12, prompt: "a boat, thick fog" }),
        7: node("SaveImage", { images: ["8", 0], filename_prefix: "a" }),
        8: node("ImageFlip", { image: ["6", 0], flip_method: "y-axis: horizontally" }),
      },
    });
    const { stdout } = await cli(["suite", "check", suite, ...SANDBOX]);
    expect(stdout).toContain("no defaults: 5.steps (KSampler) is 12. State them");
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
