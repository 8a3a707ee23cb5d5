import { describe, expect, test, vi } from "vitest";
import { deadUrl, run, scratch } from "../../test/support/arena.ts";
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

describe("the model's own doing ends the attempt, unretried, and is scored", () => {
  const text = (content) => ollamaReply({ content });
  test.each([
    ["ollama", "context_overflow", failure(400, { error: "the input length exceeds the context length" })],
    ["ollama", "context_overflow", ollamaReply({ content: "so" }, { done_reason: "length" })],
    [
      "openai",
      "context_overflow",
      failure(400, { error: { message: "This model's maximum context length is 8192 tokens." } }),
    ],
    [
      "ollama",
      "unparsable_call",
      failure(500, { error: "error parsing tool call: raw='{\"upstream\":,}', err=invalid character" }),
    ],
    ["ollama", "unparsable_call", failure(500, { error: "XML syntax error on line 2: unexpected EOF" })],
    ["ollama", "unparsable_call", failure(500, { error: "EOF" })],
    [
      "openai",
      "unparsable_call",
      openAiReply({ tool_calls: [{ id: "b", function: { name: "call_tool", arguments: '{"name":' } }] }),
    ],
    ["ollama", "empty_reply", text("")],
    ["openai", "empty_reply", openAiReply({ content: "<think>hm</think>\n" })],
    ["ollama", "looping", { message: { content: "la ".repeat(40) }, done: false }],
    ["ollama", "looping", failure(500, { error: "token repeat limit reached" })],
    ["ollama", "call_as_text", text(JSON.stringify(QUEUE_CALL))],
    [
      "openai",
      "call_as_text",
      openAiReply({ content: `<tool_call>${JSON.stringify(QUEUE_CALL)}</tool_call> running: 0, pending: 0` }),
    ],
    [
      "openai",
      "output_limit",
      openAiReply({ reasoning_content: QUEUE_ANSWER }, { finish: "length", usage: { completion_tokens: 4096 } }),
    ],
    ["ollama", "output_limit", ollamaReply({ content: QUEUE_ANSWER }, { done_reason: "length", eval_count: 4096 })],
  ])("%s: %s (%#)", async (dialect, cause, reply) => {
    const { ending, result, chats, finalAnswer } = await play(dialect, [
      dialect === "ollama" ? ollamaCall() : openAiCall(),
      reply,
    ]);
    expect(ending.cause).toEqual(cause);
    expect(result.verdict).toBe("PARTIAL");
    expect(chats).toHaveLength(2);
    expect(finalAnswer).toBe("");
  });

  test("a call written as text is nudged twice, recorded, and never executed", async () => {
    const { ending, nudges, evidence, transcript } = await play("ollama", [text(JSON.stringify(QUEUE_CALL))]);
    expect(ending.cause).toBe("call_as_text");
    expect(nudges).toBe(2);
    expect(evidence.served).toEqual([]);
    expect(transcript.at(-1).text).toContain("call_tool");
  });

  test("the round limit", async () => {
    const { ending, rounds, result } = await play("ollama", [ollamaCall()], { "max-rounds": "3" });
    expect(ending.cause).toBe("round_limit");
    expect(rounds).toBe(3);
    expect(result.verdict).toBe("PARTIAL");
  });

  test("the time limit, with any partial offload beside it", async () => {
    const { result, record } = await play(
      "ollama",
      [() => new Promise(() => {})],
      { "scenario-timeout-ms": "50" },
      { ps: { size_vram: 1.5e9 } },
    );
    expect(result).toMatchObject({
      verdict: "FAIL",
      reason: expect.stringMatching(/out of time.*50% of the model on the GPU/),
    });
    expect(record.model).toMatchObject({ loadedBytes: 3e9, vramBytes: 1.5e9 });
  });
});

