import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { run } from "../../../test/support/arena.ts";
import { failure, fakeProvider, queueReader } from "../../../test/support/provider.ts";
import { printProgress } from "../progress.ts";
import { Pace } from "./pace.ts";
import { durationText, timeLeftText } from "./words.ts";

const ahead = (scenario, expected = {}, rest = {}) => ({
  ...{ scenario, isOffered: true, turns: 1, renders: false, maxSeconds: 3_600, expected },
  ...rest,
});
const unknown = (ids) => [...ids].map((id) => ahead(id));
const known = (ids, seconds) => [...ids].map((id) => ahead(id, { seconds, jobs: 0 }));
const trial = (id, attempts, rest) => ({ id, model: "m", isAlone: false, attempts, ...rest });

/** A run on a clock that only the test moves. */
function runOf(trials, concurrency = 1) {
  let ms = 0;
  const pace = new Pace(trials, { concurrency, now: () => ms });
  const wait = (seconds) => {
    ms += seconds * 1000;
  };
  const play = (id, seconds, { jobs = 0, beside = 0 } = {}) => {
    pace.started(id);
    wait(seconds + beside);
    pace.ended(id, { seconds, jobs });
  };
  return { pace, wait, play, left: () => timeLeftText(pace.timeLeft()) };
}

describe("with no earlier trials", () => {
  test("nothing is shown before three attempts have ended", () => {
    const { play, left } = runOf([trial("t", unknown("abcdef"))]);
    play("t", 60);
    play("t", 60);
    expect(left()).toBe("");
  });

  test("a slow first attempt does not set the pace", () => {
    const { play, left } = runOf([trial("t", unknown("abcdef"))]);
    for (const seconds of [600, 60, 60]) play("t", seconds);
    expect(left()).toBe("3 min or more left");
  });

  test("a task of several turns counts for each", () => {
    const { play, left } = runOf([trial("t", [...unknown("abc"), ahead("d", {}, { turns: 5 })])]);
    for (const seconds of [120, 120, 120]) play("t", seconds);
    expect(left()).toBe("10 min or more left");
  });

  test("a later trial goes by each scenario's own time", () => {
    const { play, left } = runOf([trial("t", unknown("ab")), trial("u", unknown("ab"))]);
    play("t", 60);
    play("t", 600);
    play("u", 60);
    expect(left()).toBe("about 10 min left");
  });

  test("one model's pace says nothing of another's", () => {
    const { play, left } = runOf([trial("t", unknown("abcd")), trial("u", unknown("abcd"), { model: "other" })]);
    for (const seconds of [10, 10, 10]) play("t", seconds);
    expect(left()).toBe("10 s or more left, plus 4 attempts not yet timed");
  });
});

