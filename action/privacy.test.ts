import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { step } from "../test/support/action.ts";
import { scratch, served } from "../test/support/arena.ts";
import { boat, suiteFolder } from "../test/support/folders.ts";
import { fakeGitHub } from "../test/support/github.ts";
import { post } from "./main.ts";

const SECRET = { "launch/task.md": "Render a boat.", "launch/solution.json": boat() };

/** A pull request's step whose gate fails. */
async function gatedStep(repository, inputs) {
  const [github, suite] = [await fakeGitHub(), suiteFolder(SECRET)];
  const all = { models: "baseline:idle", comfyui: "sandbox", suite, "min-score": "2", ...inputs };
  const ran = await step(all, { env: github.env, event: { pull_request: { number: 1 }, repository } });
  return { ...ran, comment: github.comments[0].body };
}

test.each([{ private: false }, undefined])(
  "a job of repository %j sends and quotes nothing of a suite folder",
  async (repository) => {
    const hub = await served(expect.unreachable);
    const { code, outputs, log, summary, comment } = await gatedStep(repository, {
      hub: hub.url,
      "hub-token": "hub-token",
    });
    expect({ code, outputs }).toMatchObject({
      code: 1,
      outputs: { gate: "fail", "top-score": "0", "submission-urls": "[]" },
    });
    expect(log).toMatch(/::warning::Left out: 1 record of the suite folder studio.*share-suite/);
    expect(comment).toMatch(/Gate: fail[\s\S]*results are left out/);
    expect([log, summary, comment].join()).not.toMatch(/launch|below the minimum/);
  },
);

test("a private repository's log and summary are whole, and its comment is not", async () => {
  const { log, summary, comment } = await gatedStep({ private: true });
  for (const text of [log, summary]) expect(text).toMatch(/launch/);
  expect(comment).not.toMatch(/launch|below the minimum/);
});

test("a shared suite folder is quoted everywhere", async () => {
  const { log, summary, comment } = await gatedStep({ private: false }, { "share-suite": "studio" });
  for (const text of [log, summary, comment]) expect(text).toMatch(/launch/);
});

test("a public job's doctor refuses a suite folder, whose tasks it would name", async () => {
  const { code, log } = await step({ mode: "doctor", comfyui: "sandbox", suite: suiteFolder(SECRET) });
  expect([code, log]).toEqual([1, expect.stringContaining("share-suite")]);
  expect(log).not.toContain("launch");
});

test.each([
  ["a faulty task", { "launch/solution.json": "{" }, {}],
  ["a mistyped scenario", {}, { scenarios: "lunch" }],
])("a public job's error for %s names no task, unless the suite is shared", async (_fault, files, inputs) => {
  const all = { models: "baseline:idle", comfyui: "sandbox", suite: suiteFolder({ ...SECRET, ...files }), ...inputs };
  const { code, log } = await step(all);
  expect([code, log]).toEqual([1, expect.stringContaining("share-suite")]);
  expect(log).not.toContain("launch");
  expect((await step({ ...all, "share-suite": "studio" })).log).toContain("launch");
});

/** A results folder that last ran a suite folder, whose task has been spoiled since. */
async function rememberFaultySuite() {
  const [suite, out] = [suiteFolder(SECRET), scratch()];
  await step({ models: "baseline:idle", comfyui: "sandbox", suite, out });
  writeFileSync(join(suite, "launch/solution.json"), "{");
  return out;
}

test.each([
  ["a run", (out) => ({ out })],
  ["a resumed run", (out) => ({ out, resume: "true" })],
  ["a comparison", (compare) => ({ compare })],
  ["doctor", (out) => ({ out, mode: "doctor" })],
  ["the post step", (out) => ({ out }), post],
])("in a public job, %s names no task of a faulty suite folder that is remembered", async (_name, use, entry) => {
  const all = { models: "baseline:idle", comfyui: "sandbox", ...use(await rememberFaultySuite()) };
  const { log } = await step(all, { entry });
  expect(log).toMatch(/studio cannot be read.*share-suite/);
  expect(log).not.toContain("launch");
  expect((await step({ ...all, "share-suite": "studio" }, { entry })).log).toContain("launch");
});
