import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { run } from "../../test/support/arena.ts";
import {
  failure,
  fakeProvider,
  ollamaCall,
  ollamaReply,
  openAiCall,
  openAiReply,
  QUEUE_ANSWER,
  QUEUE_CALL,
  queueReader,
  wireCall,
} from "../../test/support/provider.ts";
import { ANSWER, OLLAMA_ANSWER, play } from "../../test/support/provider-play.ts";
import { delta, ndjson, sse, streamed, streamOf } from "../../test/support/streams.ts";
import { assembleChat } from "./chat-stream.ts";
import { assembleOllama } from "./ollama-chat.ts";
import { send } from "./transport.ts";

const ARGUMENTS = JSON.stringify(QUEUE_CALL.arguments);
const retriesIn = (transcript) => transcript.filter(({ role }) => role === "retry").map(({ text }) => text);
const messageOf = async (...events) => (await assembleChat(events)).choices[0].message;

describe("however a reply is divided, it is put together as it was", () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab"\\{}\n\r\u2028 界😀:'), minLength: 1, maxLength: 30 });
  const call = fc.record({ name: fc.constantFrom("queue", "call_tool"), arguments: fc.record({ text }) });
  const parts = [text, text, fc.array(call, { minLength: 1, maxLength: 3 }), fc.integer({ min: 1, max: 9 })];
  async function receive(reply, api, size, assemble) {
    const route = () => streamOf(reply, api, { stream_options: { include_usage: true } }, { size, bytes: 16 * size });
    const { url } = await fakeProvider([], { route });
    return (await send({ api, endpoint: { url } }, (client) => client.get("/"), { assemble })).body;
  }

  test("chat completions", () =>
    fc.assert(
      fc.asyncProperty(...parts, async (content, reasoning_content, calls, size) => {
        const tool_calls = calls.map((item, index) => wireCall(item, `c${index}`));
        const reply = openAiReply({ content, reasoning_content, tool_calls }, { provider: "North" });
        expect(await receive(reply, "openai", size, assembleChat)).toEqual(reply);
      }),
      { seed: 14, numRuns: 15 },
    ));

  test("Ollama", () =>
    fc.assert(
      fc.asyncProperty(...parts, async (content, thinking, calls, size) => {
        const reply = ollamaReply({ content, thinking, tool_calls: calls.map((item) => ({ function: item })) });
        expect(await receive(reply, "ollama", size, assembleOllama)).toEqual(reply);
      }),
      { seed: 14, numRuns: 15 },
    ));
});

test.each([
  [
    "ollama",
    [ollamaCall(QUEUE_CALL, { thinking: "先看队列 😀" }), ollamaReply({ content: `<think>1?</think>${QUEUE_ANSWER}` })],
  ],
  [
    "openai",
    [
      openAiReply({ reasoning_content: "先看队列 😀", tool_calls: [wireCall()] }),
      openAiReply({ content: `<thought>{"running": 7, "pending": 7}</thought>${QUEUE_ANSWER}` }),
    ],
  ],
])("%s: streams by default, to the same transcript, with letters and tags split", async (dialect, replies) => {
  const [stream, plain] = [
    await play(dialect, replies, {}, { pieces: { size: 3, bytes: 5 } }),
    await play(dialect, replies, { stream: "false" }),
  ];
  expect([stream.chats[0].stream, plain.chats[0].stream]).toEqual([true, false]);
  expect(stream.result.verdict).toBe("PASS");
  expect(stream.transcript).toEqual(plain.transcript);
  expect(stream.usage).toEqual(plain.usage);
  expect(stream.record.model).toEqual(plain.record.model);
  expect(stream.chats[1].messages).toEqual(plain.chats[1].messages);
});

