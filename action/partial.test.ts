import { expect, test } from "vitest";
import { step } from "../test/support/action.ts";
import { openHub } from "../test/support/hub.ts";
import { failure, fakeProvider, QUEUE_SEED, queueReader } from "../test/support/provider.ts";

const reader = queueReader();

async function stepWith(replies, models, inputs = {}) {
  const [hub, provider] = [await openHub(), await fakeProvider(replies, { models })];
  const typed = { ...provider.openai, comfyui: "sandbox", tools: "builtin", seed: QUEUE_SEED, hub: hub.url };
  const done = await step({ ...typed, ...inputs }, { env: hub.issuer.env });
  const urls = JSON.parse(done.outputs["submission-urls"]);
  return { ...done, urls, pages: await Promise.all(urls.map(async (url) => (await fetch(url)).text())) };
}

test.each([
  [403, "this model is not yours to use", ["closed", "open"]],
  [402, "Insufficient credits", ["open", "closed"]],
])("after a %i for one model, another's trial is signed, uploaded and reported", async (status, error, models) => {
  const replies = (body, dialect) => (body.model === "closed" ? failure(status, { error })() : reader(body, dialect));
  const { code, log, outputs, summary, pages } = await stepWith(replies, models);
  expect(code).toBe(1);
  expect(log).toContain(error);
  expect(outputs["top-model"]).toBe("open");
  expect(summary).toContain("## Upload");
  expect(pages.some((page) => page.includes("open") && page.includes("PASS"))).toBe(true);
});

test("a key that is refused halfway leaves a gate inconclusive, and what was played is uploaded", async () => {
  let requests = 0;
  const replies = (...args) => (++requests > 3 ? failure(401, { error: "expired" })() : reader(...args));
  const { code, outputs, urls } = await stepWith(replies, ["open"], { "min-score": "0" });
  expect(code).toBe(0);
  expect(outputs.gate).toBe("inconclusive");
  expect(urls).toHaveLength(1);
});