describe("an outage is never the model's", () => {
  const OUTAGES = [
    ["ollama", failure(500, { error: "model runner has unexpectedly stopped" })],
    ["ollama", failure(503, { error: "server busy" })],
    ["ollama", { message: { content: "The que" }, done: false }],
    ["ollama", failure(524, "<html>A timeout occurred</html>")],
    ["openai", { error: { code: 502, message: "upstream dropped it" } }],
    ["openai", { choices: [] }],
    ["openai", failure(500, { error: { message: "Unexpected end of JSON input" } })],
    ["openai", openAiReply({ content: "runn" }, { finish: "insufficient_system_resource" })],
    [
      "openai",
      { choices: [{ message: { content: "" }, finish_reason: "error", error: { code: 503, message: "no host" } }] },
    ],
    ["openai", failure(200, "<html>portal</html>", { "content-type": "text/html" })],
    ["openai", failure(200, '{"choices":[{"mess', { "content-type": "application/json" })],
    ["openai", failure(429, { error: { message: "slow down" } })],
    ["openai", failure(402, { error: { message: "hold on" } }, { "retry-after": "0" })],
  ];
  test.each(OUTAGES)("%s: one that clears costs no round, and repeats no tool call (%#)", async (dialect, outage) => {
    const [first, last] = dialect === "ollama" ? [ollamaCall(), OLLAMA_ANSWER] : [openAiCall(), ANSWER];
    const { result, rounds, transcript, chats } = await play(dialect, [first, outage, last]);
    expect(result.verdict).toBe("PASS");
    expect(rounds).toBe(2);
    expect(transcript.slice(2).map(({ role }) => role)).toEqual(["assistant", "tool", "retry", "assistant"]);
    expect(chats[2]).toEqual(chats[1]);
  });

  test.each([
    [503, 4],
    [429, 6],
  ])("an HTTP %i that lasts is ERROR, after %i tries", async (status, tries) => {
    const { result, chats, shortfall } = await play("openai", [failure(status, "busy")]);
    expect(result.verdict).toBe("ERROR");
    expect(result.score).toBe(null);
    expect(shortfall).toBe("1 attempt ended in ERROR.");
    expect(chats).toHaveLength(tries);
  });

  test("waiting for Retry-After is not on the model's clock, and the host's own reason is kept", async () => {
    const busy = failure(
      429,
      { error: { message: "Provider returned error", metadata: { raw: "The pool is busy." } } },
      { "retry-after": "1" },
    );
    const { result, transcript } = await play("openai", [busy, openAiCall(), ANSWER], {
      "scenario-timeout-ms": "950",
    });
    expect(result.verdict).toBe("PASS");
    expect(transcript[2].text).toContain("The pool is busy.");
  });

  test.each([
    failure(400, { error: { message: "Function call is missing a thought_signature" } }),
    failure(403, { error: { message: "flagged by moderation" } }),
    failure(429, { error: { message: "daily quota" } }, { "retry-after": "86400" }),
  ])("a refusal that no retry would mend is ERROR at once (%#)", async (refusal) => {
    const { result, chats } = await play("openai", [refusal]);
    expect(result.verdict).toBe("ERROR");
    expect(chats).toHaveLength(1);
  });

  test("a timeout on a server that has gone is ERROR", async () => {
    const provider = await fakeProvider([() => new Promise(() => Object.assign(provider, { down: true }))]);
    const { results } = await run({ ...provider.openai, scenarios: "queue", "scenario-timeout-ms": "1000" });
    expect(results[0]).toMatchObject({ verdict: "ERROR", reason: "the provider stopped answering" });
  });

  test("after three ERRORs in a row a model is left for later", async () => {
    const { record, trials } = await play("openai", [failure(500, "down")], { scenarios: "all" });
    expect(record.attempts).toHaveLength(3);
    expect(trials[0].complete).toBe(false);
  });

  test("a provider is not asked again before the time that it names", async () => {
    const times = [];
    const busy = () => {
      times.push(performance.now());
      return failure(503, "busy", { "retry-after-ms": "40" })();
    };
    await play("ollama", [busy]);
    expect(times[3] - times[0]).toBeGreaterThan(100);
  });
});