describe("with earlier trials", () => {
  test("each model counts at its own speed from the start", () => {
    const { left } = runOf([trial("t", known("ab", 30)), trial("u", known("ab", 600), { model: "slow" })]);
    expect(left()).toBe("about 21 min left");
  });

  test("one attempt at another pace makes it a range", () => {
    const { play, left } = runOf([trial("t", known("abcde", 60))]);
    play("t", 180);
    expect(left()).toBe("about 4 min to 12 min left");
  });

  test("no attempt is expected to pass its time limit", () => {
    const { play, left } = runOf([
      trial("t", [...known("abc", 60), ahead("d", { seconds: 300 }, { maxSeconds: 360 })]),
    ]);
    for (const seconds of [180, 180, 180]) play("t", seconds);
    expect(left()).toBe("about 6 min left");
  });

  test("three attempts at another pace settle it", () => {
    const { play, left } = runOf([trial("t", known("abcde", 60))]);
    for (const seconds of [180, 180, 180]) play("t", seconds);
    expect(left()).toBe("about 6 min left");
  });

  test.each([
    ["hosted trials go side by side", false, "about 4 min left"],
    ["Ollama's trials go one at a time", true, "about 6 min left"],
  ])("%s", (_what, isAlone, text) => {
    const trials = [..."tuv"].map((id) => trial(id, known("ab", 60), { isAlone }));
    expect(runOf(trials, 2).left()).toBe(text);
  });

  test("it counts down during an attempt, and no further than that attempt's share", () => {
    const { pace, wait, left } = runOf([trial("t", known("ab", 300))]);
    pace.started("t");
    wait(120);
    expect(left()).toBe("about 8 min left");
    wait(1_000);
    expect(left()).toBe("about 5 min left");
  });

  test("renders are named until one has been timed, and then counted", () => {
    const rendering = (id, jobs) => ahead(id, { seconds: 60, jobs });
    const { play, left } = runOf([trial("t", [rendering("a", 1), rendering("b", 3)])]);
    expect(left()).toBe("about 2 min left, plus renders");
    play("t", 60, { jobs: 1, beside: 120 });
    expect(left()).toBe("about 7 min left");
  });

  test("loading a model is not expected again", () => {
    const { play, left } = runOf([trial("t", known("abc", 60), { isAlone: true })]);
    play("t", 60, { beside: 600 });
    expect(left()).toBe("about 2 min left");
  });

  test("an ERROR sets no pace", () => {
    const { pace, left } = runOf([trial("t", known("abc", 60))]);
    pace.started("t");
    pace.ended("t", undefined);
    expect(left()).toBe("about 2 min left");
  });

  test("a scenario that is not offered takes no time", () => {
    const { left } = runOf([trial("t", [...known("a", 60), ahead("b", {}, { isOffered: false })])]);
    expect(left()).toBe("about 60 s left");
  });
});

describe("in a run's log", () => {
  /** Each request takes a minute of the run's clock, and an attempt makes two. */
  async function logOf(typed, reply = queueReader()) {
    let ms = 0;
    const slowly = (body, dialect) => {
      ms += 60_000;
      return reply(body, dialect);
    };
    const { openai } = await fakeProvider(slowly, { models: ["a", "b"] });
    const written = [];
    const progress = printProgress({ write: (text) => written.push(text) });
    const { out } = await run({ ...openai, models: "a", scenarios: "queue", ...typed }, { progress, now: () => ms });
    const lefts = written.filter((line) => /^\[[1-9]/.test(line)).map((line) => line.match(/\((about .*)\)\n/)?.[1]);
    return { out, lefts };
  }

  test("each attempt's line has it, but the last", async () => {
    const { lefts } = await logOf({ trials: "3" });
    expect(lefts).toEqual(["about 4 min left", "about 2 min left", undefined]);
  });

  test("a resume counts only what is left", async () => {
    const { out } = await logOf({ trials: "3" });
    expect((await logOf({ out, resume: "true", trials: "5" })).lefts).toEqual(["about 2 min left", undefined]);
  });

  test("a model that has been put aside is not waited for", async () => {
    const reply = (body, dialect) => (body.model === "a" ? failure(400, "no")() : queueReader()(body, dialect));
    const { lefts } = await logOf({ models: "a,b", trials: "4" }, reply);
    expect(lefts.slice(3, 5)).toEqual(["about 6 min left", "about 4 min left"]);
  });
});

test("a terminal has it in the live line", () => {
  const written = [];
  const progress = printProgress({ isTTY: true, columns: 80, write: (text) => written.push(text) });
  const place = { model: "a", seed: 1, scenario: "queue" };
  progress.planned(2, () => ({ low: 240, high: 240, untimed: 0, lacksRenders: false }));
  progress.started(place);
  progress.ended(place);
  expect(stripVTControlCharacters(written[0])).toMatch(/^\r\[0\/2\] about 4 min left \| a queue \d+s$/);
});

test.each([
  [0.2, "1 s"],
  [99, "99 s"],
  [100, "2 min"],
  [3_590, "1 h"],
  [9_000, "2 h 30 min"],
])("%d seconds are shown as %s", (seconds, text) => {
  expect(durationText(seconds)).toBe(text);
});
