import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, filesIn, ROOT, run, scratch, served } from "../../test/support/arena.ts";
import { fakeGitHub, UPSTREAM } from "../../test/support/github.ts";
import { openHub, TOKEN } from "../../test/support/hub.ts";
import { spoiledFolder } from "../../test/support/spoiled.ts";
import { signFolder } from "../store/results/signing.ts";
import { uploadSigned } from "./folder.ts";
import { Hub } from "./hub.ts";
import { listCompleteTrials } from "./pull-request.ts";

const ignore = () => {};
const upload = async (out, url, token = TOKEN) =>
  uploadSigned(out, await signFolder(out, ignore), new Hub(url), async () => token);

test("sign names a record that is too large, signs the rest and exits 1, every time", async () => {
  const { out, path, told } = await spoiledFolder("oversized");
  const before = readFileSync(path);
  for (const _ of [1, 2]) {
    expect(await cli(["sign", "--out", out])).toMatchObject({ code: 1, stderr: expect.stringMatching(told) });
    expect(filesIn(out, "signed")).toHaveLength(2);
  }
  expect(readFileSync(path).equals(before)).toBe(true);
});

describe.each(["unreadable", "forged"])("a record that is %s is named, and the rest are sent", (how) => {
  test("to a hub", async () => {
    const [{ out, told }, hub] = [await spoiledFolder(how), await openHub()];
    const ran = await cli(["submit", "--hub", hub.url, "--out", out], { env: { ARENA_HUB_TOKEN: TOKEN } });
    expect(ran).toMatchObject({ code: 1, stderr: expect.stringMatching(told) });
    expect((await hub.json("/v1/leaderboard")).rows).toMatchObject([{ trials: 2 }]);
  });

  test("by pull request", async () => {
    const [{ out, told }, github] = [await spoiledFolder(how), await fakeGitHub()];
    const env = { ...github.env, GITHUB_TOKEN: "visitor-token" };
    const ran = await cli(["submit", "--pr", "--yes", "--repo", UPSTREAM, "--out", out], { env });
    expect(ran).toMatchObject({ code: 1, stderr: expect.stringMatching(told) });
    expect(github.pulls).toMatchObject([{ changed_files: 2 }]);
  });
});

test.each(["runs", "signed"])("a damaged file in %s/ whose trial is signed all the same only warns", async (folder) => {
  const { out } = await run({ models: "baseline:idle", scenarios: "queue" });
  await signFolder(out, ignore);
  const [path] = filesIn(out, folder);
  writeFileSync(path, "{");
  const warnings = [];
  expect(await signFolder(out, (line) => warnings.push(line))).toMatchObject({ signed: [{}], unsigned: [] });
  expect(warnings).toEqual([expect.stringContaining(path)]);
});

test("a damaged later revision is not made good by the signed first", async () => {
  const { out } = await run({ models: "baseline:idle", scenarios: "queue" });
  writeFileSync(filesIn(out, "runs")[0].replace(/\.json$/, "-r2.json"), "{");
  expect(await signFolder(out, ignore)).toMatchObject({ signed: [{}], unsigned: [expect.stringContaining("-r2")] });
});

describe("a hub that breaks", () => {
  /** It asks for a wait that is too long to be worth a retry. */
  const broken = () => new Response("", { status: 503, headers: { "retry-after": "3600" } });
  async function submitTo(isBroken) {
    const { out } = await run({ models: "baseline:idle", scenarios: "queue", trials: "3", seed: "1" });
    let requests = 0;
    const { url } = await served(() => (isBroken(requests++) ? broken() : Response.json({ id: "a".repeat(64) })));
    return { ...(await upload(out, url)), requests };
  }

  test("on one record still gets the others", async () => {
    expect(await submitTo((request) => request === 0)).toMatchObject({
      sent: [{}, {}],
      problems: [expect.stringMatching(/baseline-idle-1-.*HTTP 503/)],
    });
  });

  test("on two in a row is left alone", async () => {
    expect(await submitTo(() => true)).toMatchObject({
      requests: 2,
      problems: [expect.stringContaining("baseline-idle-1-"), expect.stringContaining("2 signed records not sent")],
    });
  });
});

test("a token that a hub repeats is redacted before its words are cut", async () => {
  const { out } = await run({ models: "baseline:idle", scenarios: "queue" });
  const { url } = await served(({ headers }) =>
    Response.json({ detail: `${"x".repeat(550)} ${headers.get("authorization")} ${"y".repeat(99)}` }, { status: 400 }),
  );
  const { rejected } = await upload(out, url, `planted-${"z".repeat(40)}`);
  expect(rejected).toEqual([expect.stringContaining("Bearer [redacted]")]);
});

test("a retired suite's record is left out with the upgrade step, which is no failure", async () => {
  const out = scratch();
  cpSync(join(ROOT, "test/stored/v1/results"), out, { recursive: true });
  const { url } = await served(expect.unreachable);
  const submitted = await upload(out, url);
  expect(submitted).toMatchObject({ sent: [], rejected: [], problems: [] });
  expect(submitted.hidden[0]).toMatch(/is left out: .*ladder@1/);
  expect(await listCompleteTrials(await signFolder(out, ignore), ignore)).toEqual({ offers: [], rejected: [] });
});
