import { expect, onTestFinished, test } from "vitest";
import { startSandbox } from "../core/comfy/sandbox/sandbox.ts";
import { MANIFEST, releasedAction } from "../test/support/action.ts";
import { agentOf } from "../test/support/agents.ts";
import { run, until } from "../test/support/arena.ts";
import { fakeGitHub } from "../test/support/github.ts";
import { openHub } from "../test/support/hub.ts";
import { fakeInstall } from "../test/support/install.ts";
import { JOBS, jobsReader, profileOf } from "../test/support/profiles.ts";
import { fakeProvider, openAiReply } from "../test/support/provider.ts";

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
