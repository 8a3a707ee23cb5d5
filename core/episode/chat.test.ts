import { describe, expect, test } from "vitest";
import { recordsIn, run } from "../../test/support/arena.ts";
import { BOAT, boat, playFolder, suiteFolder } from "../../test/support/folders.ts";
import {
  fakeProvider,
  ollamaCall,
  ollamaReply,
  openAiCall,
  openAiReply,
  wireCall,
} from "../../test/support/provider.ts";
import { stopOf } from "../ranking/failures.ts";
import { callsOf } from "../record/profile.ts";
import { MAX_JOBS } from "../record/schema.ts";
import { call, enqueue } from "../tasks/moves.ts";

const TURNS = {
  ...BOAT,
  "boat/task-2.md": "Use cfg 5.",
  "boat/solution-2.json": boat({ cfg: 5 }),
  "boat/task-3.md": "Undo that.",
  "boat/solution-3.json": boat(),
};
const submits = (graph, ids = []) =>
  function* () {
    ids.push(yield* enqueue(graph));
    return { prompt_id: ids.at(-1) };
  };
const says = (answer) =>
  function* () {
    yield* [];
    return answer();
  };

test.each([
  ["the other form, with none", (id) => [`{"prompt_id": "${id}"}\n{"impossible": "none"}`], 0],
  ["a placeholder", (id) => ['{"prompt_id": "<the id of the job that saved the pictures>"}', { prompt_id: id }], 1],
  ["only a blank", (id) => ['{"impossible": "N/A"}', { prompt_id: id }], 1],
  ["both forms in earnest", (id) => [{ prompt_id: id, impossible: "x" }, { prompt_id: id }], 1],
])("a final reply with %s is reminded only if the check could not read it", async (_name, repliesTo, nudges) => {
  const enqueues = openAiCall({ name: "run_workflow", arguments: { workflow: boat() } });
  const answer =
    (index) =>
    ({ messages }) => {
      const reply = repliesTo(JSON.parse(messages[3].content).prompt_id)[index];
      return openAiReply({ content: typeof reply === "string" ? reply : JSON.stringify(reply) });
    };
  const provider = await fakeProvider([enqueues, answer(0), answer(1)]);
  const { out } = await run({ ...provider.openai, suite: suiteFolder(BOAT) });
  expect(recordsIn(out)[0].attempts[0]).toMatchObject({ result: { verdict: "PASS" }, nudges });
});

test.each([
  ["queue", {}, /; it called queue without an action$/],
  ["queue", { action: "count" }, /; it called queue with the action count, which is not offered$/],
  ["paint", {}, /; it called paint, which is not among its tools$/],
])("a refused call of %s with %j is not reported as no call", async (name, args, reason) => {
  const calls = openAiCall({ name: "call_tool", arguments: { name, args } });
  const provider = await fakeProvider([calls, openAiReply({ content: '{"prompt_id": "1"}' })]);
  const { results } = await run({ ...provider.openai, suite: suiteFolder(BOAT), tools: "builtin" });
  expect(results[0].reason).toMatch(reason);
  expect(stopOf(results[0])).toBe("made no valid tool call");
});

test("an undo may name an earlier job", async () => {
  const ids = [];
  const attempt = await playFolder(TURNS, [
    submits(boat(), ids),
    submits(boat({ cfg: 5 })),
    says(() => ({ prompt_id: ids[0] })),
  ]);
  expect(attempt).toMatchObject({
    result: { verdict: "PASS" },
    nudges: 0,
    evidence: { jobs: [{ turn: 0 }, { turn: 1 }] },
  });
});

test("every turn is sent with no feedback, and one that is wrong leaves PARTIAL", async () => {
  const { result, transcript, task } = await playFolder(TURNS, [submits(boat()), submits(boat()), submits(boat())]);
  expect(result).toMatchObject({
    verdict: "PARTIAL",
    reason: expect.stringMatching(/^2 of 3 turns right; turn 2: the picture is the one that turn 1 asks for; cfg/),
  });
  expect(transcript.filter(({ role }) => role === "user").map(({ text }) => text)).toEqual([
    task.prompt,
    ...task.followUps,
  ]);
});

test("no right picture in any turn is FAIL, though every tool worked", async () => {
  expect((await playFolder(TURNS, Array(3).fill(submits(boat({ seed: 9 }))))).result.verdict).toBe("FAIL");
});

test("rounds are counted for each turn, and a turn that runs out of them ends that turn alone", async () => {
  const dawdles = function* () {
    for (;;) yield* call("queue", "list");
  };
  const attempt = await playFolder(TURNS, [dawdles, submits(boat({ cfg: 5 })), submits(boat())], { "max-rounds": "2" });
  expect(attempt).toMatchObject({
    rounds: 6,
    ending: { cause: "round_limit" },
    result: { verdict: "PARTIAL", reason: expect.stringMatching(/2 of 3 turns right; turn 1: .*round limit/) },
  });
});

test("jobs are counted for each turn", async () => {
  const squanders = function* () {
    for (let seed = 0; seed <= MAX_JOBS; seed++)
      yield* call("enqueue_workflow", "enqueue", { workflow: boat({ seed }) });
    return { prompt_id: "1" };
  };
  const { transcript, result } = await playFolder(TURNS, [squanders, submits(boat({ cfg: 5 })), submits(boat())]);
  expect(callsOf(transcript).flatMap(({ ok }, index) => (ok ? [] : index))).toEqual([MAX_JOBS]);
  expect(result.reason).toMatch(/^2 of 3/);
});

describe("a turn that broke off leaves a conversation that a strict provider takes", () => {
  const LIST = { name: "get_queue", arguments: {} };
  const unparsable = { ...wireCall(LIST, "c2"), function: { name: "get_queue", arguments: "{oops" } };

  function expectWellFormed(messages) {
    messages.slice(1).forEach((message, index, all) => {
      if (message.role === "user" && index > 0) expect(all[index - 1].role).toBe("assistant");
      if (message.role !== "assistant") return;
      const calls = message.tool_calls?.length ?? 0;
      expect(Boolean(calls || message.content)).toBe(true);
      expect(all.slice(index + 1, index + 1 + calls).map(({ role }) => role)).toEqual(Array(calls).fill("tool"));
    });
  }

  test.each([
    ["openai", "unparsable_call", openAiReply({ tool_calls: [wireCall(LIST), unparsable] })],
    ["openai", "empty_reply", openAiReply({})],
    ["openai", "round_limit", openAiCall(LIST)],
    ["ollama", "empty_reply", ollamaReply({})],
    ["ollama", "round_limit", ollamaCall(LIST)],
  ])("%s, %s", async (dialect, cause, reply) => {
    const provider = await fakeProvider([reply]);
    const { out } = await run({ ...provider[dialect], suite: suiteFolder(TURNS), "max-rounds": "1" });
    const [{ turns, result }] = recordsIn(out)[0].attempts;
    expect(turns.map(({ ending }) => ending.cause)).toEqual([cause, cause, cause]);
    expect(result.verdict).toBe("FAIL");
    expect(provider.chats.at(-1).messages.filter(({ role }) => role === "user")).toHaveLength(3);
    expectWellFormed(provider.chats.at(-1).messages);
  });
});
