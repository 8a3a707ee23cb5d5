import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findOpponents } from "../core/store/results/opponents.ts";
import { readTrials } from "../core/store/results/reports.ts";
import { cli, ROOT, readJson, run, scratch } from "../test/support/arena.ts";
import { BOAT, suiteFolder } from "../test/support/folders.ts";
import { TOTALS } from "../test/support/original.ts";
import { fakeProvider, queueReader } from "../test/support/provider.ts";

const BOTH = "baseline:oracle,baseline:idle";

/** A folder with a run for each of `runs`, on a suite of one task. */
async function folderOf(...runs) {
  const [out, suite] = [scratch(), suiteFolder(BOAT)];
  for (const typed of runs) await run({ out, suite, seed: "1", models: BOTH, ...typed });
  return out;
}

const find = async (out, ...words) => findOpponents(await readTrials(out, expect.unreachable), ...words);

test("--json gives all that the stored sample of its first version has", async () => {
  const { out } = await run({ models: "baseline:oracle,baseline:bluffer", trials: "3", seed: "1", suite: "ladder@2" });
  const { stdout } = await cli(["versus", "Baseline:Oracle", "baseline:bluffer:latest", "--json", "--out", out]);
  expect(JSON.parse(stdout)).toMatchObject({ difference: 20, seeds: 3 });
  expect(JSON.parse(stdout)).toMatchObject(readJson(ROOT, "test/stored/v6/versus.json"));
});

test("with too few seeds it gives no verdict, and says which to play", async () => {
  const out = await folderOf({}, { models: "baseline:idle", seed: "7" });
  const { code, stdout } = await cli(["versus", "baseline:idle", "baseline:oracle", "--out", out]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Too few trials to tell[\s\S]*--seed 8 --trials 2[\s\S]*1 seed that only baseline:idle/);
  expect(stdout).toContain("boat: 0 against 2 (seed 1)");
});

test("rows of different cohorts are refused, with what differs", async () => {
  const out = await folderOf({ models: "baseline:oracle", "max-rounds": "9" }, { models: "baseline:idle" });
  const ran = await cli(["versus", "baseline:oracle", "baseline:idle", "--json", "--out", out]);
  expect(ran).toMatchObject({ code: 2, stdout: "" });
  expect(ran.stderr).toMatch(
    /different cohorts.*\n {2}\w{16}: .*\(round limit: 9\), with 1 trial of baseline:oracle\n/,
  );
});

test("of several shared cohorts, one must be chosen", async () => {
  const out = await folderOf({ "max-rounds": "9" }, { "max-rounds": "8" });
  const { message, choices } = await find(out, ...BOTH.split(",")).catch((error) => error);
  expect(message).toContain("--cohort");
  const { cohort } = await find(
    out,
    ...BOTH.split(","),
    choices.find((line) => line.includes("limit: 8")).slice(0, 16),
  );
  expect(cohort.limits.maxRounds).toBe(8);
});

test("of two rows of one model, one must be named by its key", async () => {
  const { ollama } = await fakeProvider(() => ({ message: { role: "assistant", content: "no" }, done: true }));
  const out = await folderOf(ollama, { ...ollama, temperature: "0.7" }, {});
  const { choices } = await find(out, "pebble:4b", "baseline:oracle").catch((error) => error);
  expect(choices.map((line) => line.slice(18))).toEqual([
    "pebble:4b (temperature 0, 1 trial)",
    "pebble:4b (temperature 0.7, 1 trial)",
  ]);
  const { a, b } = await find(out, ...choices.map((line) => line.slice(0, 16)));
  expect([a, b].map(({ trials }) => trials[0].model.sampling.temperature)).toEqual([0, 0.7]);
});

test("a seed that was played again counts once, as in the report", async () => {
  expect((await find(await folderOf({}, {}), ...BOTH.split(","))).a.trials).toHaveLength(1);
});

describe("it is refused for", () => {
  test.each([
    ["a name that the folder lacks", ["baseline:oracle", "nobody"], 'No model or row is called "nobody"'],
    ["one row twice", ["baseline:oracle", "BASELINE:ORACLE"], "the same row"],
    ["an unknown cohort", [...BOTH.split(","), "abc"], 'no cohort "abc"'],
  ])("%s", async (_case, words, message) => {
    await expect(find(await folderOf({}), ...words)).rejects.toThrow(message);
  });

  test("a model with no complete trial", async () => {
    const { ollama } = await fakeProvider(queueReader());
    const { out } = await run({ ...ollama, scenarios: "queue" });
    await expect(find(out, "pebble:4b", "pebble:4b")).rejects.toThrow("no complete trial");
  });

  test("imported results", async () => {
    const [out, file] = [scratch(), join(scratch(), "original.json")];
    writeFileSync(file, JSON.stringify(TOTALS));
    await cli(["import", file, "--out", out]);
    await expect(find(out, TOTALS.leaderboard[0].model, "other")).rejects.toThrow("no seeds");
  });
});
