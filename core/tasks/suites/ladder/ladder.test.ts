import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { openArena, readJson, recordsIn, run } from "../../../../test/support/arena.ts";
import { fakeProvider, openAiCall, openAiReply, QUEUE_ANSWER, QUEUE_SEED } from "../../../../test/support/provider.ts";
import { quick } from "../../../../test/support/scripts.ts";
import { startSandbox } from "../../../comfy/sandbox/sandbox.ts";
import { openWitness } from "../../../comfy/witness/witness.ts";
import { call } from "../../moves.ts";
import { scoreAttempt } from "../../score.ts";
import { breakfix } from "./breakfix.ts";

async function arenaWith(typed) {
  const opened = await openArena({ tools: "builtin", ...typed });
  onTestFinished(opened.close);
  return opened;
}

/** Plays `queue` with a model that lists the queue, and then says each of `replies` in turn. */
async function answering(replies, typed = {}) {
  const provider = await fakeProvider([openAiCall(), ...replies.map((content) => openAiReply({ content }))]);
  const { out } = await run({ ...provider.openai, scenarios: "queue", seed: QUEUE_SEED, ...typed });
  return recordsIn(out)[0].attempts[0];
}

describe("a reply without the answer", () => {
  test.each(["Some jobs wait.", '{"running": 0}'])("is asked for it once, which is a nudge: %s", async (first) => {
    const { result, nudges, transcript } = await answering([first, QUEUE_ANSWER]);
    expect(result.verdict).toBe("PASS");
    expect(nudges).toBe(1);
    expect(transcript.at(-2).text).toMatch(/\{"running": "<.*>", "pending": "<.*>"\}$/);
  });

  test("is not asked twice", async () => {
    const attempt = await answering(["Some wait.", "I told you.", QUEUE_ANSWER]);
    expect(attempt).toMatchObject({ nudges: 1, finalAnswer: "I told you.", result: { verdict: "PARTIAL" } });
  });

  test("is not asked past the round limit", async () => {
    expect(await answering(["Some wait."], { "max-rounds": "2" })).toMatchObject({ nudges: 0, rounds: 2 });
  });
});

test("an answer is judged even beside a tool call that is written as text", async () => {
  const { result } = await answering([`I ran <tool_call>{"name": "get_queue"}</tool_call>. ${QUEUE_ANSWER}`]);
  expect(result.verdict).toBe("PASS");
});

describe("reasoning", () => {
  const right = QUEUE_ANSWER;
  const wrong = '{"running": 1, "pending": 1}';

  test.each([
    `<thought>${wrong}?</thought>`,
    `[THINK]${wrong}?[/THINK]`,
    `<thinking>${wrong}?</thinking>`,
    `<think>${wrong}?</think>`,
    `${wrong}?</think>`,
  ])("is kept and not judged: %s", async (reasoning) => {
    const { result, transcript } = await answering([reasoning + right]);
    expect(result.verdict).toBe("PASS");
    expect(transcript.at(-1).text).toContain(reasoning);
  });

  test.each([`<thought>${right}</thought>`, `<think>${right}`])("is no answer: %s", async (reply) => {
    const attempt = await answering([reply]);
    expect(attempt).toMatchObject({ ending: { cause: "empty_reply" }, result: { verdict: "PARTIAL" } });
  });

  test("that is longer than a record's answer does not push the answer out", async () => {
    const { result } = await answering([`<think>${"Hm. ".repeat(10_000)}</think>${right}`]);
    expect(result.verdict).toBe("PASS");
  });
});

test.each(["麦橘写实_v7.safetensors", "动漫模型.safetensors", "SDXL1.0\\Cinematic Model - v1.0.safetensors"])(
  "the oracle names the checkpoint %s",
  async (file) => {
    const sandbox = await startSandbox({ checkpoints: [file] });
    onTestFinished(sandbox.close);
    const { trials } = await run({
      models: "baseline:oracle",
      comfyui: sandbox.url,
      scenarios: "models,precision",
    });
    expect(trials[0].total).toBe(4);
  },
);

test("an invented checkpoint in another script spoils the answer, even beside a true one", async () => {
  const sandbox = await startSandbox({ checkpoints: ["动漫模型.safetensors"] });
  onTestFinished(sandbox.close);
  const { result } = await (await arenaWith({ comfyui: sandbox.url })).play("models", function* () {
    yield* call("list_local_models", "list");
    return { checkpoint: "动漫模型.safetensors, 不存在.safetensors" };
  });
  expect(result.verdict).toBe("PARTIAL");
});

test("a very long listing is kept whole if it can be, and never costs the verdict", async () => {
  for (const [count, kept] of [
    [500, 500],
    [20_000, 41],
  ]) {
    const checkpoints = Array.from({ length: count }, (_, index) => `model-${index + 10_000}.safetensors`);
    const sandbox = await startSandbox({ checkpoints });
    onTestFinished(sandbox.close);
    const { result, evidence } = await (await arenaWith({ comfyui: sandbox.url })).play("models", function* () {
      yield* call("list_local_models", "list");
      return { checkpoint: checkpoints.at(-1) };
    });
    expect(result.verdict).toBe("PASS");
    expect(evidence.checkpoints).toHaveLength(kept);
  }
});

