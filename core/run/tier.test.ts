import { expect, test } from "vitest";
import { blankInfo, isHosted, withTrueTier } from "../record/model-info.ts";
import { parseSettings } from "./settings.ts";

test.each([
  [{}, "local"],
  [{ api: "openai", "base-url": "http://192.168.1.20:1234/v1" }, "local"],
  [{ api: "openai", "base-url": "http://gpu-box.local:8080/v1" }, "local"],
  [{ api: "openai", "base-url": "http://gpu.fritz.box:8080/v1" }, "local"],
  [{ api: "openai", "base-url": "https://openrouter.ai/api/v1" }, "hosted"],
  [{ api: "responses", "base-url": "https://llm.example.com/v1" }, "hosted"],
  [{ "base-url": "https://ollama.com" }, "hosted"],
  [{ api: "openai", "base-url": "https://llm.example.com/v1", tier: "local" }, "local"],
])("a run with %j is in the tier %s", (typed, tier) => {
  expect(parseSettings(typed, {}).provider.tier).toBe(tier);
});

test("an agent program is in a tier of its own, unless one is named", () => {
  const tiers = [{}, { tier: "local" }].map((typed) => parseSettings({ agent: "mine", ...typed }, {}).agent.tier);
  expect(tiers).toEqual(["agent", "local"]);
});

test.each([
  [{ provider: "openrouter.ai" }, "hosted", true],
  [{ provider: "api.groq.com" }, "hosted", true],
  [{ provider: "studio.openai.azure.com" }, "hosted", true],
  [{ provider: "openrouter.ai", tier: "SoTA" }, "SoTA", true],
  [{ provider: "llm.example.com", tier: "SoTA" }, "SoTA", true],
  [{ api: "ollama", provider: "ollama", name: "gpt-oss:120b-cloud" }, "hosted", true],
  [{ api: "ollama", provider: "ollama", name: "word-cloud" }, "local", false],
  [{ provider: "llm.example.com" }, "local", false],
  [{ provider: "notopenrouter.ai" }, "local", false],
  [{ provider: "self-hosted" }, "local", false],
  [{ api: "agent", provider: "api.sh" }, "local", false],
])("a stored model with %j is in the tier %s", (stored, tier, hosted) => {
  const model = blankInfo({ name: "m", api: "openai", tier: "local", ...stored });
  expect([withTrueTier(model).tier, isHosted(model)]).toEqual([tier, hosted]);
});
