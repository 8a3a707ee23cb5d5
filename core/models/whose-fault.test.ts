import { describe, expect, test } from "vitest";
import { run } from "../../test/support/arena.ts";
import {
  failure,
  fakeProvider,
  ollamaCall,
  openAiCall,
  openAiReply,
  QUEUE_ANSWER,
  QUEUE_CALL,
  queueReader,
  wireCall,
} from "../../test/support/provider.ts";
import { ANSWER, play } from "../../test/support/provider-play.ts";
import { delta, sse, streamed } from "../../test/support/streams.ts";
import { connectModels } from "../players/connect.ts";
import { parseSettings } from "../run/settings.ts";
import { requireWholePrompt } from "./cuts.ts";

const ownedBy = (owned_by) => ({
  route: (path) => path === "/v1/models" && Response.json({ data: [{ id: "pebble:4b", owned_by }] }),
});
const counted = (prompt_tokens, completion_tokens = 10) => ({ usage: { prompt_tokens, completion_tokens } });
const withArguments = (text) => ({ tool_calls: [{ id: "c2", function: { name: QUEUE_CALL.name, arguments: text } }] });
const WRAPPED =
  "llama-server chat error: map[code:500 message:The model produced output that does not match the expected peg-native format type:server_error]";
const LINE_BREAKS = `Let me see.${"\n".repeat(31)}`;

describe("a model's mistake is scored, with no second try, on every server", () => {
  const harmony = (code, message) => ({ error: { message, code } });
  test.each([
    ["unparsable_call", "Ollama wraps llama.cpp's error", "ollama", failure(500, { error: WRAPPED })],
    [
      "unparsable_call",
      "vLLM gives a 500",
      "openai",
      failure(500, harmony(500, 'unexpected tokens remaining in message header: Some("to=functions.call_tool")')),
    ],
    [
      "unparsable_call",
      "vLLM gives a 400",
      "openai",
      failure(400, harmony(400, "Unexpected token 200002 while expecting start token 200006")),
    ],
    ["unparsable_call", "vLLM's stream fails", "openai", harmony(400, "Unknown role: assistant<|channel|>commentary")],
    ["looping", "Ollama cuts line breaks", "ollama", { message: { content: LINE_BREAKS }, done: false }],
    [
      "looping",
      "Ollama's /v1 cuts them",
      "openai",
      () => streamed(sse({ ...delta({ content: LINE_BREAKS }), system_fingerprint: "fp_ollama" })),
    ],
    [
      "output_limit",
      "the host has a lower limit",
      "openai",
      openAiReply({ content: "So" }, { finish: "length", ...counted(610, 1024) }),
    ],
    ["looping", "vLLM finds a repetition", "openai", openAiReply({ content: "la la" }, { finish: "repetition" })],
    [
      "output_limit",
      "vLLM calls a cut call whole",
      "openai",
      openAiReply(withArguments('{"na'), { finish: "tool_calls", ...counted(100, 4096) }),
    ],
    [
      "output_limit",
      "the reply has all but reached the limit",
      "openai",
      openAiReply({ content: "So" }, { finish: "length", ...counted(100, 4095) }),
    ],
    [
      "output_limit",
      "a cut reply has no counts",
      "openai",
      openAiReply({ content: "So" }, { finish: "length", usage: undefined }),
    ],
  ])("%s, where %s", async (cause, _how, api, reply) => {
    const { ending, result, chats } = await play(api, [api === "ollama" ? ollamaCall() : openAiCall(), reply]);
    expect([ending.cause, result.verdict, chats.length]).toEqual([cause, "PARTIAL", 2]);
  });

  test("OpenAI's refusal to finish a message is the output limit, with advice", async () => {
    const message = "Could not finish the message because max_tokens or model output limit was reached.";
    const { ending } = await play("openai", [failure(400, { error: { message } })]);
    expect(ending).toEqual({ cause: "output_limit", detail: expect.stringContaining("raise --max-output-tokens") });
  });

  test("a reply that is cut far below the limit has filled the window", async () => {
    const { ending } = await play("openai", [
      openAiReply({ content: "So" }, { finish: "length", ...counted(8096, 96) }),
    ]);
    expect(ending).toEqual({ cause: "context_overflow", detail: "a window of 8192 tokens" });
  });
});

describe("an Ollama behind --api openai", () => {
  test.each([
    ["its list of models", queueReader(), ownedBy("library")],
    ["its replies", queueReader({ system_fingerprint: "fp_ollama" }), {}],
  ])("is recognised by %s, and the user is told once", async (_sign, replies, options) => {
    const { lines, result } = await play("openai", replies, {}, options);
    expect(lines.filter((line) => /ignores --context.*Use --api ollama/.test(line))).toHaveLength(1);
    expect(result.verdict).toBe("PASS");
  });

  test.each([
    ["unparsable_call", failure(500, { error: { message: "EOF", type: "api_error" } })],
    ["looping", openAiReply({ content: LINE_BREAKS }, { finish: null, ...counted(0, 0) })],
    ["outage", openAiReply({ content: "The que" }, { finish: null, ...counted(0, 0) })],
  ])("ends in %s where its own API would", async (cause, reply) => {
    const { ending } = await play("openai", [reply], { stream: "false" }, ownedBy("library"));
    expect(ending.cause).toBe(cause);
  });
});