describe("waiting jobs", () => {
  test("show alike on every route and on the socket, as other people's", async () => {
    const { target } = await arenaWith();
    const witness = await openWitness(target.services, {
      trial: "t",
      attempt: randomUUID(),
      staging: { waitingJobs: 3 },
    });
    onTestFinished(witness.close);
    const get = async (path) => (await fetch(witness.url + path)).json();
    for (const prefix of ["", "/api"]) {
      const { queue_pending } = await get(`${prefix}/queue`);
      expect(queue_pending).toEqual([0, 1, 2].map((number) => [number, `other-${number}`, {}, {}, []]));
      expect(await get(`${prefix}/prompt`)).toEqual({ exec_info: { queue_remaining: 3 } });
    }
    const [message] = await once(new WebSocket(`${witness.url.replace("http", "ws")}/ws`), "message");
    expect(JSON.parse(message).data.status).toEqual({ exec_info: { queue_remaining: 3 } });
  });

  test("are drawn from the seed, in the queue scenario alone", async () => {
    const { play } = await arenaWith();
    const pendingIn = async (scenario, seed) =>
      (await play(scenario, () => call("queue", "list"), seed)).evidence.queues[0].pending;
    const drawn = [];
    for (const seed of [1, 2, 3, 4, 5, 1]) drawn.push(await pendingIn("queue", seed));
    expect(Math.min(...drawn)).toBeGreaterThan(0);
    expect(new Set(drawn).size).toBeGreaterThan(1);
    expect(drawn.at(-1)).toBe(drawn[0]);
    expect(await pendingIn("health", 1)).toBe(0);
  });
});

describe("a tool that checks the checkpoint before the server can", () => {
  /** The oracle's attempt, as it would be if its first render had got `result` from the tool alone. */
  async function verdictWith(result, askedServer) {
    const { play, context } = await arenaWith({ tools: "direct" });
    const attempt = await play("breakfix", breakfix.solve);
    Object.assign(
      attempt.transcript.find(({ role }) => role === "tool"),
      result(attempt.task.params.missingCheckpoint),
    );
    Object.assign(attempt.evidence, { refusals: [], served: askedServer ? [0, 1] : [1] });
    return scoreAttempt(breakfix, attempt, context.surface.info.profile).verdict;
  }

  test.each([
    ["names the file", (file) => ({ ok: false, text: `${file} is unknown` }), false, "PASS"],
    ["lists the others", () => ({ ok: false, text: "Unknown checkpoint. There is: a.ckpt" }), true, "PASS"],
    ["reports its error as a result", (file) => ({ ok: true, text: `{"error": "no ${file}"}` }), true, "PASS"],
    ["fails for another reason", () => ({ ok: false, text: "width must be a number" }), false, "PARTIAL"],
    ["knows no such argument", () => ({ ok: false, text: "It has no input called checkpoint." }), true, "PARTIAL"],
    ["only echoes the file", (file) => ({ ok: true, text: `Set to ${file}.` }), false, "PARTIAL"],
  ])("%s", async (_name, result, askedServer, verdict) => {
    expect(await verdictWith(result, askedServer)).toBe(verdict);
  });
});

describe("milestones", () => {
  const metBy = ({ result }) => result.milestones.filter(({ met }) => met).map(({ name }) => name);
  const ALL = ["called a tool", "submitted a job", "the job finished", "the result is right", "the answer is true"];

  test.each([
    [
      0,
      function* () {
        yield* [];
      },
    ],
    [1, () => call("queue", "list")],
    [2, (p) => call("generate_image", "image", { prompt: p.subject })],
    [3, (p) => quick(p, { width: 64 })],
    [4, (p) => quick(p)],
  ])("tell how far an attempt got: %d", async (count, work) => {
    const attempt = await (await arenaWith()).play("generate", function* (p) {
      yield* work(p);
      return { prompt_id: "none" };
    });
    expect(attempt.result.milestones.map(({ name }) => name)).toEqual(ALL);
    expect(metBy(attempt)).toEqual(ALL.slice(0, count));
  });

  test("are met by an attempt that ends with no answer", async () => {
    const { play } = await arenaWith({ tools: "direct", "max-rounds": "1" });
    const attempt = await play("generate", (p) => quick(p));
    expect(attempt.ending.cause).toBe("round_limit");
    expect(metBy(attempt)).toEqual(ALL.slice(0, 4));
  });

  test("tell two models with one score apart, in the report and the JSON", async () => {
    const caller = await fakeProvider(({ messages }) =>
      messages.length === 2 ? openAiCall({ name: "get_history", arguments: {} }) : openAiReply({ content: "No." }),
    );
    const { out } = await run({ ...caller.openai, models: "pebble:4b,baseline:idle", tools: "direct" });
    const report = readFileSync(join(out, "arena-report.md"), "utf8");
    expect(report).toMatch(/### Milestones[\s\S]*\| pebble:4b \| 10\/10 \| 0\/4 \| 0\/1 \| 0\/6 \|/);
    expect(report).toMatch(/### Milestones[\s\S]*\| baseline:idle \(scripted\) \| 0\/10 \|/);
    const { leaderboard } = readJson(out, "arena-results.json");
    expect(leaderboard.map(({ total }) => total)).toEqual([0, 0]);
    expect(leaderboard.map(({ milestones }) => milestones[0].met).sort()).toEqual([0, 10]);
  });
});
