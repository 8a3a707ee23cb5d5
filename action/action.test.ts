import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startSandbox } from "../core/comfy/sandbox/sandbox.ts";
import { RUN_OPTIONS } from "../core/run/options.ts";
import { GENERATED, regenerate } from "../scripts/settings.ts";
import { MANIFEST, releasedAction } from "../test/support/action.ts";
import { agentOf } from "../test/support/agents.ts";
import { deadUrl, filesIn, ROOT, readJson, recordsIn, run, scratch, served, until } from "../test/support/arena.ts";
import { EXAMPLE } from "../test/support/folders.ts";
import { fakeGitHub } from "../test/support/github.ts";
import { openHub } from "../test/support/hub.ts";
import { fakeInstall } from "../test/support/install.ts";
import { JOBS, jobsReader, profileOf } from "../test/support/profiles.ts";
import { failure, fakeProvider, ollamaReply, openAiReply, queueReader } from "../test/support/provider.ts";

const { step, start } = releasedAction();
const ORACLE = { models: "baseline:oracle", comfyui: "sandbox" };
const IDLE = { models: "baseline:idle", comfyui: "sandbox" };

test("a run is attested on the hub, with outputs, a summary, and one comment that is updated in place", async () => {
  const [hub, github] = [await openHub(), await fakeGitHub()];
  github.comments.push({
    id: 1,
    issue: "5",
    user: { login: "stranger", type: "User" },
    body: "<!-- comfy-arena:results -->",
  });
  const options = { env: { ...hub.issuer.env, ...github.env }, event: { pull_request: { number: 5 } } };
  const { code, outputs, summary, cwd } = await step(
    { ...ORACLE, models: "baseline:idle, baseline:oracle", hub: `${hub.url}/` },
    options,
  );
  expect(code).toBe(0);
  expect(outputs).toMatchObject({
    "top-model": "baseline:oracle",
    "top-score": "20",
    "results-folder": expect.stringContaining("arena-results"),
  });
  expect(Object.keys(outputs).every((name) => name in MANIFEST.outputs)).toBe(true);
  expect(JSON.parse(outputs["submission-urls"])).toHaveLength(2);
  expect(new Set(hub.issuer.audiences).size).toBe(2);
  const [, badge] = outputs["badge-markdown"].match(/\((.+?)\)/);
  expect(Object.fromEntries(new URL(badge).searchParams)).toMatchObject({
    model: "baseline:oracle",
    owner: "github:1",
  });
  expect(await (await fetch(badge)).text()).toContain("20/20 sandbox, scripted, run by owner-1");
  expect((await hub.json("/v1/leaderboard")).rows).toMatchObject([{ score: 20, trust: ["attested"] }, { score: 0 }]);
  expect(summary).toContain("**20/20**");

  await step({ ...IDLE, "min-score": "0" }, { ...options, cwd });
  expect(github.comments.map(({ body }) => body)).toEqual([
    "<!-- comfy-arena:results -->",
    expect.stringContaining("Gate: pass"),
  ]);
});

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
    const hub = await openHub();
    const first = await step({ ...IDLE, hub: hub.url });
    expect(first.code).toBe(0);
    expect(first.log).toMatch(/::warning::There is no OIDC token.*id-token: write.*mode: submit/);
    const options = { cwd: first.cwd, env: hub.issuer.env };
    const down = await step({ mode: "submit", hub: await deadUrl() }, options);
    expect(down.code).toBe(1);
    expect(down.log).toContain("Cannot reach the hub");
    expect(filesIn(first.cwd, "arena-results", "signed")).toHaveLength(1);
    expect((await step({ mode: "submit", hub: hub.url }, options)).code).toBe(0);
    expect((await hub.json("/v1/leaderboard")).rows).toHaveLength(1);
  });

  test("are tried again with a fresh token", async () => {
    const { issuer } = await openHub();
    const answers = [failure(503, {}), failure(201, { id: "a".repeat(64) })];
    const { url } = await served(() => answers.shift()());
    const { log, outputs } = await step({ ...IDLE, hub: url }, { env: issuer.env });
    expect(log).toContain("On the hub");
    expect(outputs["badge-markdown"]).toBeFalsy();
    expect(issuer.audiences).toHaveLength(2);
  });
});

