import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentOf, attemptBy } from "../../../test/support/agents.ts";
import { background, isAlive, readJson, recordsIn, run, scratch, until } from "../../../test/support/arena.ts";
import { openHub } from "../../../test/support/hub.ts";
import { repliesOf } from "../../../test/support/player.ts";
import { fakeProvider } from "../../../test/support/provider.ts";
import { startSandbox } from "../../comfy/sandbox/sandbox.ts";
import { MAX_ENVELOPE_BYTES } from "../../record/fit.ts";

const counter = (kit) => kit.counts();
const ofRole = ({ transcript }, role) => transcript.filter((turn) => turn.role === role);

async function slowSandbox(msPerStep) {
  const sandbox = await startSandbox({ msPerStep });
  onTestFinished(sandbox.close);
  return sandbox.url;
}

test("a tool's answer after a long render, on a connection that is never silent", async () => {
  const play = async ({ env, graph }) => {
    const params = { name: "run_workflow", arguments: { workflow: graph({ steps: 60 }) } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    const response = await fetch(env.ARENA_MCP_URL, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    const text = await response.text();
    return text.startsWith(" ") ? JSON.parse(text).result.content[0].text : "silent";
  };
  expect((await attemptBy(play, "generate", { comfyui: await slowSandbox(100) })).result.verdict).toBe("PASS");
});

test("the time limit is scored after contact, and is ERROR before it", async () => {
  const late = await attemptBy(async ({ counts, sleep }) => (await counts()) && sleep(1e6), "queue", {
    "scenario-timeout-ms": "6000",
  });
  expect(late.result).toMatchObject({
    verdict: "PARTIAL",
    reason: expect.stringContaining("the agent ran out of time"),
  });
  const early = await attemptBy(({ sleep }) => sleep(1e6), "queue", { "scenario-timeout-ms": "200" });
  expect(early.result).toMatchObject({
    verdict: "ERROR",
    reason: expect.stringContaining("never contacted the witness"),
  });
});

test("a render is off the clock, and polling it is one line of the transcript", async () => {
  const play = async ({ submit, graph, until, get }) => {
    const prompt_id = await submit(graph({ steps: 70 }));
    await until(async () => prompt_id in (await get(`/history/${prompt_id}`)));
    return { prompt_id };
  };
  const attempt = await attemptBy(play, "generate", {
    comfyui: await slowSandbox(100),
    "scenario-timeout-ms": "6000",
  });
  expect([attempt.result.verdict, attempt.ending.cause]).toEqual(["PASS", "answered"]);
  expect(ofRole(attempt, "request").map(({ method, times }) => [method, times > 1])).toEqual([
    ["POST", false],
    ["GET", true],
    ["GET", false],
  ]);
});

test("reads have no limit, and the record keeps its size", async () => {
  const play = async ({ get, tool, counts }) => {
    for (let read = 0; read < 700; read++) await (read % 2 ? get(`/history/${read}`) : tool("get_system_stats"));
    return counts();
  };
  const attempt = await attemptBy(play, "queue");
  expect(attempt.result.verdict).toBe("PASS");
  expect(ofRole(attempt, "remark")).toMatchObject([{ text: expect.stringMatching(/^Not shown: \d+ more reads/) }]);
  expect(JSON.stringify(attempt).length).toBeLessThan(MAX_ENVELOPE_BYTES / 13);
});

test("other requests have one", async () => {
  const play = async ({ submit, graph }) => {
    for (let tries = 0; ; tries++) await submit(graph({}, `missing-${tries}.safetensors`));
  };
  const { ending, evidence } = await attemptBy(play, "generate");
  expect(ending.cause).toBe("round_limit");
  // One may be on its way when the command is ended.
  expect([200, 201]).toContain(evidence.refusals.length);
});

test("a long output keeps its answer, and an endless one is ended", async () => {
  const wordy = await attemptBy(
    async ({ counts }) => `${"word ".repeat(1e6)}${JSON.stringify(await counts())}`,
    "queue",
  );
  expect([wordy.result.verdict, wordy.finalAnswer.length <= 16_000]).toEqual(["PASS", true]);
  const endless = async ({ counts }) => {
    for (await counts(); ; ) await new Promise((resolve) => process.stderr.write("x".repeat(1e5), resolve));
  };
  const attempt = await attemptBy(endless, "queue");
  expect([attempt.ending.cause, ofRole(attempt, "stderr")[0].text.length]).toEqual(["output_limit", 2_000]);
});

test("agents share a cohort whatever their command, and a hub ranks it apart from the arena's loop", async () => {
  const hub = await openHub();
  const { out } = await run({ models: "baseline:idle" });
  await run({ agent: agentOf(counter), models: "one", trials: "2", concurrency: "2", out });
  await run({ agent: "echo no", models: "one,two", "max-rounds": "3", out });
  const receipts = await Promise.all(recordsIn(out).map((record) => hub.upload(record)));
  expect(new Set(receipts.map(({ cohort }) => cohort)).size).toBe(2);
  const { cohorts } = await hub.json("/v1/leaderboard");
  const { key } = cohorts.find(({ agent }) => agent);
  const { rows } = await hub.json(`/v1/leaderboard?cohort=${key}`);
  expect(rows.map(({ model, trials }) => `${model} ${trials}`).sort()).toEqual(["one 1", "one 2", "two 1"]);
  const { id } = receipts.find(({ total }) => total > 0);
  expect(await hub.text(`/submissions/${id}/queue`)).toContain("request to ComfyUI: GET /queue");
});

test("a gate compares an agent with its earlier self, and not with the arena's loop", async () => {
  const typed = { scenarios: "queue", models: "mine" };
  const { out: compare } = await run({ ...typed, agent: agentOf(counter), trials: "5" });
  expect((await run({ ...typed, agent: agentOf(counter), compare })).gate).toEqual({
    verdict: "pass",
    findings: [expect.stringContaining("no scenario dropped")],
  });
  expect((await run({ ...typed, agent: "echo no", compare })).gate).toMatchObject({
    verdict: "fail",
    findings: expect.arrayContaining(["mine: its command changed."]),
  });
  const provider = await fakeProvider(
    repliesOf(() => ({ text: "no" })),
    { models: ["mine"] },
  );
  expect((await run({ ...typed, ...provider.openai, compare })).gate.verdict).toBe("inconclusive");
});

describe.runIf(process.platform === "linux")("the process tree", () => {
  const litter = async ({ spawn, fs, counts, sleep }, { log, stays }) => {
    const start = (options) => {
      const child = spawn("sleep", ["1000"], { stdio: "inherit", ...options });
      child.unref();
      return child.pid;
    };
    const pids = [process.pid, start({}), start({ detached: true }), start({ env: { PATH: process.env.PATH } })];
    if (stays) pids.push(start({ detached: true, env: { PATH: process.env.PATH } }));
    fs.writeFileSync(log, JSON.stringify(pids));
    if (stays) await sleep(1e6);
    return counts();
  };

  test("ends with the attempt, also where it has left its group or holds the output open", async () => {
    const log = join(scratch(), "pids");
    expect((await attemptBy(litter, "queue", { data: { log } })).result.verdict).toBe("PASS");
    expect(readJson(log).filter(isAlive)).toEqual([]);
  });

  test("ends at Ctrl-C", async () => {
    const log = join(scratch(), "pids");
    const agent = agentOf(litter, { log, stays: true });
    const arena = background(["cli/main.ts", "run", "--agent", agent, "--comfyui", "sandbox", "--out", scratch()]);
    await until(() => existsSync(log) && readFileSync(log, "utf8"));
    arena.child.kill("SIGINT");
    expect(await arena.ended).toBe(1);
    expect(readJson(log).filter(isAlive)).toEqual([]);
  });
});