describe("calls, as servers really number them", () => {
  const calls = (...deltas) => [...deltas.map((item) => delta({ tool_calls: [item] })), delta({}, "stop")];
  const part = (name, args) => ({ function: { name, arguments: args } });
  test.each([
    ["with no index", [{ id: "a", ...part("f", '{"x"') }, part(undefined, ":1}"), { id: "b", ...part("f", "{}") }]],
    ["with no index and no id", [part("f", '{"x":1}'), part("f", "{}")]],
    [
      "all with the index 0",
      [
        { index: 0, id: "a", ...part("f", '{"x":1}') },
        { index: 0, id: "b", ...part("f", "{}") },
      ],
    ],
    [
      "in turns",
      [
        { index: 0, id: "a", ...part("f", '{"x"') },
        { index: 1, id: "b", ...part("f", "{") },
        { index: 0, ...part(null, ":1}") },
        { index: 1, id: "", ...part("", "}") },
      ],
    ],
    [
      "with the name and id repeated",
      [
        { index: 0, id: "a", ...part("f", '{"x"') },
        { index: 0, id: "a", ...part("f", ":1}") },
        { index: 0, id: "a", ...part("f", "") },
        { index: 1, id: "b", ...part("f", "{}") },
      ],
    ],
  ])("%s", async (_name, deltas) => {
    const { tool_calls } = await messageOf(...calls(...deltas));
    expect(tool_calls.map((call) => call.function)).toEqual([part("f", '{"x":1}').function, part("f", "{}").function]);
  });

  test("two objects that a model wrote into one call stay in one", async () => {
    const { tool_calls } = await messageOf(
      ...calls({ index: 0, id: "a", ...part("f", "{}") }, { index: 0, ...part(undefined, "{}") }),
    );
    expect(tool_calls).toEqual([{ id: "a", ...part("f", "{}{}") }]);
  });

  test("a signature that comes by itself stays with its call", async () => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const { tool_calls } = await messageOf(...calls({ id: "a", ...part("f", "{}") }, { extra_content }));
    expect(tool_calls).toEqual([{ id: "a", extra_content, ...part("f", "{}") }]);
  });
});

test("blocks of reasoning are joined, and encrypted ones kept apart", async () => {
  const detail = (fields) => delta({ reasoning_details: [{ index: 0, ...fields }] });
  const text = (fields) => detail({ type: "reasoning.text", ...fields });
  const sealed = (data) => detail({ type: "reasoning.encrypted", data });
  const events = [
    text({ text: "a", signature: "" }),
    text({ text: "b" }),
    text({ signature: "s" }),
    sealed("x"),
    sealed("y"),
  ];
  expect((await messageOf(...events, delta({}, "stop"))).reasoning_details).toEqual([
    { index: 0, type: "reasoning.text", text: "ab", signature: "s" },
    { index: 0, type: "reasoning.encrypted", data: "x" },
    { index: 0, type: "reasoning.encrypted", data: "y" },
  ]);
});

test("content in parts keeps its thinking apart from its text", async () => {
  const thinking = (text) => [{ type: "thinking", thinking: [{ type: "text", text }] }];
  const contents = ["", thinking("a"), thinking("b"), "c", "d"].map((content) => delta({ content }));
  expect((await messageOf(...contents, delta({}, "stop"))).content).toEqual([
    ...thinking("ab"),
    { type: "text", text: "cd" },
  ]);
});

describe("a whole reply is taken from a stream", () => {
  const said = delta({ content: QUEUE_ANSWER });
  const whole = sse(said, delta({}, "stop"), "[DONE]");
  test.each([
    ["with comments and CRLF", () => streamed(`: waiting\n\n${sse("ping")}${whole}`.replaceAll("\n", "\r\n"))],
    ["with keep-alives that hold nothing", () => streamed(`event: ping\n\ndata:\n\n${whole}`)],
    ["with no [DONE], and no last blank line", () => streamed(sse(said, delta({}, "stop")).trimEnd())],
    ["with no finish reason", () => streamed(sse(said, "[DONE]"))],
    ["that stays open after [DONE]", () => streamed(whole, { end: "hang" })],
    ["under the wrong type", () => streamed(whole, { type: "text/plain" })],
    ["that is none", () => Response.json(ANSWER)],
  ])("%s", async (_name, reply) => {
    const { result, transcript } = await play("openai", [openAiCall(), reply]);
    expect(result.verdict).toBe("PASS");
    expect(retriesIn(transcript)).toEqual([]);
  });
});

