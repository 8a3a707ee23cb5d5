import { expect, test } from "vitest";
import { run } from "../../test/support/arena.ts";
import { gather } from "./options.ts";
import { rememberable } from "./resume.ts";
import { parseSettings } from "./settings.ts";

const settingsOf = (env, flags = {}) =>
  parseSettings(
    gather((name) => flags[name], env),
    env,
  );

test("the defaults are the documented ones, and an empty variable changes none", () => {
  expect(
    settingsOf({
      ARENA_MODELS: "",
      ARENA_TRIALS: " ",
      ARENA_API: '""',
      OLLAMA_HOST: "",
      COMFYUI_URL: "",
      ARENA_API_KEY: "",
    }),
  ).toMatchObject({
    models: undefined,
    out: "arena-results",
    trials: 1,
    comfyui: { url: "http://127.0.0.1:8188" },
    limits: { maxRounds: 22, timeoutMs: 360_000 },
    provider: {
      api: "ollama",
      apiKey: undefined,
      tier: "local",
      endpoint: { url: "http://127.0.0.1:11434" },
      sampling: { temperature: 0, contextTokens: 16_384 },
    },
  });
});

test("a flag beats its variable", () => {
  expect(settingsOf({ ARENA_TRIALS: "2", ARENA_SEED: "9" }, { trials: "3" })).toMatchObject({ trials: 3, seed: 9 });
});

test.each([
  "a:1b, b/c",
  "a:1b,b/c,",
  "a:1b\nb/c\n",
  '"a:1b, b/c"',
  '["a:1b", "b/c"]',
  "- a:1b\n- b/c",
  "a:1b, b/c, a:1b",
])("models: %j", (text) => {
  expect(settingsOf({ ARENA_MODELS: text }).models).toEqual(["a:1b", "b/c"]);
});

test.each([
  [{ OLLAMA_HOST: "0.0.0.0" }, "http://127.0.0.1:11434"],
  [{ OLLAMA_HOST: ":11500" }, "http://127.0.0.1:11500"],
  [{ OLLAMA_HOST: "[::]:11434" }, "http://127.0.0.1:11434"],
  [{ OLLAMA_HOST: "gpu-box" }, "http://gpu-box:11434"],
  [{ OLLAMA_HOST: "http://gpu-box/" }, "http://gpu-box"],
  [{ OLLAMA_HOST: "other", ARENA_BASE_URL: "localhost:11434/api/chat" }, "http://localhost:11434"],
  [{ ARENA_API: "OpenAI" }, "http://127.0.0.1:11434/v1"],
  [
    { ARENA_API: "openai", ARENA_BASE_URL: "https://example.org/api/v1/chat/completions/" },
    "https://example.org/api/v1",
  ],
  [{ ARENA_API: "openai", ARENA_BASE_URL: "example.org/v1" }, "https://example.org/v1"],
])("the provider's address: %j", (env, url) => {
  expect(settingsOf(env).provider.endpoint.url).toBe(url);
});

test("numbers, keys and credentials as they are pasted", () => {
  expect(
    settingsOf({
      ARENA_SCENARIO_TIMEOUT_MS: "360,000",
      ARENA_API_KEY: " Bearer sk-123\n",
      COMFYUI_URL: "me:p%40ss@box:8000/",
      ARENA_SCENARIOS: "Queue, health",
    }),
  ).toMatchObject({
    limits: { timeoutMs: 360_000 },
    provider: { apiKey: "sk-123" },
    comfyui: { url: "http://box:8000", headers: { authorization: `Basic ${btoa("me:p@ss")}` } },
    scenarios: [{ id: "health" }, { id: "queue" }],
  });
});

test.each([
  [{ ARENA_TRIALS: "0" }, /--trials \(ARENA_TRIALS\) must be a whole number from 1/],
  [{ ARENA_SCENARIO_TIMEOUT_MS: "6m" }, /it is "6m"/],
  [{ ARENA_MAX_COST: "0,50" }, /with a point for decimals/],
  [{ ARENA_SCENARIOS: "helth" }, /"helth" is none of them/],
  [{ ARENA_API: "claude" }, /takes ollama, openai/],
  [{ COMFYUI_URL: "ftp://box" }, /COMFYUI_URL.*must be an address/],
  [{ ARENA_EXTRA: "{think: true}" }, /must be a JSON object/],
  [{ ARENA_EXTRA: '{"messages": []}' }, /cannot set "messages"/],
  [{ ARENA_API_KEY: "sk-1 2" }, /ARENA_API_KEY holds a space/],
])("a message names the cause: %j", (env, message) => {
  expect(() => settingsOf(env)).toThrow(message);
});

const AZURE = "https://mine.openai.azure.com/openai";
const DEPLOYMENT = `${AZURE}/deployments/m/chat/completions?api-version=1`;

test.each([
  [{ "base-url": "https://example.org/v1?team=a%20b" }, "https://example.org/v1", { team: "a b" }],
  [{ "base-url": DEPLOYMENT, models: "m" }, `${AZURE}/deployments/m`, { "api-version": "1" }],
  [{ "base-url": DEPLOYMENT, models: "m,n" }, `${AZURE}/v1`, {}],
  [{ "base-url": DEPLOYMENT, api: "responses" }, `${AZURE}/v1`, {}],
])("the provider's address and its query: %j", (typed, url, query) => {
  const { provider } = parseSettings({ api: "openai", ...typed }, {});
  expect([provider.endpoint.url, provider.query]).toEqual([url, query]);
});

test("a key in the query is a secret, and a results folder keeps no query but Azure's version", () => {
  const keyed = parseSettings({ api: "openai", "base-url": "https://example.org/v1?key=planted-key&code=c" }, {});
  expect(keyed.secrets).toContain("planted-key");
  expect(rememberable(keyed, String)["base-url"]).toBe("https://example.org/v1?[redacted]");
  expect(rememberable(parseSettings({ api: "openai", "base-url": DEPLOYMENT }, {}), String)["base-url"]).toBe(
    DEPLOYMENT,
  );
});

test("--context with another API than Ollama's is a warning", async () => {
  const { lines } = await run({ api: "openai", context: "4096", models: "baseline:idle", scenarios: "queue" });
  expect(lines).toContainEqual(expect.stringContaining("--context only applies to --api ollama"));
});
