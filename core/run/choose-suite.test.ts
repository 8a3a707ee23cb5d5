import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, ROOT, run, scratch } from "../../test/support/arena.ts";
import { labelOf } from "../tasks/suite.ts";
import { resolveSettings } from "./resume.ts";

const QUICK = { models: "baseline:oracle", scenarios: "queue" };
const suiteFor = async (typed, forNew) => labelOf((await resolveSettings(typed, {}, forNew)).suite);
const folderOf = async (suite) => (await run({ ...QUICK, suite })).out;

function firstReleasesFolder() {
  const out = scratch();
  cpSync(join(ROOT, "test/stored/v1/results"), out, { recursive: true });
  return out;
}

test("a new folder gets the newest ladder, or the one that its hub takes", async () => {
  expect(await suiteFor({ out: scratch() })).toBe("ladder@2");
  expect(await suiteFor({ out: scratch() }, async () => "ladder@1")).toBe("ladder@1");
});

test("a folder keeps the suite that it last ran", async () => {
  const out = await folderOf("ladder@1");
  expect(await suiteFor({ out }, async () => "ladder@2")).toBe("ladder@1");
  await run({ ...QUICK, out, suite: "ladder" });
  expect(await suiteFor({ out })).toBe("ladder@2");
});

test("a folder of the first release keeps ladder@1, also with nothing but its records", async () => {
  const out = firstReleasesFolder();
  expect(await suiteFor({ out })).toBe("ladder@1");
  rmSync(join(out, "folder.json"));
  expect(await suiteFor({ out })).toBe("ladder@1");
});

test("tasks and doctor take the folder's suite too", async () => {
  const out = firstReleasesFolder();
  expect((await cli(["tasks", "--out", out, "--checkpoint", "a.ckpt"])).stdout).toContain("running: N, pending: M");
  const doctor = ["doctor", "--out", out, "--comfyui", "sandbox", "--models", "baseline:idle", "--scenarios", "queue"];
  expect((await cli(doctor)).stdout).toContain("2/2 on ladder@1");
});

test("a gate plays its baseline's suite, whatever the folder last ran", async () => {
  const [compare, out] = [await folderOf("ladder@1"), await folderOf("ladder@2")];
  const { gate, trials } = await run({ ...QUICK, compare, out });
  expect(trials[0].cohort.suiteVersion).toBe(1);
  expect(gate.verdict).toBe("pass");
});

test("a gate on another suite than its baseline's is inconclusive", async () => {
  const { gate } = await run({
    ...QUICK,
    models: "baseline:oracle",
    compare: await folderOf("ladder@1"),
    suite: "ladder@2",
  });
  expect(gate).toMatchObject({
    verdict: "inconclusive",
    findings: [expect.stringContaining("differ in suiteVersion")],
  });
});

test("a baseline with both suites gives each its own seeds", async () => {
  const { out: compare } = await run({ ...QUICK, suite: "ladder@1", seed: "10" });
  await run({ ...QUICK, suite: "ladder@2", seed: "20", out: compare });
  const { gate, trials } = await run({ ...QUICK, suite: "ladder@1", compare });
  expect(trials).toMatchObject([{ seed: 10 }]);
  expect(gate.verdict).toBe("pass");
});

test("--resume needs no --tools direct again: it starts no program", async () => {
  const { out } = await run({ ...QUICK, tools: "direct" });
  expect((await resolveSettings({ out, resume: "true" }, {})).tools).toBe("direct");
});

test("a folder whose suite is unknown says so", async () => {
  const out = scratch();
  writeFileSync(join(out, "folder.json"), JSON.stringify({ folderVersion: 1, seed: 1, suite: "ladder@99" }));
  await expect(suiteFor({ out })).rejects.toThrow(/last ran ladder@99.*pass --suite/);
  expect(await suiteFor({ out, suite: "ladder" })).toBe("ladder@2");
});

test.each([" Ladder@1 ", '"ladder@1"', "ladder@v1"])("--suite %j", async (suite) => {
  expect(await suiteFor({ out: scratch(), suite })).toBe("ladder@1");
});

test.each(["ladder@3", "lader", "ladder@"])("--suite %j names the suites that there are", async (suite) => {
  await expect(suiteFor({ out: scratch(), suite })).rejects.toThrow(/--suite \(ARENA_SUITE\) takes ladder@1, ladder@2/);
});