describe("a stream that breaks is an outage, and nothing of it is kept or run", () => {
  const call = { index: 0, id: "c9", function: { name: QUEUE_CALL.name, arguments: ARGUMENTS } };
  const begun = sse(delta({ content: "half" }), delta({ tool_calls: [call] }));
  const line = ndjson({ message: { content: "half", tool_calls: [{ function: QUEUE_CALL }] }, done: false });
  const type = "application/x-ndjson";
  test.each([
    ["openai", "it just stops", () => streamed(begun)],
    ["openai", "it stops inside an event", () => streamed(`${begun}data: {"choi`)],
    ["openai", "its connection breaks", () => streamed(begun, { end: "break" })],
    ["openai", "a gateway closes half a thought", () => streamed(sse(delta({ content: "<think>half" }), "[DONE]"))],
    ["openai", "it is empty", () => streamed(sse("[DONE]"))],
    [
      "openai",
      "a gateway closes half a call",
      () => streamed(sse(delta({ tool_calls: [{ ...call, function: { name: "half", arguments: "{" } }] }), "[DONE]")),
    ],
    [
      "openai",
      "it ends in an error",
      () => streamed(begun + sse({ error: { code: 502, message: "gone" } }), { end: "hang" }),
    ],
    ["openai", "it ends in a flat error", () => streamed(begun + sse({ object: "error", message: "gone" }, "[DONE]"))],
    [
      "openai",
      "it ends in an error field",
      () => streamed(`${begun}error: {"code":500,"message":"gone"}\n\n${sse("[DONE]")}`),
    ],
    ["ollama", "it just stops", () => streamed(line, { type })],
    ["ollama", "it stops inside a line", () => streamed(`${line}{"mess`, { type })],
    ["ollama", "its connection breaks", () => streamed(line, { type, end: "break" })],
    [
      "ollama",
      "it ends in an error",
      () => streamed(line + ndjson({ error: "llama runner process has terminated" }), { type }),
    ],
  ])("%s: %s", async (dialect, _how, broken) => {
    const [first, last] = dialect === "ollama" ? [ollamaCall(), OLLAMA_ANSWER] : [openAiCall(), ANSWER];
    const { result, transcript, chats } = await play(dialect, [first, broken, last]);
    expect(result.verdict).toBe("PASS");
    expect(transcript.slice(2).map(({ role }) => role)).toEqual(["assistant", "tool", "retry", "assistant"]);
    expect(JSON.stringify(transcript)).not.toContain("half");
    expect(chats[2]).toEqual(chats[1]);
  });
});

test.each([
  [{ code: 402, message: "Pay up" }, /out of credit \(an error inside HTTP 200: Pay up\)/],
  [{ type: "insufficient_quota", code: "insufficient_quota", message: "None left" }, /out of credit/],
])("an error inside a stream means what its status would have: %j", async (error, why) => {
  const provider = await fakeProvider([{ error }]);
  expect((await run({ ...provider.openai, scenarios: "queue" })).shortfall).toMatch(why);
});

test("a stream that is still going at the time limit is the model's slowness", async () => {
  const slow = () => streamed(sse(delta({ content: "hm" })), { end: "hang" });
  const { ending } = await play("openai", [slow], { "scenario-timeout-ms": "300" });
  expect(ending.cause).toBe("time_limit");
});

