import { once } from "node:events";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { cli, recordsIn, run, until } from "../../../test/support/arena.ts";
import { card } from "../../../test/support/card.ts";
import { BOAT, boat, enlarged, png, suiteFolder } from "../../../test/support/folders.ts";
import { fakeProvider, openAiReply } from "../../../test/support/provider.ts";
import { node } from "../../../test/support/scripts.ts";
import { calling, insist, jobIn, naming, openEnv } from "../../../test/support/training.ts";
import { drawTask } from "../../tasks/suite.ts";
import { RecentReferences } from "./recent-references.ts";
import { MAX_MESSAGE_BYTES } from "./server.ts";

async function envOf(files, typed, options) {
  const env = await openEnv({ suite: suiteFolder(files), ...typed }, options);
  onTestFinished(env.close);
  return env;
}

const IDLE_MS = 987_654;
const runBoat = (change) => calling("run_workflow", { workflow: boat(change) });
const closeCode = async ({ socket }) => (await once(socket, "close"))[0];

describe("the same replies get the same messages and verdict as in a run", () => {
  const answer = (messages) => naming(jobIn(messages));
  const TWO_TURNS = { ...BOAT, "boat/task-2.md": "Again, with seed 2.", "boat/solution-2.json": boat({ seed: 2 }) };
  const withoutIds = (value) => JSON.stringify(value).replace(/[\da-f]{8}-[\da-f-]{27}/g, "ID");

  test.each([
    ["PASS", "right work", [runBoat(), answer]],
    ["PASS", "a mistake that is put right", [calling("paint", {}), calling("run_workflow", "{}"), runBoat(), answer]],
    ["PASS", "two turns", [runBoat(), answer, runBoat({ seed: 2 }), answer], TWO_TURNS],
    ["PARTIAL", "a turn that breaks off", [{ content: "" }, runBoat({ seed: 2 }), answer], TWO_TURNS],
    ["FAIL", "a wrong picture", [runBoat({ seed: 3 }), answer]],
    ["FAIL", "reminders", [{ content: "Done." }]],
    ["FAIL", "arguments that are no JSON", [calling("run_workflow", "{oops")]],
    ["FAIL", "a call as text", [runBoat(), { content: '<tool_call>{"name": "get_queue"}</tool_call>' }]],
    ["FAIL", "the round limit", [calling("get_queue", {})]],
  ])("%s after %s", async (verdict, _case, replies, files = BOAT) => {
    const replyTo = (messages) => {
      const reply = replies[messages.filter(({ role }) => role === "assistant").length] ?? replies.at(-1);
      return { role: "assistant", ...(typeof reply === "function" ? reply(messages) : reply) };
    };
    const provider = await fakeProvider(({ messages }) => openAiReply(replyTo(messages), { usage: undefined }));
    const typed = { suite: suiteFolder(files), "max-rounds": "5" };
    const { out } = await run({ ...typed, ...provider.openai, stream: "false", seed: "1" });
    const [{ result }] = recordsIn(out)[0].attempts;

    const trainer = await (await envOf(files, typed)).connect();
    let step = await trainer.send("reset", { seed: 1 });
    expect(step.observation.tools).toEqual(provider.chats[0].tools);
    const messages = [];
    while (!step.done) {
      messages.push(...step.observation.messages);
      messages.push(replyTo(messages));
      step = await trainer.send("step", messages.at(-1));
    }
    const heard = (all) => all.filter(({ role }) => role !== "assistant").map(({ role, content }) => [role, content]);
    expect(withoutIds(heard(messages))).toBe(withoutIds(heard(provider.chats.at(-1).messages)));
    expect(step.observation).toMatchObject({ ...result, verdict });
    expect(step.reward === 1).toBe(verdict === "PASS");
  });
});

