import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { envelopeOf, oracleRecords } from "../bench/synthetic.ts";
import { skipRetryPauses, step } from "../test/support/action.ts";
import { deadUrl, scratch, served } from "../test/support/arena.ts";
import { fakeGitHub, primaryLimit } from "../test/support/github.ts";
import { openHub } from "../test/support/hub.ts";
import { spoiledFolder } from "../test/support/spoiled.ts";

const IDLE = { models: "baseline:idle", comfyui: "sandbox", scenarios: "queue" };
const ON_A_PULL = { pull_request: { number: 1 } };
const commands = (log, name) => log.match(new RegExp(`^::${name}::.*`, "gm")) ?? [];

describe("one bad record", () => {
  test("is named, and the rest is sent and reported", async () => {
    const [{ out, told }, hub] = [await spoiledFolder("forged"), await openHub()];
    const { code, log, outputs, summary } = await step({ ...IDLE, out, hub: hub.url }, { env: hub.issuer.env });
    expect(code).toBe(0);
    expect(commands(log, "warning")).toContainEqual(expect.stringMatching(told));
    expect(JSON.parse(outputs["submission-urls"])).toHaveLength(3);
    expect(summary).toMatch(told);
  });

  test("does not overrule a gate, but does fail `mode: submit`", async () => {
    const [{ out, told }, hub] = [await spoiledFolder("unreadable"), await openHub()];
    const gated = await step({ ...IDLE, scenarios: "", out, "min-score": "0" });
    expect(gated).toMatchObject({ code: 0, outputs: { gate: "pass" }, log: expect.stringMatching(told) });
    expect((await step({ mode: "submit", out, hub: hub.url, "min-score": "0" }, { env: hub.issuer.env })).code).toBe(1);
  });
});

test.skipIf(!existsSync("/dev/full"))("a runner's own full disk is named, with its folder", async () => {
  const RUNNER_TEMP = scratch();
  const { code, log } = await step(IDLE, { env: { GITHUB_OUTPUT: "/dev/full", RUNNER_TEMP } });
  expect([code, commands(log, "error")]).toEqual([1, [expect.stringContaining(`${RUNNER_TEMP}: the disk is full`)]]);
});

describe("the comment", () => {
  test("is posted once a short rate limit has passed", async () => {
    const github = await fakeGitHub();
    github.refuse(/POST .*comments/, primaryLimit(-9));
    const { log } = await step(IDLE, { env: github.env, event: ON_A_PULL });
    expect(commands(log, "warning")).toEqual([expect.stringContaining("Waiting")]);
    expect(github.comments).toHaveLength(1);
  });

  test("is left out at a long one, and the job's permissions are not blamed", async () => {
    const github = await fakeGitHub();
    github.refuse(/POST .*comments/, primaryLimit(1_790));
    const { code, log } = await step(IDLE, { env: github.env, event: ON_A_PULL });
    expect([code, commands(log, "warning")]).toEqual([0, [expect.stringMatching(/in 30 minutes\.\)\.$/)]]);
  });

  test("holds no token that a hub repeats, and neither does the summary or the log", async () => {
    const [github, { issuer }] = [await fakeGitHub(), await openHub()];
    const { url } = await served(({ headers }) =>
      Response.json({ detail: `${headers.get("authorization")} planted-github` }, { status: 401 }),
    );
    for (const token of ['"planted-hub-token"', ""]) {
      const inputs = { ...IDLE, hub: url, "hub-token": token, "github-token": "planted-github" };
      const { log, summary } = await step(inputs, { env: { ...github.env, ...issuer.env }, event: ON_A_PULL });
      const shown = [log.replace(/^::add-mask::.*/gm, ""), summary, github.comments[0].body].join();
      expect(shown).toContain("Bearer [redacted]");
      // The start of any JWT.
      expect(shown).not.toMatch(/planted|eyJ/);
    }
  });
});

describe("the OIDC token", () => {
  async function upload(...failures) {
    skipRetryPauses();
    const hub = await openHub();
    const { url } = await served(
      (request) => failures.shift() ?? fetch(hub.issuer.url + request.url.slice(url.length), request),
    );
    const env = { ...hub.issuer.env, ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/token?api-version=2.0` };
    return (await step({ ...IDLE, hub: hub.url }, { env })).log;
  }

  test("is asked for again after an outage, and is masked", async () => {
    const log = await upload(new Response("", { status: 503, headers: { "retry-after": "0" } }));
    expect(log).toMatch(/::add-mask::eyJ[\s\S]*On the hub/);
  });

  test("is not asked for again after a refusal, whose words are shown", async () => {
    const log = await upload(new Response("request-token has expired", { status: 401 }));
    expect(log).toContain("GitHub gave no OIDC token (HTTP 401 [redacted] has expired)");
  });
});

describe("a submission's check", () => {
  test.each([
    ["no repository variables, as from a fork", () => "", "gets no repository variables"],
    ["a hub that is down", deadUrl, "could not be asked for duplicates"],
  ])("passes with %s, and says what it did not look at", async (_what, hub, why) => {
    skipRetryPauses();
    const github = await fakeGitHub();
    github.openByHand([["submissions/Visitor/a.json", await envelopeOf((await oracleRecords(1))[0])]]);
    const inputs = { mode: "community-check", hub: await hub() };
    const { code, log, summary } = await step(inputs, { env: github.env, event: ON_A_PULL });
    expect([code, commands(log, "warning")]).toEqual([0, [expect.stringContaining(why)]]);
    expect(summary).toContain(why);
    expect(summary).not.toContain("no trial is a duplicate");
  });
});

test("publishing with no hub names the variable to set", async () => {
  expect(await step({ mode: "community-publish" })).toMatchObject({
    code: 1,
    log: expect.stringContaining("repository variable ARENA_HUB_URL"),
  });
});
