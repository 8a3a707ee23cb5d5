import { describe, expect, test } from "vitest";
import { recordsIn, run, scratch } from "../../test/support/arena.ts";
import {
  failure,
  fakeProvider,
  ollamaCall,
  openAiCall,
  openAiReply,
  QUEUE_ANSWER,
  QUEUE_CALL,
  QUEUE_SEED,
  queueReader,
  wireCall,
} from "../../test/support/provider.ts";
import { ANSWER, play } from "../../test/support/provider-play.ts";
import { delta, ndjson, sse, streamed } from "../../test/support/streams.ts";
import { assignBlame } from "./blame.ts";

test.each([
  "Trying to keep the first 5120 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough.",
  "Trying to keep the first 5120 tokens when context overflows. However, the model is loaded with a context length of only 4096 tokens, which is not enough.",
  "Reached context length of 4096 tokens with model (arch: qwen3vlmoe) that does not currently support mid-generation context overflow.",
  "Input does not fit in context length. The input has 5120 tokens, but the context length only supports 4096 tokens.",
  "The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 5120>= n_ctx: 4096).",
])("LM Studio: %s is an overflow", (message) => {
  expect(assignBlame("openai", 400, message).means).toBe("context_overflow");
});

describe("a full window", () => {
  const message = "Input does not fit in context length.";
  test.each([
    ["as a status", failure(400, { error: message })],
    [
      "in a stream",
      () => streamed(`${sse(delta({ content: "So" }))}event: error\n${sse({ error: { message }, message })}`),
    ],
  ])("is an overflow, scored and not retried, %s", async (_form, reply) => {
    const { ending, result, chats } = await play("openai", [openAiCall(), reply]);
    expect(ending).toEqual({ cause: "context_overflow", detail: message });
    expect(result.verdict).toBe("PARTIAL");
    expect(chats).toHaveLength(2);
  });
});

describe("an error of Ollama's parser", () => {
  const error = "tool 'queue' not found";
  const begun = { message: { role: "assistant", content: "I will" }, done: false };
  test.each([
    ["as a status", failure(500, { error })],
    ["as a stream's last line", () => streamed(ndjson(begun, { error }), { type: "application/x-ndjson" })],
  ])("is the model's doing, scored and not retried, %s", async (_form, reply) => {
    const { ending, result, chats, transcript } = await play("ollama", [ollamaCall(), reply]);
    expect(ending).toEqual({ cause: "unparsable_call", detail: error });
    expect(result.verdict).toBe("PARTIAL");
    expect(chats).toHaveLength(2);
    expect(transcript.at(-1)).toEqual({ role: "assistant", text: "" });
  });
});