test("a killed job leaves nothing running in ComfyUI", async () => {
  const sandbox = await startSandbox({ msPerStep: 1_000 });
  onTestFinished(sandbox.close);
  const running = async () => (await (await fetch(`${sandbox.url}/queue`)).json()).queue_running;
  const inputs = { ...ORACLE, comfyui: sandbox.url, scenarios: "generate" };
  const job = start(inputs);
  const [[, id]] = await until(
    async () => (await running()).some((item) => item[2][5].inputs.steps === 20) && running(),
  );
  job.child.kill("SIGKILL");
  await step(inputs, { script: MANIFEST.runs.post, env: { STATE_tags: (await job.done).state.tags } });
  expect(await running()).toEqual([]);
  expect((await (await fetch(`${sandbox.url}/history/${id}`)).json())[id].status.status_str).toBe("error");
});

test("a last job merges a matrix's folders into one report", async () => {
  const cwd = scratch();
  await Promise.all(
    [ORACLE, IDLE].map((inputs, index) => run({ ...inputs, out: join(cwd, "parts", `results-${index}`) })),
  );
  const { code, outputs } = await step({ mode: "merge", from: "parts" }, { cwd });
  expect(code).toBe(0);
  expect(readJson(outputs["results-folder"], "arena-results.json").leaderboard.map(({ total }) => total)).toEqual([
    20, 0,
  ]);
});

test("a matrix job that stopped early makes the merged gate inconclusive", async () => {
  const [cwd, provider] = [scratch(), await fakeProvider([failure(402, "no credit")])];
  await Promise.all(
    [ORACLE, provider.openai].map((inputs, index) => run({ ...inputs, out: join(cwd, "parts", `results-${index}`) })),
  );
  expect(await step({ mode: "merge", from: "parts", "min-score": "18" }, { cwd })).toMatchObject({
    code: 0,
    outputs: { gate: "inconclusive" },
  });
});

test("the panel smoke test runs as a step", async () => {
  const provider = await fakeProvider([openAiReply({ content: "ok" })], { models: ["good", "lies"] });
  const { code, summary } = await step({
    ...provider.openai,
    mode: "smoke-panel",
    comfyui: "sandbox",
    "mcp-path": fakeInstall("orchestrator.ts").folder,
  });
  expect(code).toBe(1);
  expect(summary).toMatch(/good \| PASS[\s\S]*lies \| CHOKED/);
});

