import { describe, expect, test } from "vitest";
import { failure, openAiReply, queueReader } from "../../test/support/provider.ts";
import { play } from "../../test/support/provider-play.ts";

const MOST = (window) => `This model's maximum context length is ${window} tokens.`;
/** Each server's refusal of a prompt and an output limit that together pass its window. */
const WORDS = {
  "vLLM, with a least count": (window, _prompt, limit) =>
    `${MOST(window)} However, you requested ${limit} output tokens and your prompt contains at least ${window - limit + 1} input tokens, for a total of at least ${window + 1} tokens.`,
  "vLLM, with characters": (window, prompt, limit) =>
    `${MOST(window)} However, you requested ${limit} output tokens and your prompt contains ${4 * prompt} characters (more than 0 characters).`,
  "vLLM 0.16": (window, _prompt, limit) =>
    `You passed ${window - limit + 1} input tokens and requested ${limit} output tokens. However, the model's context length is only ${window} tokens.`,
  "older vLLM": (window, prompt, limit) =>
    `${MOST(window)} However, you requested ${prompt + limit} tokens (${prompt} in the messages, ${limit} in the completion).`,
  "vLLM, of max_tokens": (window, prompt, limit) =>
    `'max_tokens' or 'max_completion_tokens' is too large: ${limit}. ${MOST(window).slice(0, -1)} and your request has ${prompt} input tokens.`,
  OpenRouter: (window, prompt, limit) =>
    `This endpoint's maximum context length is ${window} tokens. However, you requested about ${prompt + limit} tokens (${prompt - 9} of text input, 9 of tool input, ${limit} in the output).`,
  SGLang: (window, prompt, limit) =>
    `Requested token count exceeds the model's maximum context length of ${window} tokens. You requested a total of ${prompt + limit} tokens: ${prompt} tokens from the input messages and ${limit} tokens for the completion.`,
  TGI: (window, prompt, limit) =>
    `\`inputs\` tokens + \`max_new_tokens\` must be <= ${window}. Given: ${prompt} \`inputs\` tokens and ${limit} \`max_new_tokens\``,
  Anthropic: (window, prompt, limit) =>
    `input length and \`max_tokens\` exceed context limit: ${prompt} + ${limit} > ${window}`,
};
const LEAST_COUNT = WORDS["vLLM, with a least count"];

/** A server whose conversation takes `prompts` tokens at its first round and its second. The model needs `needs`. */
function server(words, { window, prompts, needs = 10, unlimited = 0 }) {
  return (body, dialect) => {
    const prompt = prompts[body.messages.length > 2 ? 1 : 0];
    const limit = body.max_completion_tokens ?? body.max_tokens ?? unlimited;
    if (prompt + limit > window) return failure(400, { error: { message: words(window, prompt, limit), code: 400 } })();
    const room = limit || window - prompt;
    const usage = { prompt_tokens: prompt, completion_tokens: Math.min(room, needs) };
    const isCut = body.messages.length > 2 && needs > room;
    return isCut ? openAiReply({ content: "So" }, { finish: "length", usage }) : queueReader({ usage })(body, dialect);
  };
}

describe.each(Object.entries(WORDS))("%s", (_name, words) => {
  test("a limit that fills the window is lowered, recorded and told, and the model plays", async () => {
    const { result, rounds, record, lines, chats } = await play(
      "openai",
      server(words, { window: 4096, prompts: [500, 700] }),
    );
    expect([result.verdict, rounds]).toEqual(["PASS", 2]);
    expect(chats.map(({ max_tokens }) => max_tokens)).toEqual([4096, 2048, 2048]);
    expect(record.model.sampling.maxOutputTokens).toBe(2048);
    expect(lines.join()).toContain("a window of 4096 tokens, so --max-output-tokens is lowered to 2048");
  });

  test("a long conversation gets all the room that is left, and the row stays the same", async () => {
    const { result, record } = await play("openai", server(words, { window: 8192, prompts: [500, 8000], needs: 192 }));
    expect(result.verdict).toBe("PASS");
    expect(record.model.sampling.maxOutputTokens).toBe(4096);
  });

  test.each([
    ["a conversation that outgrows the window", { prompts: [500, 9000] }],
    ["a reply that fills it", { prompts: [500, 8000], needs: 193 }],
  ])("%s is still an overflow", async (_what, sizes) => {
    const { ending, result } = await play("openai", server(words, { window: 8192, ...sizes }));
    expect([ending.cause, result.verdict]).toEqual(["context_overflow", "PARTIAL"]);
  });
});

test.each(["max_tokens", "max_completion_tokens"])("a %s in --extra makes way too", async (field) => {
  const extra = JSON.stringify({ [field]: 16_000 });
  const { result } = await play("openai", server(LEAST_COUNT, { window: 8192, prompts: [500, 700] }), { extra });
  expect(result.verdict).toBe("PASS");
});

test("a limit above the whole window is lowered too", async () => {
  const words = (window, _prompt, limit) => `max_tokens=${limit} cannot be greater than max_model_len=${window}.`;
  const { result, record } = await play("openai", server(words, { window: 2048, prompts: [500, 700] }));
  expect([result.verdict, record.model.sampling.maxOutputTokens]).toEqual(["PASS", 1024]);
});

test("once the model has replied, the limit stays, so that its trials are one row", async () => {
  const replies = server(LEAST_COUNT, { window: 6000, prompts: [500, 3000] });
  const { result, record } = await play("openai", replies);
  expect([result.verdict, record.model.sampling.maxOutputTokens]).toEqual(["PASS", 4096]);
});

test.each([
  [{ prompts: [500, 700] }, "answered"],
  [{ prompts: [500, 9000] }, "context_overflow"],
  [{ prompts: [500, 4000], needs: 100 }, "outage"],
])("a refusal with no figures, of a conversation of %j, ends as %s", async (sizes, cause) => {
  const words = () => "Please reduce the length of the messages or completion. (context_length_exceeded)";
  expect((await play("openai", server(words, { window: 4096, ...sizes }))).ending.cause).toBe(cause);
});

test("a window that the list of models gives is heeded from the first request", async () => {
  const route = (path) => path === "/v1/models" && Response.json({ data: [{ id: "pebble:4b", max_model_len: 6000 }] });
  const { chats } = await play("openai", server(LEAST_COUNT, { window: 6000, prompts: [500, 700] }), {}, { route });
  expect(chats.map(({ max_tokens }) => max_tokens)).toEqual([3000, 3000]);
});

describe("a server that takes no limit for its whole window, and gives no exact count", () => {
  const sizes = { window: 8192, prompts: [500, 7000], unlimited: 8192 };

  test("is asked for less and less", async () => {
    const { result, chats } = await play("openai", server(LEAST_COUNT, sizes));
    expect(result.verdict).toBe("PASS");
    expect(chats.map(({ max_tokens }) => max_tokens)).toEqual([4096, 4096, undefined, 2048, 1024]);
  });

  test("does not get the model blamed for a reply that the guess cut", async () => {
    const { result } = await play("openai", server(LEAST_COUNT, { ...sizes, needs: 1100 }));
    expect(result).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("--max-output-tokens") });
  });

  test("overflows once not a token is left", async () => {
    const { ending } = await play("openai", server(LEAST_COUNT, { ...sizes, prompts: [500, 9000] }));
    expect(ending.cause).toBe("context_overflow");
  });
});
