import { expect, test } from "vitest";
import { parseSettings } from "./settings.ts";

const addressOf = (url, api = "openai") => parseSettings({ api, "base-url": url }, {}).provider.endpoint.url;

test.each([
  ["api.openai.com", "https://api.openai.com/v1"],
  ["https://api.openai.com/v1/responses", "https://api.openai.com/v1"],
  ["https://api.anthropic.com/v1/messages", "https://api.anthropic.com/v1"],
  ["https://openrouter.ai/api", "https://openrouter.ai/api/v1"],
  ["https://api.groq.com/v1", "https://api.groq.com/openai/v1"],
  [
    "https://generativelanguage.googleapis.com/v1beta/openai/",
    "https://generativelanguage.googleapis.com/v1beta/openai",
  ],
  ["https://generativelanguage.googleapis.com/v1beta", "https://generativelanguage.googleapis.com/v1beta/openai"],
  ["https://mine.openai.azure.com/", "https://mine.openai.azure.com/openai/v1"],
  ["https://api.deepseek.com", "https://api.deepseek.com"],
  ["http://127.0.0.1:1234/v1/models", "http://127.0.0.1:1234/v1"],
  ["localhost:11434", "http://localhost:11434/v1"],
  ["https://example.org/team/models", "https://example.org/team/models"],
])("%s is read as %s", (given, url) => {
  expect(addressOf(given)).toBe(url);
});

test.each([["api.openai.com/v1", "ollama", /Pass --api openai/]])(
  "%s with --api %s gets advice",
  (given, api, advice) => {
    expect(() => addressOf(given, api)).toThrow(advice);
  },
);