test.each([
  ["Ollama's /v1 drops it", () => streamed(sse({ ...delta({ content: "" }), system_fingerprint: "fp_ollama" }))],
  ["llama.cpp's streaming fails", { error: { code: 500, message: "Invalid diff: now finding less tool calls!" } }],
])("a parser's error is got from a plain request where %s", async (_name, hiding) => {
  const parserError = failure(500, { error: { message: "tool 'queue' not found" } });
  const { ending, chats } = await play("openai", [openAiCall(), hiding, parserError]);
  expect(chats.map(({ stream }) => stream)).toEqual([true, true, false]);
  expect(ending.cause).toBe("unparsable_call");
});

test.each([
  ["0", [true, false, true]],
  ["0.7", [true, false, false]],
])("at temperature %s, after a stream that hid its error, requests stream: %j", async (temperature, modes) => {
  const hiding = () => streamed(sse({ ...delta({ content: "" }), system_fingerprint: "fp_ollama" }));
  const { chats } = await play("openai", [hiding, openAiCall(), ANSWER], { temperature });
  expect(chats.map(({ stream }) => stream)).toEqual(modes);
});

test.each([[{}], [{ prompt_tokens: 0, completion_tokens: 0 }]])("a cap holds where streams count %j", async (usage) => {
  const reply = (body, dialect) => queueReader(body.stream ? { usage } : {})(body, dialect);
  const provider = await fakeProvider(reply);
  const { shortfall, spent } = await run({ ...provider.openai, "max-tokens": "200" });
  expect([shortfall, spent.tokens]).toEqual(["The run stopped: --max-tokens 200 is spent.", 220]);
});

describe("a refusal of one mode switches that model to the other, for the rest of the run", () => {
  const refusing = (mode, error) => (body, dialect) =>
    body.stream === mode ? failure(400, { error })() : queueReader()(body, dialect);
  const onlyStreams = refusing(false, {
    code: "invalid_parameter_error",
    message: "This model only support stream mode, please enable the stream parameter to access the model. ",
  });
  const neverStreams = refusing(true, {
    message: "Unsupported value: 'stream' does not support true with this model.",
    param: "stream",
  });
  test.each([
    ["one that only streams needs no setting", onlyStreams, {}, [true, true, true, true]],
    ["nor does a setting stop it", onlyStreams, { stream: "false" }, [false, true, true, true, true]],
    ["one that never streams", neverStreams, {}, [true, false, false, false, false]],
  ])("%s", async (_name, reply, typed, modes) => {
    const { results, chats, rounds, transcript } = await play("openai", reply, { trials: "2", ...typed });
    expect(results.map(({ verdict }) => verdict)).toEqual(["PASS", "PASS"]);
    expect(chats.map(({ stream }) => stream)).toEqual(modes);
    expect(chats.filter(({ stream, stream_options }) => !stream && stream_options)).toEqual([]);
    expect([rounds, retriesIn(transcript)]).toEqual([2, []]);
  });

  test("trials side by side all get over it", async () => {
    const { results } = await play("openai", neverStreams, { trials: "3", concurrency: "3" });
    expect(results.map(({ verdict }) => verdict)).toEqual(["PASS", "PASS", "PASS"]);
  });

  test("a refusal of both is ERROR", async () => {
    const { result, chats } = await play("openai", [failure(400, { error: "stream is not supported" })]);
    expect([result.verdict, chats.length]).toEqual(["ERROR", 2]);
  });
});

describe("a server that does not take stream_options", () => {
  const strict = (body, dialect) =>
    body.stream_options
      ? failure(422, { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] })()
      : queueReader()(body, dialect);

  test("streams without it", async () => {
    const { result, chats, usage } = await play("openai", strict);
    expect([result.verdict, chats.at(-1).stream, usage.outputTokens]).toEqual(["PASS", true, null]);
  });

  test("gets plain requests, where a cap needs the figures that its streams lack", async () => {
    const { result, chats, usage } = await play("openai", strict, { "max-tokens": "9999" });
    expect([result.verdict, chats.at(-1).stream, usage.outputTokens]).toEqual(["PASS", false, 20]);
  });
});
