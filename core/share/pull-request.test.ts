import { describe, expect, test, vi } from "vitest";
import { cli, deadUrl, run } from "../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../test/support/folders.ts";
import { fakeGitHub, primaryLimit, secondaryLimit, UPSTREAM, WORKFLOW } from "../../test/support/github.ts";
import { connectGitHub } from "./github.ts";

async function visitor() {
  const [github, { out }] = [await fakeGitHub(), await run({ models: "baseline:idle", suite: suiteFolder(BOAT) })];
  const submit = (env) =>
    cli(["submit", "--pr", "--yes", "--share-suite", "studio", "--repo", UPSTREAM, "--out", out], {
      env: { ...github.env, GITHUB_TOKEN: "visitor-token", ...env },
    });
  return { github, submit };
}

const ONLY_THE_RECORD = [{ files: [{ status: "added", filename: expect.stringMatching(/^submissions\/Visitor\//) }] }];

describe("with no workflow scope, a fork", () => {
  test.each([
    ["that is behind", undefined],
    ["that is behind and has commits of its own", { "notes.md": "mine" }],
  ])("%s submits only the record, and its main stays as it is", async (_what, own) => {
    const { github, submit } = await visitor();
    github.fork();
    if (own) github.pushToFork(own);
    github.pushUpstream({ [WORKFLOW]: "on: pull_request" });
    const main = github.refs.get("Visitor:main");
    expect(await submit()).toMatchObject({ code: 0, stderr: "" });
    expect(github.pulls).toMatchObject(ONLY_THE_RECORD);
    expect(github.refs.get("Visitor:main")).toBe(main);
  });

  test("that has changed a workflow is told how to go on", async () => {
    const { github, submit } = await visitor();
    github.fork();
    github.pushToFork({ [WORKFLOW]: "on: fork" });
    expect(await submit()).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Visitor\/comfy-arena-1.*`workflow` too/),
    });
  });
});

describe("a rate limit", () => {
  test("of either kind and status is waited out, and the user is told", async () => {
    const { github, submit } = await visitor();
    github.refuse(/POST .*blobs/, secondaryLimit(1, 429));
    github.refuse(/POST .*pulls/, primaryLimit(-9));
    const { code, stderr } = await submit();
    expect(code).toBe(0);
    expect([...stderr.matchAll(/rate limit.*Waiting (\d+)/g)].map(([, seconds]) => +seconds)).toEqual([1, 0]);
    expect(github.pulls).toMatchObject(ONLY_THE_RECORD);
  });

  test("that is long ends the command with its length, and the next try finishes", async () => {
    const { github, submit } = await visitor();
    github.refuse(/POST .*pulls/, primaryLimit(1_790));
    expect(await submit()).toMatchObject({ code: 2, stderr: expect.stringMatching(/Try again in 30 minutes\.\n$/) });
    expect((await submit()).code).toBe(0);
    expect(github.pulls).toMatchObject(ONLY_THE_RECORD);
  });

  test("that never lifts is given up on", async () => {
    const { github, submit } = await visitor();
    github.refuse(/GET \/user/, ...Array.from({ length: 9 }, () => primaryLimit(-9)));
    const { code, stderr } = await submit();
    expect([code, stderr.match(/Waiting/g).length]).toEqual([2, 5]);
  });

  test("gets ten minutes in all", async () => {
    const github = await fakeGitHub();
    const { setTimeout } = globalThis;
    vi.stubGlobal("setTimeout", (wake, ms, ...rest) => setTimeout(wake, ms === 110_000 ? 0 : ms, ...rest));
    const warnings = [];
    const { users } = connectGitHub("visitor-token", (line) => warnings.push(line), github.env.GITHUB_API_URL).rest;
    const askThroughLimits = () => {
      github.refuse(/GET \/user/, secondaryLimit(110), secondaryLimit(110), secondaryLimit(110));
      return users.getAuthenticated();
    };
    await askThroughLimits();
    await expect(askThroughLimits()).rejects.toThrow("Try again in 2 minutes");
    expect(warnings).toHaveLength(5);
  });
});

test("a refusal is not waited for, and the token in it is redacted before it is cut", async () => {
  const { github, submit } = await visitor();
  const token = `planted-${"z".repeat(40)}`;
  const message = `${"x".repeat(555)} ${token} ${"y".repeat(99)}`;
  github.refuse(/GET \/user/, Response.json({ message }, { status: 403 }));
  const { stderr } = await submit({ GITHUB_TOKEN: `"${token}"` });
  expect(stderr).toMatch(/^Error: GitHub answered HTTP 403: x+ \[redacted\].*Check --repo/);
});

test("a GitHub that cannot be reached is not taken for a bad token", async () => {
  const { submit } = await visitor();
  expect((await submit({ GITHUB_API_URL: await deadUrl() })).stderr).toMatch(/^Error: Cannot reach GitHub \(.*\)\n$/);
});
