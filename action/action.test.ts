import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { MANIFEST, skipRetryPauses, step } from "../test/support/action.ts";
import { deadUrl, filesIn, ROOT, readJson, recordsIn, run, scratch, served } from "../test/support/arena.ts";
import { BOAT, suiteFolder } from "../test/support/folders.ts";
import { openHub } from "../test/support/hub.ts";
import { profileOf, SUBMIT } from "../test/support/profiles.ts";
import { failure, fakeProvider, ollamaReply, queueReader } from "../test/support/provider.ts";

const IDLE = { models: "baseline:idle", comfyui: "sandbox" };
/** A whole trial that is quick to play. */
const oneTask = (inputs) => ({ comfyui: "sandbox", suite: suiteFolder(BOAT), "share-suite": "studio", ...inputs });
const ORACLE = { models: "baseline:oracle" };

test("secrets are masked first, and a model's text is no workflow command", async () => {
  const provider = await fakeProvider([failure(400, { error: "\n::error::forged ##[error]forged" })], {
    key: "sk-planted",
  });
  const { code, log } = await step({
    ...provider.openai,
    comfyui: "sandbox",
    scenarios: "queue",
    "api-key": "sk-planted",
  });
  expect(code).toBe(1);
  expect(log.split(/\r?\n/)[0]).toBe("::add-mask::sk-planted");
  expect(log.replaceAll("::add-mask::sk-planted", "")).not.toMatch(/planted|^::error::forged|##\[/m);
});

describe("uploads", () => {
  test("with no token or no hub, the records stay, and a later step sends them", async () => {
    skipRetryPauses();
    const hub = await openHub();
    const first = await step(oneTask({ ...IDLE, hub: hub.url }));
    expect(first.code).toBe(0);
    expect(first.log).toMatch(/::warning::There is no OIDC token.*id-token: write.*mode: submit/);
    const options = { cwd: first.cwd, env: hub.issuer.env };
    const down = await step({ mode: "submit", hub: await deadUrl(), "share-suite": "studio" }, options);
    expect(down.code).toBe(1);
    expect(down.log).toContain("Cannot reach the hub");
    expect(filesIn(first.cwd, "arena-results", "signed")).toHaveLength(1);
    const { code, outputs } = await step({ mode: "submit", hub: hub.url, "share-suite": "studio" }, options);
    expect(code).toBe(0);
    expect((await fetch(JSON.parse(outputs["submission-urls"])[0])).status).toBe(200);
  });

  test("are tried again with a fresh token", async () => {
    skipRetryPauses();
    const { issuer } = await openHub();
    const answers = [failure(503, {}), failure(201, { id: "a".repeat(64) })];
    const { url } = await served(() => answers.shift()());
    const { log, outputs } = await step({ ...IDLE, scenarios: "queue", hub: url }, { env: issuer.env });
    expect(log).toContain("On the hub");
    expect(outputs["badge-markdown"]).toBeFalsy();
    expect(issuer.audiences).toHaveLength(2);
  });
});

test("a last job merges a matrix's folders into one report", async () => {
  const cwd = scratch();
  await Promise.all(
    [ORACLE, IDLE].map((inputs, index) => run(oneTask({ ...inputs, out: join(cwd, "parts", `results-${index}`) }))),
  );
  const { code, outputs } = await step({ mode: "merge", from: "parts" }, { cwd });
  expect(code).toBe(0);
  expect(readJson(outputs["results-folder"], "arena-results.json").leaderboard.map(({ total }) => total)).toEqual([
    2, 0,
  ]);
});

test("a matrix job that stopped early makes the merged gate inconclusive", async () => {
  const [cwd, provider] = [scratch(), await fakeProvider([failure(402, "no credit")])];
  await Promise.all(
    [ORACLE, provider.openai].map((inputs, index) =>
      run(oneTask({ ...inputs, out: join(cwd, "parts", `results-${index}`) })),
    ),
  );
  expect(await step({ mode: "merge", from: "parts", "min-score": "2" }, { cwd })).toMatchObject({
    code: 0,
    outputs: { gate: "inconclusive" },
  });
});

describe("the gate", () => {
  test("does not pass without a damaged record: a baseline's stops the step, and a merged one is a doubt", async () => {
    const { out } = await run(oneTask({ ...ORACLE, trials: "2" }));
    writeFileSync(filesIn(out, "runs")[0], "<<<<<<< HEAD");
    expect(await step(oneTask({ ...ORACLE, compare: out }))).toMatchObject({
      code: 1,
      log: expect.stringMatching(/cannot be read.*restore it/),
    });
    expect((await step({ mode: "merge", from: out, "min-score": "2" })).outputs.gate).toBe("inconclusive");
  });

  test("fails under min-score", async () => {
    expect(await step(oneTask({ ...IDLE, "min-score": "2" }))).toMatchObject({
      code: 1,
      outputs: { gate: "fail" },
      log: expect.stringContaining("below the minimum of 2"),
    });
  });

  test("compare reuses the folder's seeds and names what dropped; an outage, a spent budget or no key is inconclusive", async () => {
    let reply = queueReader();
    const provider = await fakeProvider((...request) => reply(...request), { key: "the-key" });
    const typed = { ...provider.ollama, comfyui: "sandbox", tools: "builtin", scenarios: "queue" };
    const { out: compare } = await run({ ...typed, trials: "5", seed: "40" }, { env: { ARENA_API_KEY: "the-key" } });
    const gate = (change) => step({ ...typed, compare, "api-key": "the-key", ...change });

    const same = await gate();
    expect(same.code).toBe(0);
    expect(same.outputs.gate).toBe("pass");
    expect(recordsIn(same.outputs["results-folder"]).map(({ seed }) => seed)).toEqual([40, 41, 42, 43, 44]);
    for (const change of [{ "api-key": "" }, { "max-tokens": "300" }, { comfyui: await deadUrl() }])
      expect(await gate(change)).toMatchObject({ code: 0, outputs: { gate: "inconclusive" } });
    reply = failure(400, "the model runner has stopped");
    expect(await gate()).toMatchObject({ code: 0, outputs: { gate: "inconclusive" } });
    reply = () => ollamaReply({ content: "No." });
    expect(await gate()).toMatchObject({
      code: 1,
      outputs: { gate: "fail" },
      summary: expect.stringContaining("queue passed 0 of 5, down from 5 of 5"),
    });
    expect(await gate({ compare: "mistyped" })).toMatchObject({
      code: 1,
      log: expect.stringContaining("has no records to compare with"),
    });
  });
});

describe("the manifest and the workflows", () => {
  const workflows = (folder) =>
    filesIn(ROOT, folder)
      .filter((path) => path.endsWith(".yml"))
      .map((path) => parse(readFileSync(path, "utf8")));
  const jobsOf = (all) => all.flatMap(({ jobs }) => Object.values(jobs));

  test("the examples use only inputs that exist, and can read their repository", () => {
    const all = workflows("examples");
    const steps = jobsOf(all)
      .flatMap((job) => job.steps)
      .filter(({ uses }) => uses?.includes("comfy-arena"));
    expect(steps).toHaveLength(6);
    expect(steps.flatMap((item) => Object.keys(item.with)).filter((name) => !(name in MANIFEST.inputs))).toEqual([]);
    for (const { permissions } of all) expect(permissions).toMatchObject({ contents: "read" });
  });

  test("each workflow in the manual is one of the examples", () => {
    const shown = [...readFileSync(join(ROOT, "docs/action.md"), "utf8").matchAll(/^```yaml\n([\s\S]*?)^```/gm)];
    expect(shown).toHaveLength(2);
    for (const [, text] of shown) expect(workflows("examples")).toContainEqual(parse(text));
  });

  test("the example that checks a server needs no token, and fails when the server posts elsewhere", async () => {
    const { with: inputs } = parse(readFileSync(join(ROOT, "examples/mcp-check.yml"), "utf8")).jobs.check.steps.at(-1);
    const check = (env) => {
      const tools = profileOf([SUBMIT], { capabilities: { graph: [SUBMIT.name] }, env });
      return step({ ...inputs, tools, "github-token": "" }, { event: { pull_request: { number: 1 } } });
    };
    expect(await check()).toMatchObject({ code: 0, log: expect.not.stringMatching(/::warning|::error/) });
    expect(await check({ POST_TO: await deadUrl() })).toMatchObject({
      code: 1,
      log: expect.stringMatching(/^::error::The check failed/m),
    });
  });

  test("no pull request reaches a self-hosted runner, a secret or a token that can write", () => {
    const all = workflows(".github/workflows");
    expect(jobsOf(all).map((job) => job["runs-on"])).toEqual(Array(5).fill("ubuntu-latest"));
    expect(JSON.stringify(all)).not.toMatch(/pull_request_target|secrets\./);
    expect(JSON.stringify(all.filter(({ on }) => on.pull_request !== undefined))).not.toMatch(
      /"write"|pull_request\.head/,
    );
  });
});

test("a suite folder is played and uploaded, and its results are merged by a job that lacks the folder", async () => {
  const hub = await openHub();
  const played = await step(oneTask({ ...ORACLE, hub: hub.url, "min-score": "2" }), { env: hub.issuer.env });
  expect(played).toMatchObject({ code: 0, outputs: { "top-score": "2" } });
  expect(played.log).not.toContain("::warning");
  expect(await (await fetch(played.outputs["badge-markdown"].match(/\((.+?)\)/)[1])).text()).toContain("2/2");
  const merged = await step({
    mode: "merge",
    from: played.outputs["results-folder"],
    suite: "not/here",
    "min-score": "2",
  });
  expect(merged).toMatchObject({ code: 0, summary: expect.stringContaining("Gate: pass") });
});