describe("the gate", () => {
  test("fails under min-score", async () => {
    expect(await step({ ...IDLE, "min-score": "10" })).toMatchObject({
      code: 1,
      outputs: { gate: "fail" },
      log: expect.stringContaining("below the minimum of 10"),
    });
  });

  test("compare reuses the folder's seeds and names what dropped; an outage, a spent budget or no key is inconclusive", async () => {
    let reply = queueReader();
    const provider = await fakeProvider((...request) => reply(...request), { key: "the-key" });
    const typed = { ...provider.ollama, comfyui: "sandbox", scenarios: "queue" };
    const { out: compare } = await run({ ...typed, trials: "5", seed: "40" }, { env: { ARENA_API_KEY: "the-key" } });
    const gate = (change) => step({ ...typed, compare, "api-key": "the-key", ...change });

    const same = await gate();
    expect(same.code).toBe(0);
    expect(same.outputs.gate).toBe("pass");
    expect(recordsIn(same.outputs["results-folder"]).map(({ seed }) => seed)).toEqual([40, 41, 42, 43, 44]);
    for (const change of [{ "api-key": "" }, { "max-tokens": "300" }, { comfyui: await deadUrl() }])
      expect(await gate(change)).toMatchObject({ code: 0, outputs: { gate: "inconclusive" } });
    reply = failure(500, "down", { "retry-after": "0" });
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

  test.each(Object.entries(GENERATED))("%s has what `npm run settings` writes", (path, lines) => {
    // The formatter pads a table's cells.
    const unpadded = (text) => text.replace(/ +/g, " ").replace(/-{3,}/g, "---");
    const text = readFileSync(join(ROOT, path), "utf8");
    expect(unpadded(text)).toBe(unpadded(regenerate(text, lines)));
  });

  test("every flag of run is an input", () => {
    expect(Object.keys(MANIFEST.inputs)).toEqual(expect.arrayContaining(RUN_OPTIONS.map(({ name }) => name)));
  });

  test("every input is documented", () => {
    const manual = ["running", "action"].map((page) => readFileSync(join(ROOT, "docs", `${page}.md`), "utf8")).join();
    expect(Object.keys(MANIFEST.inputs).filter((name) => !new RegExp(`\`(--)?${name}[\` ]`).test(manual))).toEqual([]);
  });

  test("the examples use only inputs that exist", () => {
    const steps = jobsOf(workflows("examples"))
      .flatMap((job) => job.steps)
      .filter(({ uses }) => uses?.includes("comfy-arena"));
    expect(steps).toHaveLength(5);
    expect(steps.flatMap((item) => Object.keys(item.with)).filter((name) => !(name in MANIFEST.inputs))).toEqual([]);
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
  const played = await step({ ...ORACLE, suite: EXAMPLE, hub: hub.url, "min-score": "6" }, { env: hub.issuer.env });
  expect(played).toMatchObject({ code: 0, outputs: { "top-score": "6" } });
  expect(played.log).not.toContain("::warning");
  expect(await (await fetch(played.outputs["badge-markdown"].match(/\((.+?)\)/)[1])).text()).toContain("6/6");
  const merged = await step({
    mode: "merge",
    from: played.outputs["results-folder"],
    suite: "not/here",
    "min-score": "6",
  });
  expect(merged).toMatchObject({ code: 0, summary: expect.stringContaining("Gate: pass") });
});

test("an agent program plays, with its variables masked, and its record is attested", async () => {
  const hub = await openHub();
  const agent = agentOf(({ counts, env }) => env.MY_KEY && counts());
  const inputs = { comfyui: "sandbox", agent, "agent-env": "MY_KEY", models: "mine", hub: hub.url };
  const { code, log, outputs } = await step(inputs, { env: { ...hub.issuer.env, MY_KEY: "sk-planted" } });
  expect([code, log.split(/\r?\n/)[0], outputs["top-score"]]).toEqual([0, "::add-mask::sk-planted", "2"]);
  expect((await hub.json("/v1/leaderboard")).rows).toMatchObject([{ model: "mine", trust: ["attested"] }]);
});

test.each([
  ["crashes on every call", [{ ...JOBS, does: "crash" }], {}],
  ["does not start", [JOBS], { DIES: "1" }],
])("a tool server that %s fails the gate, and the comment shows its standard error", async (_what, tools, env) => {
  const [github, { openai }] = [await fakeGitHub(), await jobsReader()];
  const { out: compare } = await run({ ...openai, tools: profileOf([JOBS]) });
  const inputs = { ...openai, comfyui: "sandbox", compare, tools: profileOf(tools, { env }) };
  const { code, log, outputs } = await step(inputs, { env: github.env, event: { pull_request: { number: 5 } } });
  expect([code, outputs.gate]).toEqual([1, "fail"]);
  expect(github.comments[0].body).toMatch(/Gate: fail[\s\S]*````text\nTypeError: boom/);
  expect(log).not.toMatch(/^::error::forged/m);
});
