import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, ROOT, run, scratch } from "../../test/support/arena.ts";
import { JOBS, profileOf } from "../../test/support/profiles.ts";
import { labelOf } from "../tasks/suite.ts";
import { suiteCalled } from "../tasks/suites/catalog.ts";
import { resolveSettings } from "./resume.ts";

const WORKSHOP_TASK = suiteCalled("workshop").scenarios[0].id;
const QUICK = { models: "baseline:oracle", scenarios: "queue" };
const suiteFor = async (typed) => labelOf((await resolveSettings(typed, {})).suite);
const toolsFor = async (typed) => (await resolveSettings(typed, {})).tools;

function firstReleasesFolder() {
  const out = scratch();
  cpSync(join(ROOT, "test/stored/v1/results"), out, { recursive: true });
  return out;
}

const workshopFolder = async () =>
  (await run({ suite: "workshop", models: "baseline:idle", scenarios: WORKSHOP_TASK })).out;

test("a new folder gets the newest ladder, with the direct tools", async () => {
  const typed = { out: scratch() };
  expect([await suiteFor(typed), await toolsFor(typed)]).toEqual(["ladder@2", "direct"]);
});

test("a folder keeps the suite that it last ran, and a gate plays its baseline's", async () => {
  const [workshop, { out: ladder }] = [await workshopFolder(), await run(QUICK)];
  expect(await suiteFor({ out: workshop })).toMatch(/^workshop@/);
  expect((await cli(["tasks", "--out", workshop])).stdout).toContain(WORKSHOP_TASK);
  expect(await suiteFor({ out: workshop, compare: ladder })).toBe("ladder@2");
  expect(await suiteFor({ out: workshop, compare: ladder, resume: "true" })).toMatch(/^workshop@/);
});

test("a folder keeps the tools with which it last ran that suite", async () => {
  const { out } = await run({ ...QUICK, tools: "builtin" });
  expect([await toolsFor({ out }), await toolsFor({ out, suite: "workshop" })]).toEqual(["builtin", "direct"]);
  await run({ ...QUICK, out, tools: "direct" });
  expect([await toolsFor({ out }), await toolsFor({ out, resume: "true" })]).toEqual(["direct", "direct"]);
});

test("a gate plays its baseline's tools, whatever the folder last ran", async () => {
  const [compare, { out }] = [
    (await run({ ...QUICK, tools: "builtin" })).out,
    await run({ ...QUICK, tools: "direct" }),
  ];
  const { gate, trials } = await run({ ...QUICK, compare, out });
  expect([trials[0].cohort.surface, gate.verdict]).toEqual(["builtin", "pass"]);
});

test("a tool server is never started on a folder's word", async () => {
  const { out } = await run({ ...QUICK, models: "baseline:idle", tools: profileOf([JOBS]) });
  await expect(toolsFor({ out })).rejects.toThrow(/last ran the tools of .*Pass --tools/);
  expect(await toolsFor({ out, tools: "direct" })).toBe("direct");
});

test("naming ladder@1, resuming it or comparing with it gives the upgrade step", async () => {
  const old = firstReleasesFolder();
  for (const typed of [{ suite: "ladder@1" }, { out: old, resume: "true" }, { compare: old }])
    await expect(suiteFor({ out: scratch(), ...typed })).rejects.toThrow(/ladder@2/);
});

test("a folder of the first release moves on to the newest ladder with its tools, also by its records alone", async () => {
  const out = firstReleasesFolder();
  expect(await suiteFor({ out })).toBe("ladder@2");
  rmSync(join(out, "folder.json"));
  expect([await suiteFor({ out }), await toolsFor({ out })]).toEqual(["ladder@2", "builtin"]);
});

test("a folder whose suite is unknown says so", async () => {
  const out = scratch();
  writeFileSync(join(out, "folder.json"), JSON.stringify({ folderVersion: 1, seed: 1, suite: "ladder@99" }));
  await expect(suiteFor({ out })).rejects.toThrow(/last ran ladder@99.*pass --suite/);
  expect(await suiteFor({ out, suite: "ladder" })).toBe("ladder@2");
});

test.each([" Ladder@2 ", '"ladder@2"', "ladder@v2"])("--suite %j", async (suite) => {
  expect(await suiteFor({ out: scratch(), suite })).toBe("ladder@2");
});

test.each(["ladder@3", "lader", "ladder@"])("--suite %j names the suites that there are", async (suite) => {
  await expect(suiteFor({ out: scratch(), suite })).rejects.toThrow(/--suite \(ARENA_SUITE\) takes ladder@2/);
});
