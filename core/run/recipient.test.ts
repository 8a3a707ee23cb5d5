import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, readJson, run, scratch } from "../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../test/support/folders.ts";
import { fakeProvider, ollamaReply } from "../../test/support/provider.ts";
import { digestRecipient } from "./recipient.ts";
import { resolveSettings } from "./resume.ts";
import { parseBaseSettings } from "./settings.ts";

const ASKS = /last ran the suite folder studio@.*pass --suite/;
const ELSEWHERE = { "base-url": "http://127.0.0.1:1" };
const suiteFor = async (typed) => (await resolveSettings(typed, {})).suite.name;

async function played() {
  const [{ ollama }, suite] = [await fakeProvider(() => ollamaReply({ content: "No." })), suiteFolder(BOAT)];
  return { ollama, suite, out: (await run({ ...ollama, suite })).out };
}

test("a remembered suite folder goes only to the provider that last played it", async () => {
  const { ollama, suite, out } = await played();
  for (const way of [{ out }, { out, resume: "true" }, { out: scratch(), compare: out }]) {
    expect(await suiteFor({ ...ollama, ...way, models: "another" })).toBe("studio");
    for (const change of [ELSEWHERE, { agent: "my-agent" }, { models: "gpt-oss:120b-cloud" }]) {
      await expect(suiteFor({ ...ollama, ...way, ...change })).rejects.toThrow(ASKS);
      expect(await suiteFor({ ...ollama, ...way, ...change, suite })).toBe("studio");
    }
  }
  expect(await cli(["doctor", "--out", out, "--base-url", ELSEWHERE["base-url"]])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(ASKS),
  });
  expect((await cli(["tasks", "--out", out])).stdout).toContain("Render a boat.");
});

test("a folder that does not say who played its suite gives it only to scripts", async () => {
  const { ollama, out } = await played();
  writeFileSync(join(out, "folder.json"), JSON.stringify({ ...readJson(out, "folder.json"), recipient: undefined }));
  await expect(suiteFor({ ...ollama, out })).rejects.toThrow(ASKS);
  expect(await suiteFor({ models: "baseline:oracle", out })).toBe("studio");
});

test("an agent is another recipient with another command or address, but not with another key", async () => {
  const digest = (agent, env) =>
    digestRecipient(parseBaseSettings({ agent, "agent-env": "OPENAI_BASE_URL,OPENAI_API_KEY" }, env));
  const first = await digest("a", {});
  expect(await digest("a", { OPENAI_API_KEY: "another-key" })).toBe(first);
  expect([await digest("b", {}), await digest("a", { OPENAI_BASE_URL: "http://models.test" })]).not.toContain(first);
});