describe("a conversation that the server cut", () => {
  test("is ERROR with advice, and no wrong answer", async () => {
    const replies = [
      openAiCall(QUEUE_CALL, counted(3900)),
      openAiReply({ content: "What was the task?" }, counted(2100)),
    ];
    const { result, chats } = await play("openai", replies);
    expect(result).toMatchObject({ verdict: "ERROR", reason: expect.stringMatching(/3900 to 2100.*larger window/) });
    expect(chats).toHaveLength(2);
  });

  const user = (tokens) => ({ tokens, endsWithUser: true, basis: "North" });
  const tool = (tokens, basis = "North") => ({ tokens, endsWithUser: false, basis });
  test.each([
    ["a template leaves out reasoning at a user's message", [user(900), tool(3000)], user(1200)],
    ["another host counts", [user(900)], tool(700, "South")],
    ["the server counts only what it had not cached", [user(900), tool(60), tool(800)], tool(500)],
  ])("is not seen where %s", (_why, earlier, prompt) => {
    expect(() => requireWholePrompt(earlier, prompt, false)).not.toThrow();
  });

  test.each([
    ["at a user's message", [user(3000), tool(3500)], user(2000), false],
    ["however far Ollama's count falls", [user(3000)], tool(400), true],
  ])("is seen %s", (_when, earlier, prompt, countsCached) => {
    expect(() => requireWholePrompt(earlier, prompt, countsCached)).toThrow(/dropped part of the conversation/);
  });
});

describe("what a server does to a sound call is not held against the model", () => {
  const garbled = openAiReply(withArguments(JSON.stringify(QUEUE_CALL.arguments).slice(0, -1)));

  test.each([
    ["garbles its arguments", garbled],
    ["loses it", openAiReply({}, { finish: "tool_calls" })],
  ])("a stream that %s is followed by a plain request", async (_how, reply) => {
    const { result, chats } = await play("openai", [reply, openAiCall(), ANSWER], {}, ownedBy("vllm"));
    expect([result.verdict, chats.map(({ stream }) => stream)]).toEqual(["PASS", [true, false, true]]);
  });

  test("arguments that are broken in the plain reply too are the model's", async () => {
    const { ending, chats } = await play("openai", [garbled], {}, ownedBy("vllm"));
    expect([ending.cause, chats.length]).toEqual(["unparsable_call", 2]);
  });

  test("control tokens are taken off its name, with a note", async () => {
    const tool_calls = [wireCall({ ...QUEUE_CALL, name: `${QUEUE_CALL.name}<|channel|>commentary` })];
    const { result, transcript } = await play("openai", [
      openAiReply({ tool_calls }),
      openAiReply({ content: QUEUE_ANSWER }),
    ]);
    expect([result.verdict, transcript[3].repairs]).toEqual(["PASS", ["control tokens taken off the name"]]);
  });
});

describe("a cache that llama.cpp's slots have filled together", () => {
  const full = failure(500, { error: { code: 500, message: "Context size has been exceeded.", type: "server_error" } });

  test("is tried again", async () => {
    expect((await play("openai", [openAiCall(), full, ANSWER])).result.verdict).toBe("PASS");
  });

  test("is ERROR with advice if it lasts", async () => {
    const { result } = await play("openai", [full]);
    expect(result).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("Lower --concurrency") });
  });
});

test.each([
  { message: "Add funds to go on.", type: "insufficient_quota", code: "credit_balance_exhausted" },
  { message: "Add funds to go on.", type: "insufficient_quota", code: null },
  { message: "Your prepayment credits are depleted.", code: 429, status: "RESOURCE_EXHAUSTED" },
])("a 429 that says the credit is gone stops the run: %j", async (error) => {
  const provider = await fakeProvider([failure(429, { error })]);
  expect((await run({ ...provider.openai, scenarios: "queue" })).shortfall).toMatch(/out of credit/);
  expect(provider.chats).toHaveLength(1);
});

test("an address's query goes with each request", async () => {
  const { openai, urls } = await fakeProvider([ANSWER]);
  const provider = { ...parseSettings(openai, {}).provider, query: { "api-version": "2025-01-01" } };
  const { models } = await connectModels(["pebble:4b"], provider);
  await models[0].converse({ system: "Be brief.", tools: [] }).next(new AbortController().signal);
  expect(urls).toEqual(
    ["models", "chat/completions"].map((path) => `${openai["base-url"]}/${path}?api-version=2025-01-01`),
  );
});
