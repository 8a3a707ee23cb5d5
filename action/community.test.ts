import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { envelopeOf, oracleRecords, vary } from "../bench/synthetic.ts";
import { step } from "../test/support/action.ts";
import { cli, run, scratch } from "../test/support/arena.ts";
import { fakeGitHub, UPSTREAM } from "../test/support/github.ts";
import { claimsOf, openHub } from "../test/support/hub.ts";

async function project() {
  const claims = claimsOf(5);
  const hub = await openHub({
    ARENA_HUB_COMMUNITY_REPOSITORY_ID: claims.repository_id,
    ARENA_HUB_COMMUNITY_WORKFLOW: claims.workflow_ref,
  });
  hub.issuer.claims = claims;
  const [github, cwd] = [await fakeGitHub(), scratch()];
  const workflow = (mode, event, token, env) =>
    step({ mode, hub: hub.url, "github-token": token }, { cwd, event, env: { ...github.env, ...env } });
  return {
    hub,
    github,
    cwd,
    check: ({ number }) => workflow("community-check", { pull_request: { number } }, "read-only"),
    comment: ({ head }) =>
      workflow(
        "community-comment",
        {
          workflow_run: {
            head_sha: head.sha,
            head_branch: head.label.split(":")[1],
            head_repository: { owner: { login: "Visitor" } },
          },
        },
        "job-token",
      ),
    publish: () => workflow("community-publish", {}, "read-only", hub.issuer.env),
  };
}

test("from submit --pr, through check, comment and merge, to the board", async () => {
  const { hub, github, cwd, check, comment, publish } = await project();
  await hub.upload(vary((await oracleRecords(1))[0]));
  const { out } = await run({ models: "baseline:idle", trials: "2" });
  const submit = (token) =>
    cli(["submit", "--pr", "--yes", "--repo", UPSTREAM, "--out", out], { env: { ...github.env, GITHUB_TOKEN: token } });

  expect((await submit("")).stdout).toMatch(/will become public[\s\S]*Fork arena-org[\s\S]*submissions\/YOUR/);
  expect(github.pulls).toEqual([]);
  expect((await submit("visitor-token")).stdout).toMatch(/will become public[\s\S]*Opened https/);
  expect((await submit("visitor-token")).stdout).toContain("open already");
  const [pull] = github.pulls;
  expect(pull.files).toMatchObject(
    Array(2).fill({ status: "added", filename: expect.stringMatching(/^submissions\/Visitor\/\w+\.json$/) }),
  );

  expect((await check(pull)).code).toBe(0);
  for (const _ of [1, 2]) await comment(pull);
  expect(github.comments).toMatchObject([
    { body: expect.stringMatching(/is valid[\s\S]*baseline:idle \| 0\/20 \| 2 .*\| 2 of 2 \|/) },
  ]);

  github.merge(pull, cwd);
  const [url] = JSON.parse((await publish()).outputs["submission-urls"]);
  expect(await hub.json(`/v1${new URL(url).pathname}`)).toMatchObject({
    owner: "github:77",
    ownerName: "Visitor",
    source: { pullRequest: "1" },
  });
  expect((await hub.json("/v1/leaderboard?trust=community")).rows).toMatchObject([
    { model: "baseline:idle", trials: 2 },
  ]);
  expect(await publish()).toMatchObject({ code: 0, outputs: { "submission-urls": "[]" } });
  expect((await submit("visitor-token")).stdout).toContain("merged already");
});

test("each way in which a submission can be wrong is named", async () => {
  const { hub, github, cwd, check, comment, publish } = await project();
  const [oracle] = await oracleRecords(1);
  const [fresh, merged, uploaded, forged] = [
    vary(oracle),
    vary(oracle),
    vary(oracle),
    vary(oracle, { fails: { queue: null } }),
  ];
  forged.attempts[3].result = { verdict: "PASS", score: 2, reason: "" };
  await hub.upload(uploaded);
  mkdirSync(join(cwd, "submissions", "other"), { recursive: true });
  writeFileSync(join(cwd, "submissions", "other", "a.json"), await envelopeOf(merged));
  const good = await envelopeOf(fresh);
  const again = (record) => envelopeOf({ ...record, id: randomUUID() });
  const cases = [
    [".github/workflows/ci.yml", "x", "it is modified", "modified"],
    ["submissions/visitor/old.json", good, "it is renamed", "renamed"],
    ["submissions/other/b.json", good, "it is not directly in submissions/Visitor/"],
    ["submissions/Visitor/run.sh", good, "its name must be"],
    ["submissions/Visitor/junk.json", "@everyone", "the envelope is not JSON"],
    ["submissions/Visitor/altered.json", good.replace(/"sig":"..../, '"sig":"AAAA'), "the signature does not match"],
    ["submissions/Visitor/forged.json", await envelopeOf(forged), "queue: the record claims PASS"],
    [
      "submissions/Visitor/part.json",
      await envelopeOf({ ...fresh, attempts: fresh.attempts.slice(1) }),
      "the trial is incomplete",
    ],
    ["submissions/Visitor/twice.json", await again(fresh), "it is a duplicate of submissions/Visitor/good.json"],
    ["submissions/Visitor/copied.json", await again(merged), "it is a duplicate of submissions/other/a.json"],
    ["submissions/Visitor/taken.json", await again(uploaded), "it is a duplicate of submission "],
  ];
  const pull = github.openByHand([
    ["submissions/Visitor/good.json", good],
    ...cases.map(([name, content, , status]) => [name, content, status]),
  ]);
  const { code, log } = await check(pull);
  expect(code).toBe(1);
  expect(log.match(/^::error::.*/gm)).toEqual(cases.map(([name, , why]) => expect.stringContaining(`${name}: ${why}`)));
  await comment(pull);
  expect(github.comments[0].body).toContain("cannot be merged yet");
  expect(github.comments[0].body).not.toContain("@everyone");
  // A file that no pull request of its folder's owner brought is credited to nobody.
  expect(await publish()).toMatchObject({
    code: 1,
    log: expect.stringContaining("did not come from a merged pull request by other"),
  });
});
