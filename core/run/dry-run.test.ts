import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, deadUrl, quiet, recordsIn, run, scratch } from "../../test/support/arena.ts";
import { fakeProvider, queueReader } from "../../test/support/provider.ts";
import { Journal } from "../store/results/journal.ts";
import { describeRun } from "./dry-run.ts";
import { resolveSettings } from "./resume.ts";

const IDLE = { models: "baseline:idle", scenarios: "queue,models" };

const dryRun = async (typed) => (await describeRun(await resolveSettings(typed, {}), () => {})).join("\n");

/** How many attempts a dry run foretells, and how many the same run then plays. */
async function counts(typed) {
  const count = Number((await dryRun(typed)).match(/would play (\d+) attempt/)[1]);
  let played = 0;
  await run(typed, { progress: { ...quiet(), ended: () => played++ } });
  return [count, played];
}

describe("the count is what the run then plays", () => {
  test("for several models, trials and scenarios", async () => {
    const typed = { ...IDLE, models: "baseline:idle,baseline:bluffer", trials: "2", out: scratch() };
    expect(await counts(typed)).toEqual([8, 8]);
  });

  test("when a resume asks for more trials, and when nothing is left", async () => {
    const typed = { out: (await run(IDLE)).out, resume: "true", trials: "2" };
    expect(await counts(typed)).toEqual([2, 2]);
    expect(await counts(typed)).toEqual([0, 0]);
  });

  test("when a killed run's attempts are in the journal alone", async () => {
    const [{ attempts, ...head }] = recordsIn((await run(IDLE)).out);
    const out = scratch();
    const journal = await Journal.open(out, head, undefined, () => {});
    await journal.add(attempts[0], head.model);
    await journal.release();
    expect(await counts({ ...IDLE, out, resume: "true" })).toEqual([1, 1]);
  });

  test("when a gate reuses one model's seeds, and has none for the other", async () => {
    const { out: compare } = await run({ ...IDLE, trials: "2" });
    expect(await counts({ ...IDLE, models: "baseline:idle,baseline:bluffer", compare, out: scratch() })).toEqual([
      6, 6,
    ]);
  });
});

test.each([
  [["--dry-run"], {}],
  [[], { ARENA_DRY_RUN: "true" }],
])("a dry run by %j %j needs no server, makes no folder, and gives the limit's bound", async (flags, env) => {
  const [out, nowhere] = [join(scratch(), "new"), await deadUrl()];
  const args = ["run", "--models", "pebble:4b", "--base-url", nowhere, "--comfyui", nowhere, "--out", out, ...flags];
  expect(await cli(args, { env })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/pebble:4b: 10 attempts.*The time limit allows 60 min/),
  });
  expect(existsSync(out)).toBe(false);
});

test("the estimate is the mean of the folder's attempts, or the baseline's, times those ahead", async () => {
  const typed = { ...(await fakeProvider(queueReader())).openai, scenarios: "queue" };
  const { out, spent } = await run(typed);
  const tokens = (trials) => `${trials * spent.tokens} tokens`;
  expect(await dryRun({ ...typed, out, trials: "3" })).toContain(tokens(3));
  expect(await dryRun({ ...typed, out: scratch(), compare: out })).toContain(tokens(1));
  expect(await dryRun({ ...typed, out, tools: "direct" })).toContain("No earlier trial tells");
});