describe("a connection", () => {
  let env: Awaited<ReturnType<typeof openEnv>>;
  beforeAll(async () => {
    env = await openEnv({ scenarios: "build-1,revise-1,repair-1" });
    return env.close;
  });

  test("gets the training split, the same task for the same seed, and its state", async () => {
    const trainer = await env.connect();
    expect(await trainer.send("state")).toEqual({ episode_id: null, step_count: 0 });
    const drawn = await trainer.send("reset");
    const { scenario, seed } = drawn.observation;
    expect(await trainer.send("reset", { seed, scenario: null, episode_id: "mine", prompt: [] })).toEqual(drawn);
    await trainer.send("step", { content: "Hm." });
    expect(await trainer.send("state")).toEqual({ episode_id: "mine", step_count: 1, scenario, seed, done: false });
    expect(env.context.suite.isTraining).toBe(true);
    expect(await (await fetch(`${env.url}/health`)).json()).toEqual({ status: "healthy" });
    trainer.socket.send('{"type": "close"}');
    expect(await closeCode(trainer)).toBe(1000);
  });

  test.each([
    ["{", "INVALID_JSON"],
    ["[]", "VALIDATION_ERROR"],
    ['{"type": "dance"}', "UNKNOWN_TYPE"],
    ['{"type": "step"}', "VALIDATION_ERROR"],
    ['{"type": "step", "data": "Done."}', "VALIDATION_ERROR"],
    ['{"type": "reset", "data": {"seed": 1.5}}', "VALIDATION_ERROR"],
    ['{"type": "reset", "data": {"scenario": "revise-3"}}', "VALIDATION_ERROR"],
  ])("answers %s with an error, and its episode goes on", async (text, code) => {
    const trainer = await env.connect();
    await trainer.send("reset", { seed: 1 });
    trainer.socket.send(text);
    expect(JSON.parse((await once(trainer.socket, "message"))[0])).toMatchObject({ type: "error", data: { code } });
    expect(await trainer.send("step", {})).toMatchObject({ done: true, reward: 0 });
    await expect(trainer.send("step", {})).rejects.toThrow("Send reset");
  });

  const withArguments = (text) => `{"tool_calls": [{"function": {"name": "get_node_info", "arguments": ${text}}}]}`;
  test.each([
    ["a content that is no text", '{"content": 7}', "cannot be parsed"],
    ["calls that are no list", '{"tool_calls": "all"}', "cannot be parsed"],
    ["arguments without end", withArguments(`{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`), "nest deeper"],
    ["Python's NaN", withArguments('{"node_type": NaN}'), "node_type"],
    ["a reply that was cut off", '{"content": "I", "finish_reason": "length"}', "output limit"],
  ])("takes %s for the model's mistake", async (_case, data, words) => {
    const trainer = await env.connect();
    await trainer.send("reset", { seed: 1 });
    trainer.socket.send(`{"type": "step", "data": ${data}}`);
    const { observation } = JSON.parse((await once(trainer.socket, "message"))[0]).data;
    expect(observation.verdict === "FAIL" ? observation.reason : observation.messages[0].content).toContain(words);
  });

  test("is closed for a message that is too large, or for a flood of them", async () => {
    const [large, flooding] = [await env.connect(), await env.connect()];
    large.socket.send("x".repeat(MAX_MESSAGE_BYTES + 1));
    for (let sent = 0; sent < 40; sent++) flooding.socket.send('{"type": "reset", "data": {"seed": 1}}');
    expect(await Promise.all([large, flooding].map(closeCode))).toEqual([1009, 1013]);
  });

  test("is refused to a web page, even one whose name points here", async () => {
    const host = `example.test:${new URL(env.url).port}`;
    for (const origin of ["https://example.test", "http://127.0.0.1:1", "null", `http://${host}`])
      await expect(env.connect({ origin, headers: { host } })).rejects.toThrow("403");
    await env.connect({ origin: env.url });
  });
});