describe("what is sent", () => {
  test.each([
    [{}, null],
    [{ ARENA_API_KEY: "our-own-key" }, "Bearer our-own-key"],
  ])("no OPENAI_ variable reaches a provider, with %j", async (env, authorization) => {
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "foreign");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-team: foreign");
    vi.stubEnv("OPENAI_BASE_URL", await deadUrl());
    vi.stubEnv("OPENAI_LOG", "debug");
    const debug = vi.spyOn(console, "debug");
    const { provider, result } = await play("openai", queueReader(), {}, { env });
    expect(result.verdict).toBe("PASS");
    expect(provider.headers[0].get("authorization")).toBe(authorization);
    expect([...provider.headers[0]].join()).not.toMatch(/foreign|stainless/);
    expect(debug).not.toHaveBeenCalled();
  });

  test("Ollama gets a fixed window, no truncation, and its own history back", async () => {
    const { chats, record, finalAnswer } = await play(
      "ollama",
      [
        ollamaCall(QUEUE_CALL, { thinking: "Look first." }),
        ollamaReply({ content: QUEUE_ANSWER, thinking: "running: 5" }),
      ],
      { extra: '{"think": true}' },
    );
    expect(chats[1]).toMatchObject({
      stream: true,
      truncate: false,
      shift: false,
      think: true,
      options: { num_ctx: 16_384, temperature: 0 },
    });
    expect(chats[1].messages.slice(2)).toMatchObject([
      { role: "assistant", thinking: "Look first.", tool_calls: [{ id: "c1", function: QUEUE_CALL }] },
      { role: "tool", content: expect.any(String), tool_name: "call_tool", tool_call_id: "c1" },
    ]);
    expect(finalAnswer).toBe(QUEUE_ANSWER);
    expect(record.model).toMatchObject({
      quantization: "Q4_K_M",
      parameterSize: "4.0B",
      providerVersion: "0.24.0",
      sampling: { extra: { think: true } },
    });
  });

  test("signatures and reasoning go back unchanged, and a call is run whatever finish_reason says", async () => {
    const message = {
      content: "I will look.",
      reasoning_content: "r",
      reasoning_details: [{ data: "x" }],
      tool_calls: [{ ...wireCall(), extra_content: { google: { thought_signature: "c2ln" } } }],
    };
    const { chats, result } = await play("openai", [openAiReply(message), ANSWER]);
    expect(chats[1].messages[2]).toEqual({ role: "assistant", ...message });
    expect(result.verdict).toBe("PASS");
  });

  test("refused parameters are changed for the rest of the run, and recorded as sent", async () => {
    const refuse = (param, message) => failure(400, { error: { param, message } });
    const { chats, record, rounds } = await play("openai", [
      refuse("max_tokens", "Use 'max_completion_tokens' instead."),
      refuse("temperature", "Only the default is supported."),
      openAiCall(),
      ANSWER,
    ]);
    expect(Object.keys(chats[3]).sort()).toEqual([
      "max_completion_tokens",
      "messages",
      "model",
      "stream",
      "stream_options",
      "tools",
    ]);
    expect(rounds).toBe(2);
    expect(record.model.sampling).toMatchObject({ temperature: null, maxOutputField: "max_completion_tokens" });
  });

  test("odd argument shapes and unusable ids are mended, and noted", async () => {
    const calls = [
      ["", "list_tools", ""],
      ["a", "describe_tool", { name: "queue" }],
      ["a", "call_tool", JSON.stringify({ name: "queue", args: '{"action":"list"}' })],
    ];
    const tool_calls = calls.map(([id, name, args]) => ({ id, function: { name, arguments: args } }));
    const { chats, result, transcript } = await play("openai", [openAiReply({ tool_calls }), ANSWER]);
    const [replayed, ...results] = chats[1].messages.slice(2);
    const fresh = expect.stringMatching(/^[a-z0-9]{9}$/);
    expect(replayed.tool_calls.map(({ id }) => id)).toEqual([fresh, "a", fresh]);
    expect(results.map((item) => item.tool_call_id)).toEqual(replayed.tool_calls.map(({ id }) => id));
    expect(replayed.tool_calls.map((item) => typeof JSON.parse(item.function.arguments))).toEqual([
      "object",
      "object",
      "object",
    ]);
    expect(result.verdict).toBe("PASS");
    expect(transcript.filter((turn) => turn.repairs?.length)).toHaveLength(3);
  });

  test("hosts and costs are recorded; an absent cost is unknown, not zero", async () => {
    const at = (provider, cost) => ({ provider, usage: { prompt_tokens: 5, completion_tokens: 1, cost } });
    const extra = '{"provider": {"order": ["North"]}}';
    const mixed = await play(
      "openai",
      [openAiCall(QUEUE_CALL, at("North", 0.25)), openAiReply({ content: QUEUE_ANSWER }, at("South", 0.5))],
      { extra },
    );
    expect(mixed.servedBy).toEqual(["North", "South"]);
    expect(mixed.usage).toEqual({ inputTokens: 10, outputTokens: 2, cost: 0.75 });
    expect(mixed.chats[0].provider).toEqual({ order: ["North"] });
    expect((await play("openai", queueReader())).usage.cost).toBeNull();
  });
});

