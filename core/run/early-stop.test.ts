import { describe, expect, test } from "vitest";
import { quiet, recordsIn, run, scratch } from "../../test/support/arena.ts";
import { failure, fakeProvider, openAiReply } from "../../test/support/provider.ts";
import { chartCourse } from "../tasks/suites/early-stop.ts";
import { horizon } from "../tasks/suites/horizon/index.ts";
import { verifyScores } from "../tasks/suites/rescore.ts";
import { describeRun } from "./dry-run.ts";
import { resolveSettings } from "./resume.ts";

const IDLE = { suite: "horizon", models: "baseline:idle", seed: "1" };
const FIRST_TWO = ["build-1", "build-2", "revise-1", "revise-2", "repair-1", "repair-2"];
const VERDICTS = { P: "PASS", F: "FAIL", E: "ERROR" };

const idsOf = ({ attempts }) => attempts.map(({ scenario }) => scenario);
const dryRun = async (typed) => (await describeRun(await resolveSettings(typed, {}), () => {})).join("\n");

test.each([
  ["", [1], 7, 0, 2],
  ["PF", [4], 5, 0, 1],
  ["FPFP", [16], 3, 0, 2],
  ["PFF", [], 0, 5, 0],
  ["FE", [2], 6, 0, 1],
  ["PPPPPPFF", [], 0, 0, 0],
  ["PPPPPPP", [128], 0, 0, 1],
])("after %j, sizes %j are due, %i wait and %i are not reached", (letters, due, waiting, unreached, fewestLeft) => {
  const suite = { ...horizon, scenarios: horizon.scenarios.filter(({ track }) => track === "build") };
  const attempts = [...letters].map((letter, index) => ({
    scenario: `build-${2 ** index}`,
    result: { verdict: VERDICTS[letter] },
  }));
  expect(chartCourse(suite, { scenarios: [], earlyStop: true }, attempts)).toMatchObject({
    due: due.map((size) => ({ size })),
    waiting: { length: waiting },
    unreached: { length: unreached },
    fewestLeft,
  });
});

describe("a run", () => {
  test("stops each track after two failures, and leaves a complete trial with nothing to resume", async () => {
    const counts = [];
    const progress = { ...quiet(), planned: (...count) => counts.push(count) };
    const { out, trials, shortfall } = await run(IDLE, { progress });
    expect(idsOf(verifyScores(recordsIn(out)[0]))).toEqual(FIRST_TWO);
    expect(trials).toMatchObject([{ complete: true, owed: 0, total: 0, max: 48, unreached: { length: 18 } }]);
    expect(shortfall).toBeUndefined();
    expect([counts[0], counts.at(-1)]).toEqual([
      [24, 6],
      [6, 6],
    ]);
    expect(progress.lines.join()).toContain("revise stops after 2 failures in a row, with 6 sizes not reached");
    expect(await dryRun({ ...IDLE, out, resume: "true" })).toContain("nothing is left to play");
    expect(await dryRun({ ...IDLE, out, seed: "2" })).toMatch(/up to 24 attempts.*going by 6 earlier attempts/);
  });

  test("holds a track at an ERROR, plays the others, and goes on under --resume", async () => {
    let ended = 0;
    const refuse = failure(500, "Down.");
    const provider = await fakeProvider(() => (ended === 0 ? refuse() : openAiReply({ content: "No." })));
    const typed = { ...provider.openai, suite: "horizon", out: scratch() };
    const held = await run(typed, { progress: { ...quiet(), ended: () => ended++ } });
    expect(held.results.map(({ scenario }) => scenario)).toEqual(FIRST_TWO.toSpliced(1, 1));
    expect(held).toMatchObject({ trials: [{ complete: false }], shortfall: "1 attempt ended in ERROR." });
    const resumed = await run({ ...typed, resume: "true" });
    expect(resumed.results.map(({ scenario }) => scenario)).toEqual(FIRST_TWO);
    expect(resumed).toMatchObject({ trials: [{ complete: true }], shortfall: undefined });
  });

  test("plays all the sizes that are chosen, and ranks no such trial", async () => {
    const { out, trials, shortfall } = await run({ ...IDLE, scenarios: "build-1,build-2,build-4" });
    const [record] = recordsIn(out);
    expect(idsOf(verifyScores(record))).toHaveLength(3);
    expect({ shortfall, ...trials[0] }).toMatchObject({ shortfall: undefined, complete: false, owed: 0 });
    expect(() => verifyScores({ ...record, earlyStop: true })).toThrow("build-4 was played out of turn");
  });
});
