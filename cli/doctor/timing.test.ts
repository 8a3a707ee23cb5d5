import { expect, test } from "vitest";
import { cli, quiet, scratch } from "../../test/support/arena.ts";
import { failure, fakeProvider, queueReader } from "../../test/support/provider.ts";
import { judgeTimeLimit } from "./timing.ts";

function doctor(typed) {
  const all = { comfyui: "sandbox", tools: "builtin", scenarios: "queue", out: scratch(), ...typed };
  return cli(["doctor", ...Object.entries(all).flatMap(([name, value]) => [`--${name}`, value])]);
}

test("a model is timed on two replies, and unloaded afterwards", async () => {
  const provider = await fakeProvider(queueReader());
  expect(await doctor(provider.ollama)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ok: pebble:4b takes about \d+ s for a reply.*the limit is 6 min/),
  });
  expect([provider.chats.length, provider.loaded.size]).toEqual([2, 0]);
});

test("a model that cannot be timed is a warning", async () => {
  const provider = await fakeProvider([failure(402, "no credit")]);
  expect(await doctor(provider.openai)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("could not be timed"),
  });
});

test("a limit with less than three times the need is a warning, which names one that is enough", () => {
  const judge = (timeoutMs) => {
    const progress = quiet();
    judgeTimeLimit("it needs 130 s", 130, { timeoutMs }, progress);
    return progress.lines[0];
  };
  expect(judge(360_000)).toMatch(/may decide the score.*--scenario-timeout-ms 420000/);
  expect(judge(420_000)).toMatch(/^ok: /);
});
