import { expect, test } from "vitest";
import { cli, run } from "../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../test/support/folders.ts";
import { fakeGitHub, UPSTREAM } from "../../test/support/github.ts";
import { openHub, TOKEN } from "../../test/support/hub.ts";
import { parseSharedSuites } from "./private-suites.ts";

const playFolder = (name, out) => run({ models: "baseline:idle", suite: suiteFolder(BOAT, name), out });

test("a hub gets the built-in suites' records, and only the folders' that are named", async () => {
  const [hub, { out }] = [await openHub(), await playFolder("studio")];
  await playFolder("client", out);
  await run({ models: "baseline:idle", suite: "ladder", scenarios: "queue", out });
  const submit = (...args) =>
    cli(["submit", "--hub", hub.url, "--out", out, ...args], { env: { ARENA_HUB_TOKEN: TOKEN } });
  const stored = async () => (await hub.json("/v1/cohorts")).cohorts.map(({ suite }) => suite).sort();

  const dry = await submit("--dry-run", "--share-suite", "studio");
  expect(dry.stdout).toMatch(/2 records would go[\s\S]*\(suite folder studio\)/);
  expect(await stored()).toEqual([]);
  expect(await submit()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 record on the hub"),
    stderr: expect.stringMatching(/Left out: 1 record of the suite folder studio.*--share-suite/),
  });
  const { stdout, stderr } = await submit("--share-suite", "studio");
  expect(stdout).toContain("2 records on the hub");
  expect((await stored()).filter((suite) => suite !== "ladder")).toEqual(["studio"]);
  expect(stderr).toMatch(/^Warning: Left out: 1 record of the suite folder client.*\n$/);
});

test.each([
  ["--yes", 2, "only private records"],
  ["--share-suite studio", 2, "Pass --yes"],
  ["--share-suite studio --yes --dry-run", 0, "attached texts"],
])("`submit --pr %s` opens no pull request for a suite folder", async (flags, code, told) => {
  const [github, { out }] = [await fakeGitHub(), await playFolder("studio")];
  const env = { ...github.env, GITHUB_TOKEN: "visitor-token" };
  const ran = await cli(["submit", "--pr", "--repo", UPSTREAM, "--out", out, ...flags.split(" ")], { env });
  expect(ran).toMatchObject({ code, output: expect.stringContaining(told) });
  expect(github.pulls).toEqual([]);
});

test("a pull request holds only the suite folder that is named", async () => {
  const [github, { out }] = [await fakeGitHub(), await playFolder("studio")];
  await playFolder("client", out);
  const env = { ...github.env, GITHUB_TOKEN: "visitor-token" };
  const flags = ["--repo", UPSTREAM, "--out", out, "--share-suite", "studio", "--yes"];
  const { stdout } = await cli(["submit", "--pr", ...flags], { env });
  expect(stdout).toMatch(/suite folder studio@[\s\S]*Opened/);
  expect(stdout).not.toContain("client");
  expect(github.pulls).toMatchObject([{ changed_files: 1 }]);
});

test.each(["my studio", '"my studio"', "a, my studio", "a\r\nmy studio\r\n", "./suites/my studio/", ".\\my studio"])(
  "%j names one suite",
  (list) => {
    expect(["my studio", "studio", "my"].filter(parseSharedSuites([list]))).toEqual(["my studio"]);
  },
);