describe("a run", () => {
  const models = ["a:1b", "b:1b", "c:1b"];

  test("skips models that cannot take tools, and unloads each of the others", async () => {
    const reply = (body, dialect) =>
      body.model === "b:1b" ? failure(400, { error: "b:1b does not support tools" })() : queueReader()(body, dialect);
    const provider = await fakeProvider(reply, {
      models,
      show: (name) => (name === "a:1b" ? { capabilities: ["completion"] } : {}),
    });
    const { skipped, trials, shortfall, lines } = await run({
      ...provider.ollama,
      scenarios: "queue",
      concurrency: "4",
    });
    expect(skipped.map(({ model }) => model)).toEqual(["a:1b", "b:1b"]);
    expect(trials.map(({ model }) => model.name)).toEqual(["c:1b"]);
    expect(shortfall).toBeUndefined();
    expect(provider.events).toEqual(["load b:1b", "unload b:1b", "load c:1b", "unload c:1b"]);
    expect(lines.join()).toContain("cannot take tools");
  });

  test("leaves blank what Ollama cannot tell", async () => {
    const { record } = await play(
      "ollama",
      queueReader(),
      {},
      { show: () => ({ details: { quantization_level: "unknown" } }), ps: { size: undefined, size_vram: undefined } },
    );
    expect(record.model).toMatchObject({ quantization: null, parameterSize: null, loadedBytes: null, vramBytes: null });
  });

  test.each([
    [
      "the credit runs out",
      [queueReader(), queueReader(), failure(402, { error: { message: "Balance too low" } })],
      {},
      /out of credit/,
    ],
    ["--max-tokens is spent", queueReader(), { "max-tokens": "220" }, /--max-tokens 220 is spent/],
    ["--max-cost is spent", queueReader({ usage: { cost: 0.5 } }), { "max-cost": "$1" }, /--max-cost 1 is spent/],
  ])("stops when %s, and scores nothing that it did not play", async (_name, replies, typed, why) => {
    const { record, shortfall, trials } = await play("openai", replies, { scenarios: "all", ...typed });
    expect(record.attempts).toHaveLength(1);
    expect(trials[0].max).toBe(2);
    expect(trials[0].complete).toBe(false);
    expect(shortfall).toMatch(why);
  });

  test.each([
    ["openai", queueReader(), { "max-cost": "1" }, /no figures for cost/, 1],
    ["ollama", queueReader(), { "max-cost": "1" }, /no figures for cost/, 0],
    [
      "openai",
      [failure(400, { object: "error", message: "needs --enable-auto-tool-choice" })],
      {},
      /--enable-auto-tool-choice/,
      1,
    ],
    ["ollama", queueReader(), { models: "nope:1b" }, /ollama pull nope:1b.*Installed: pebble:4b/, 0],
    ["ollama", queueReader(), { models: undefined }, /None of the default models/, 0],
    ["openai", queueReader(), { models: "nope" }, /has no model "nope"/, 0],
    ["ollama", queueReader(), { checkpoint: "nope" }, /one of: sandbox.safetensors/, 0],
  ])("%s: refuses a bad set-up (%#)", async (dialect, replies, typed, message, requests) => {
    const provider = await fakeProvider(replies);
    await expect(run({ ...provider[dialect], ...typed })).rejects.toThrow(message);
    expect(provider.chats).toHaveLength(requests);
  });

  test("names a provider that is down and a key that is wrong", async () => {
    await expect(run({ models: "a", "base-url": await deadUrl() })).rejects.toThrow(
      /Cannot reach Ollama.*ollama serve/,
    );
    const provider = await fakeProvider(queueReader(), { key: "right-key" });
    await expect(run({ ...provider.openai, out: scratch() }, { env: { ARENA_API_KEY: "wrong-key" } })).rejects.toThrow(
      /refused the key.*ARENA_API_KEY/,
    );
  });

  test("plays hosted models side by side", async () => {
    const all = Promise.withResolvers();
    const provider = await fakeProvider(
      async (...request) => {
        if (provider.chats.length === models.length) all.resolve();
        await all.promise;
        return queueReader()(...request);
      },
      { models },
    );
    const { results } = await run({ ...provider.openai, scenarios: "queue", concurrency: "3" });
    expect(results.map(({ verdict }) => verdict)).toEqual(["PASS", "PASS", "PASS"]);
  });
});