test.each([
  ["ollama", 500, "empty function name", "unparsable_call"],
  ["ollama", 500, 'incomplete GLM tool call: tool "queue" is not declared', "unparsable_call"],
  ["ollama", 500, "mismatched arg_key and arg_value counts: 2 keys, 1 values", "unparsable_call"],
  ["ollama", 500, "tool 'check_connection' not found", "unparsable_call"],
  ["ollama", 500, "tool 'insufficient_credit' not found", "unparsable_call"],
  ["openai", 500, "tool 'model_list' not found", "unparsable_call"],
  ["ollama", 500, "failed to parse XML: unexpected end element </arg_value>", "unparsable_call"],
  [
    "ollama",
    500,
    "failed to parse JSON: json: cannot unmarshal string into Go struct field .arguments",
    "unparsable_call",
  ],
  ["ollama", 500, "json: cannot unmarshal array into Go value of type api.ToolCallFunction", "unparsable_call"],
  ["ollama", 500, "empty Laguna tool call name", "unparsable_call"],
  ["ollama", 500, "failed to parse Laguna JSON tool call: invalid escape", "unparsable_call"],
  ["ollama", 500, 'parse Glimmer call to queue: unterminated ATEM parameter "action"', "unparsable_call"],
  ["ollama", 500, 'llama-server returned invalid tool call arguments for "queue": x', "unparsable_call"],
  ["ollama", 500, "error parsing tool call: raw='the maximum context length', err=x", "unparsable_call"],
  ["openai", 500, "The model produced output that does not match the expected peg-native format", "unparsable_call"],
  ["openai", 400, "Failed to call a function. (tool_use_failed)", "unparsable_call"],
  ["openai", 500, "Muse Glimmer is overloaded", "outage"],
  ["openai", 500, "Error from Laguna service", "outage"],
  ["ollama", 400, "prompt too long; exceeded max context length by 900 tokens", "context_overflow"],
  [
    "openai",
    400,
    "You passed 9000 input tokens and requested 0 output tokens. However, the model's context length is only 8192 tokens",
    "context_overflow",
  ],
  ["ollama", 500, "llama runner process has terminated: exit status 2", "outage"],
  ["ollama", 500, 'Post "http://127.0.0.1:40111/completion": EOF', "outage"],
  ["ollama", 500, "error unmarshalling llama-server response: unexpected end of JSON input", "outage"],
  ["ollama", 404, "model 'x' not found", "bad_setup"],
  ["ollama", 400, "json: cannot unmarshal array into Go struct field .tools.function.parameters", "rejected"],
  ["openai", 429, "Request exceeds the context allowed per minute", "outage"],
  ["openai", 429, "You exceeded your current quota (insufficient_quota)", "no_credit"],
  ["openai", 403, "Project does not have access to model x (model_not_found)", "rejected"],
  ["openai", 403, "Invalid API key", "bad_key"],
  ["openai", 400, "max_tokens is too large: 99999. This model supports at most 16384 completion tokens", "rejected"],
  ["openai", 400, "This model doesn't support tool use in streaming mode.", "other_mode"],
  ["openai", 400, "Your organization must be verified to stream this model.", "other_mode"],
  ["openai", 400, "parameter.enable_thinking must be set to false for non-streaming calls", "other_mode"],
  ["openai", 500, "stream error: only half of it came", "outage"],
  ["openai", 500, "Unexpected EOS while waiting for message header to complete", "unparsable_call"],
  ["openai", 400, "channel marker present but no channel value found in header", "unparsable_call"],
  ["responses", 400, "Unknown channel: comment", "unparsable_call"],
  ["responses", 400, "Unknown recipient: queue", "unparsable_call"],
  ["openai", 500, 'unexpected tokens remaining in message header: Some("to=functions.connection")', "unparsable_call"],
  ["responses", 500, "Unknown recipient: None", "outage"],
  ["openai", 400, "Unknown role: 'system'", "rejected"],
  ["openai", 500, "EngineCore encountered an issue. See stack trace (above) for the root cause.", "outage"],
  ["ollama", 500, "llama-server chat error: map[code:500 message:Compute error. type:server_error]", "outage"],
  [
    "ollama",
    500,
    "llama-server chat error: map[code:400 message:request (9000 tokens) exceeds the available context size (8192 tokens) n_ctx:8192 type:exceed_context_size_error]",
    "context_overflow",
  ],
  [
    "ollama",
    500,
    "llama-server chat error: map[code:500 message:Context size has been exceeded. type:server_error]",
    "outage",
  ],
  ["ollama", 400, "the prompt is longer than the context length currently available to the model", "context_overflow"],
  [
    "openai",
    400,
    'Engine protocol predict stream returned an error: {"code":500,"message":"Failed to parse input at pos 7"}',
    "unparsable_call",
  ],
  ["openai", 418, "words that no rule knows", "rejected"],
  ["openai", 599, "words that no rule knows", "outage"],
])("%s, %i, %j means %s", (api, status, text, means) => {
  expect(assignBlame(api, status, text).means).toBe(means);
});

test("a message's start decides, however long it is", async () => {
  const { ending } = await play("openai", [failure(400, { error: `prompt is too long: ${"x ".repeat(500_000)}` })]);
  expect(ending.cause).toBe("context_overflow");
  expect(ending.detail).toHaveLength(1_000);
});

describe("what is one model's trouble leaves the others playing", () => {
  const models = ["barred", "open"];
  async function playBoth(refusal, out = scratch()) {
    const reply = (body, dialect) => (body.model === "barred" ? refusal() : queueReader()(body, dialect));
    const provider = await fakeProvider(reply, { models });
    return run({ ...provider.openai, scenarios: "queue", seed: QUEUE_SEED, out });
  }
  const verdictsIn = (out) => recordsIn(out).map(({ model, attempts }) => [model.name, attempts[0].result.verdict]);

  test("a 403 is an ERROR of that attempt", async () => {
    const { out, shortfall } = await playBoth(failure(403, { error: { message: "Not available in your region" } }));
    expect(verdictsIn(out)).toEqual([
      ["barred", "ERROR"],
      ["open", "PASS"],
    ]);
    expect(shortfall).toBe("1 attempt ended in ERROR.");
  });

  test("so is a 403 of a model that the server does not list", async () => {
    const denied = failure(403, { error: { message: "No access to that model", code: "model_not_found" } });
    const route = (_path, body) => (body.model === "barred" ? denied() : undefined);
    const provider = await fakeProvider(queueReader(), { models: ["open"], route });
    const { results } = await run({ ...provider.openai, models: "barred,open", scenarios: "queue" });
    expect(results.map(({ verdict }) => verdict)).toEqual(["ERROR", "PASS"]);
  });

  test.each([
    [401, "This key may not use that model", /refused the key for barred.*ARENA_API_KEY/],
    [404, "No endpoints found", /cannot serve barred.*--models/],
    [404, "This model is only supported in v1/responses and not in v1/chat/completions.", /--api responses/],
    [
      400,
      "Function tools with reasoning_effort are not supported for barred in /v1/chat/completions. Please use /v1/responses instead.",
      /in \/v1\/chat\/completions\. Please use \/v1\/responses instead\.\)\. Run it with --api responses/,
    ],
  ])("HTTP %i, %j, is a set-up error at the end, with no attempt recorded", async (status, message, advice) => {
    const out = scratch();
    await expect(playBoth(failure(status, { error: { message } }), out)).rejects.toThrow(advice);
    expect(verdictsIn(out)).toEqual([["open", "PASS"]]);
  });
});