test("one connection too many is refused at once, and gets in when another has left", async () => {
  const env = await envOf(BOAT, {}, { maxConnections: 1 });
  const first = await env.connect();
  const second = new WebSocket(`${env.url.replace("http", "ws")}/ws`);
  expect((await once(second, "message"))[0].data).toContain("CAPACITY_REACHED");
  first.socket.close();
  await closeCode(first);
  expect(await (await env.connect()).send("state")).toMatchObject({ step_count: 0 });
});

/** Counts the holds on the sandbox's files, of which each open episode has one. */
function countHolds({ services }) {
  const { hold } = services;
  const holds = { open: 0 };
  services.hold = async (owners) => {
    const release = await hold(owners);
    holds.open++;
    return () => release().then(() => holds.open--);
  };
  return holds;
}

test.each([
  ["is dropped", ({ socket }) => socket.terminate()],
  [
    "is dropped amid a step",
    ({ socket }) => socket.send(JSON.stringify({ type: "step", data: runBoat() }), () => socket.terminate()),
  ],
  ["is replaced", async (trainer) => trainer.send("reset").then(() => trainer.send("step", {}))],
  ["lies idle", () => setTimeout.mock.calls.find(([, ms]) => ms === IDLE_MS)[0]()],
])("an episode that %s is cleaned up", async (_case, leave) => {
  vi.spyOn(globalThis, "setTimeout");
  const env = await envOf(BOAT, {}, { idleMs: IDLE_MS });
  const holds = countHolds(env.context);
  const trainer = await env.connect();
  await trainer.send("reset");
  expect(holds.open).toBe(1);
  await leave(trainer);
  await until(() => holds.open === 0);
});

test("references are shared, outlive the cache while they are in use, and then give up their files", async () => {
  const files = { "big/task.md": "Double a.png.", "big/files/a.png": png(1), "big/solution.json": enlarged("a.png") };
  const { context } = await envOf(files);
  const holds = countHolds(context);
  const recent = new RecentReferences(context, { max: 1, maxSize: 2 ** 20 });
  const task = drawTask(context.suite, context.suite.scenarios[0], 1, "");
  const [first, again] = await Promise.all([recent.hold(task, "t"), recent.hold(task, "t")]);
  expect(again.references).toBe(first.references);
  await (await recent.hold({ ...task, params: { other: 1 } }, "t")).release();
  await first.release();
  expect(holds.open).toBe(2);
  await again.release();
  expect(holds.open).toBe(1);
});

test("a server's failure is an ERROR with no reward, or a refused reset", async () => {
  const { url, state } = await card();
  const trainer = await (await envOf(BOAT, { comfyui: url })).connect();
  state.fail = () => "CUDA error";
  await expect(trainer.send("reset")).rejects.toThrow(/EXECUTION_ERROR.*CUDA error/);
  state.fail = undefined;
  await trainer.send("reset");
  state.fail = () => "CUDA error";
  const { observation } = await trainer.send("step", runBoat());
  const end = await insist(trainer, naming(jobIn(observation.messages)));
  expect(end).toMatchObject({ reward: null, observation: { verdict: "ERROR" } });
});

describe("what is refused", () => {
  const ODD = { "odd/task.md": "Go.", "odd/solution.json": { ...boat(), 8: node("Unheard", {}) } };

  test("a task that the sandbox cannot run is never drawn, and cannot be asked for", async () => {
    const env = await envOf({ ...BOAT, ...ODD });
    expect(env.scenarios.map(({ id }) => id)).toEqual(["boat"]);
    await expect((await env.connect()).send("reset", { scenario: "odd" })).rejects.toThrow("sandbox has no Unheard");
  });

  test.each([
    [() => ["--suite", "workshop"], "pass --split test"],
    [() => ["--suite", "ladder", "--split", "train"], "has no training split"],
    [() => ["--suite", suiteFolder(ODD)], "No task can be played: the sandbox has no Unheard"],
    [() => ["--port", "http"], "--port"],
  ])("the command stops, and says why (%#)", async (flags, words) => {
    const ran = await cli(["env", "--comfyui", "sandbox", ...flags()]);
    expect(ran).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  });
});
