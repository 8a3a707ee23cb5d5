import { describe, expect, test } from "vitest";
import { envelopeOf } from "../../bench/synthetic.ts";
import { run, scratch } from "../../test/support/arena.ts";
import {
  failure,
  fakeProvider,
  QUEUE_ANSWER,
  QUEUE_CALL,
  QUEUE_SEED,
  queueReader,
} from "../../test/support/provider.ts";
import { play } from "../../test/support/provider-play.ts";
import { sse, streamed } from "../../test/support/streams.ts";
import { connectModels } from "../players/connect.ts";
import { verifyEnvelope } from "../ranking/verify.ts";
import { modelFacts } from "../report/words.ts";
import { parseSettings } from "../run/settings.ts";

const THOUGHT = {
  type: "reasoning",
  id: "rs_1",
  summary: [{ type: "summary_text", text: "Look first." }],
  encrypted_content: "c2VhbGVk",
};
const CALL = {
  type: "function_call",
  id: "fc_1",
  call_id: "call_1",
  name: QUEUE_CALL.name,
  arguments: JSON.stringify(QUEUE_CALL.arguments),
  status: "completed",
};
const message = (text) => ({ type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text }] });
const response = (output, rest) => ({
  status: "completed",
  error: null,
  incomplete_details: null,
  output,
  usage: { input_tokens: 100, output_tokens: 30, total_tokens: 130 },
  ...rest,
});
const incomplete = (reason, output = []) => response(output, { status: "incomplete", incomplete_details: { reason } });
const failed = (code, words) => response([], { status: "failed", error: { code, message: words } });
const SOLVES = [response([THOUGHT, CALL]), response([message(QUEUE_ANSWER)])];

describe.each(["true", "false"])("with --stream %s", (stream) => {
  test("a model plays, and its reasoning goes back as it came", async () => {
    const { result, chats, transcript, usage } = await play("responses", SOLVES, { stream });
    expect(result.verdict).toBe("PASS");
    expect(chats[1]).toMatchObject({ store: false, include: ["reasoning.encrypted_content"], max_output_tokens: 4096 });
    expect(chats[1].tools[0]).toMatchObject({ type: "function", name: "list_tools", strict: false });
    expect(chats[1].input).toEqual([
      { type: "message", role: "system", content: transcript[0].text },
      { type: "message", role: "user", content: transcript[1].text },
      THOUGHT,
      CALL,
      { type: "function_call_output", call_id: "call_1", output: transcript[3].text },
    ]);
    expect(transcript[2]).toEqual({ role: "assistant", text: "", reasoning: "Look first." });
    expect(usage).toEqual({ inputTokens: 200, outputTokens: 60, cost: null });
  });

  test.each([
    ["context_overflow", incomplete("max_output_tokens", [THOUGHT]), 2],
    ["output_limit", response([THOUGHT], { usage: { input_tokens: 100, output_tokens: 4096 } }), 2],
    ["context_overflow", failed("context_length_exceeded", "Your input exceeds the context window."), 2],
    ["context_overflow", { type: "error", code: "context_length_exceeded", message: "Too long" }, 2],
    ["empty_reply", response([THOUGHT]), 2],
    ["unparsable_call", response([{ ...CALL, call_id: "call_2", arguments: '{"name":' }]), 2],
    ["outage", incomplete("content_filter"), 2],
    ["outage", failed("invalid_prompt", "It was flagged"), 2],
    ["outage", failed("server_error", "It broke"), 5],
    ["outage", failed("rate_limit_exceeded", "Slow down"), 7],
  ])("%s (%#)", async (cause, reply, requests) => {
    const { ending, chats } = await play("responses", [SOLVES[0], reply], { stream });
    expect([ending.cause, chats.length]).toEqual([cause, requests]);
  });
});

test("a stream that stops before its last event is retried", async () => {
  const stops = () => streamed(sse({ type: "response.output_item.done", item: message("half") }));
  const { result, transcript } = await play("responses", [SOLVES[0], stops, SOLVES[1]]);
  expect(result.verdict).toBe("PASS");
  expect(transcript.slice(4).map(({ role }) => role)).toEqual(["retry", "assistant"]);
});

test("items that the last event leaves out are taken from the stream", async () => {
  const item = { type: "response.output_item.done", item: message(QUEUE_ANSWER) };
  const terse = () => streamed(sse(item, { type: "response.completed", response: response([]) }));
  expect((await play("responses", [SOLVES[0], terse])).result.verdict).toBe("PASS");
});

test("what a model does not take is left out, and reasoning_effort goes where this API has it", async () => {
  const refuse = (param, words) => failure(400, { error: { param, message: words } });
  const refusals = [
    refuse("temperature", "Unsupported parameter: 'temperature' is not supported with this model."),
    refuse("include", "Encrypted content is not supported with this model."),
  ];
  const { chats, result, record } = await play("responses", [...refusals, ...SOLVES], {
    extra: '{"reasoning_effort": "low"}',
  });
  expect(result.verdict).toBe("PASS");
  expect(Object.keys(chats[3]).sort()).toEqual([
    "input",
    "max_output_tokens",
    "model",
    "reasoning",
    "store",
    "stream",
    "tools",
  ]);
  expect(record.model.sampling).toMatchObject({ temperature: null, extra: { reasoning: { effort: "low" } } });
});

test("a later turn is sent without the reasoning or the call at which the last one broke off", async () => {
  const provider = await fakeProvider([incomplete("max_output_tokens", [THOUGHT, CALL]), SOLVES[1]]);
  const { models } = await connectModels(["pebble:4b"], parseSettings(provider.responses, {}).provider);
  const conversation = models[0].converse({ system: "Be brief.", tools: [] });
  conversation.addUser("One.");
  await conversation.next(new AbortController().signal);
  conversation.addTurn("Two.");
  await conversation.next(new AbortController().signal);
  expect(provider.chats[1].input.map(({ content }) => content)).toEqual(["Be brief.", "One.", "(no answer)", "Two."]);
});

test("its record verifies, and its row stands apart from the same model's on chat completions", async () => {
  const out = scratch();
  const { record, trials } = await play("responses", SOLVES, { out });
  const chat = await run({ ...(await fakeProvider(queueReader())).openai, scenarios: "queue", seed: QUEUE_SEED, out });
  expect((await verifyEnvelope(Buffer.from(await envelopeOf(record)))).trial.row).toBe(trials[0].row);
  expect(chat.trials[0].row).not.toBe(trials[0].row);
  expect(modelFacts(trials[0])).toContain("Responses API");
});

test.each(["Input must not include personal data", "The vector store is not available"])(
  "the words of %j name no field, and change no request",
  async (message) => {
    const { result, chats } = await play("responses", [failure(400, { error: { message } })]);
    expect(result.verdict).toBe("ERROR");
    for (const chat of chats) expect(chat).toMatchObject({ store: false, include: [expect.any(String)] });
  },
);