test("a 403 for one request costs one attempt", async () => {
  const flagged = failure(403, "<html>Request blocked</html>");
  const { record } = await play("openai", [flagged, queueReader()], { scenarios: "health,queue" });
  expect(record.attempts.map(({ result }) => result.verdict)).toEqual(["ERROR", "PASS"]);
});

describe("what a reply spent", () => {
  const thinking = { usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 1_110 } };

  test("includes thinking that only the total counts", async () => {
    expect((await play("openai", queueReader(thinking))).usage).toMatchObject({
      inputTokens: 200,
      outputTokens: 2_020,
    });
  });

  test("stops a run at --max-tokens on that thinking", async () => {
    const provider = await fakeProvider(queueReader(thinking));
    const { shortfall } = await run({ ...provider.openai, "max-tokens": "1000" });
    expect(shortfall).toMatch(/--max-tokens 1000 is spent/);
    expect(provider.chats).toHaveLength(1);
  });

  test.each([1e300, -5])("is unknown where a count of %d cannot be true, and the user is told", async (count) => {
    const usage = { prompt_tokens: 7, completion_tokens: count };
    const played = await play("openai", queueReader({ usage }));
    expect(played.result.verdict).toBe("PASS");
    expect(played.usage).toEqual({ inputTokens: 14, outputTokens: null, cost: null });
    expect(played.lines.join()).toContain(`a count of output tokens that cannot be true (${count})`);
  });

  test("is held to the same from Ollama", async () => {
    const { usage, result } = await play("ollama", (...request) => ({
      ...queueReader()(...request),
      eval_count: 9e15,
    }));
    expect([usage.outputTokens, result.verdict]).toEqual([null, "PASS"]);
  });
});

describe.each([40, 20_000])("arguments that nest %i deep", (depth) => {
  const deep = `{"a":${"[".repeat(depth)}${"]".repeat(depth)}}`;
  const body = (reply) => JSON.stringify(reply).replace('"DEEP"', deep);
  test.each([
    ["openai", openAiReply({ tool_calls: [{ id: "c", function: { name: "call_tool", arguments: deep } }] })],
    ["ollama", failure(200, body(ollamaCall({ name: "call_tool", arguments: "DEEP" })))],
  ])("are the model's doing, and the reason says so: %s", async (dialect, reply) => {
    const { ending, result } = await play(dialect, [reply]);
    expect(ending.cause).toBe("unparsable_call");
    expect(result.reason).toContain("its arguments nest deeper than 32 levels");
  });

  test("are named to the model, where a router's call holds them as text", async () => {
    const { transcript } = await play("openai", [
      openAiCall({ name: "call_tool", arguments: { name: "queue", args: deep } }),
      ANSWER,
    ]);
    expect(transcript.find(({ role }) => role === "tool").text).toMatch(/^args nests deeper than 32 levels/);
  });
});

describe("reasoning that is refused when it is sent back", () => {
  const cerebras = (field) => ({
    message: `messages.2.assistant.${field}: property 'messages.2.assistant.${field}' is unsupported`,
    type: "invalid_request_error",
    param: "validation_error",
    code: "wrong_api_format",
  });
  const groq = (field) => ({
    error: {
      message: `'messages.2' : for 'role:assistant' the following must be satisfied[('messages.2' : property '${field}' is unsupported)]`,
    },
  });
  const first = openAiReply({
    reasoning_content: "Look first.",
    refusal: null,
    reasoning: "r",
    tool_calls: [wireCall(QUEUE_CALL)],
  });

  test.each([
    [cerebras, "true"],
    [groq, "true"],
    [groq, "false"],
  ])("is left out for the rest of the run, costs no round, and stays in the transcript (%#)", async (words, stream) => {
    const reply = ({ messages }) => {
      if (messages.length === 2) return first;
      const field = ["reasoning_content", "refusal"].find((name) => name in messages[2]);
      return field ? failure(400, words(field))() : openAiReply({ content: QUEUE_ANSWER });
    };
    const { record, chats, out } = await play("openai", reply, { trials: "2", stream });
    const { result, rounds, transcript } = record.attempts[0];
    expect([result.verdict, rounds]).toEqual(["PASS", 2]);
    expect(transcript[2].reasoning).toBe("Look first.");
    expect(recordsIn(out)).toHaveLength(2);
    expect(chats.filter(({ messages }) => messages[2]?.reasoning_content)).toHaveLength(1);
    expect(Object.keys(chats.at(-1).messages[2]).sort()).toEqual(["content", "reasoning", "role", "tool_calls"]);
  });

  test("is ERROR, not a loop, where leaving it out does not help", async () => {
    const { result, chats } = await play("openai", [first, failure(400, groq("reasoning_content"))]);
    expect(result.verdict).toBe("ERROR");
    expect(chats).toHaveLength(3);
  });
});
