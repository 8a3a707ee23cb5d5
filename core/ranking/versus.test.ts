import { describe, expect, test } from "vitest";
import { gapBrief, versusText } from "../report/versus-words.ts";
import { seededRandom } from "../tasks/random.ts";
import { measureGap, versus } from "./versus.ts";

const COHORT = { scenarios: [..."abcdefghij"], max: 20 };

/** A trial that passes all but the scenarios in `lost`. */
const played = (seed, lost = "") => ({
  seed,
  total: 20 - 2 * lost.length,
  scores: new Map(COHORT.scenarios.map((id) => [id, lost.includes(id) ? 0 : 2])),
});
const side = (...losses) => losses.map((lost, index) => played(index + 1, lost));
const contender = (trials, row) => ({ trials, row: { score: 20, interval: null, max: 20, owners: 1, ...row } });
const between = (a, b) => versus(a, b, COHORT);

test("only the seeds that both played count", () => {
  const result = between([played(2), played(9, "abc"), played(null)], [played(2, "a"), played(3), played(null, "a")]);
  expect(result).toMatchObject({ difference: 2, interval: null, seeds: 1, bySeed: [{ seed: 2, a: 20, b: 18 }] });
});

test("with no shared seed there is no figure", () => {
  const nothing = { difference: null, interval: null, seeds: 0, bySeed: [], scenarios: [], moreTrials: null };
  expect(between([played(1)], [played(2)])).toEqual(nothing);
});

test("a seed that one side played twice is one sample", () => {
  expect(between([played(1), played(1, "ab")], [played(1)])).toMatchObject({ difference: -2, seeds: 1 });
});

test("scenarios are listed by their gap, also one whose differences cancel out", () => {
  expect(between(side("a", "c", "c"), side("b", "ab", "b")).scenarios).toEqual([
    { scenario: "b", a: 2, b: 0, seeds: [1, 2, 3] },
    { scenario: "c", a: 2 / 3, b: 2, seeds: [2, 3] },
    { scenario: "a", a: 4 / 3, b: 4 / 3, seeds: [1, 2] },
  ]);
});

test("an interval ends at the largest gap that there can be", () => {
  const all = COHORT.scenarios.join("");
  expect(between(side("", "", ""), side(all, all, all)).interval).toEqual([expect.closeTo(17.5, 1), 20]);
});

describe("of simulated models", () => {
  function simulate(rateA, rateB, seeds) {
    const random = seededRandom(seeds);
    const play = (rate, first, length) =>
      Array.from({ length }, (_, index) =>
        played(
          first + index,
          COHORT.scenarios.filter(() => random() >= rate),
        ),
      );
    return Array.from({ length: 500 }, () => {
      const [a, b] = [play(rateA, 0, seeds), play(rateB, 0, seeds)];
      const later = (more) => between([...a, ...play(rateA, seeds, more)], [...b, ...play(rateB, seeds, more)]);
      return { ...between(a, b), later };
    });
  }
  const shareOf = (items, holds) => items.filter(holds).length / items.length;

  test.each([3, 5, 10])("the interval over %i seeds holds the true gap about 95% of the time", (seeds) => {
    const holds = ({ interval: [low, high] }) => low <= 2 && high >= 2;
    expect(shareOf(simulate(0.6, 0.5, seeds), holds)).toBeGreaterThan(0.925);
  });

  test("the advised trials settle a gap of two scenarios most of the time", () => {
    const open = simulate(0.7, 0.5, 5).filter(({ moreTrials }) => moreTrials > 0);
    expect(shareOf(open, ({ later, moreTrials }) => later(moreTrials).interval[0] > 0)).toBeGreaterThan(0.7);
  });
});

test.each([
  [
    "no shared seed",
    [played(1)],
    [played(2)],
    /^Too few trials to tell.* over all their trials.* at least 3 more seeds/,
  ],
  ["two seeds", side("", ""), side("a", "a"), /^Too few trials to tell: A scores 2 points more.* 1 more seed to/],
  ["a clear loss", side("abc", "abc", "abc"), side("", "", ""), /^B is better: A scores 6 points less.*-8.5 to -3.5/],
  ["an open gap", side("", "", ""), side("a", "a", "a"), /^No clear difference.*-0.5 to \+4.5.* about 1 more trial of/],
  ["equal rows", side("", "", ""), side("", "", ""), /^No clear difference: A scores the same as B.* no gap so far/],
  ["a tiny gap", side("abcdefgh", "", ""), side("", "abcdefgh", "a"), /over 200 more trials/],
])("the words for %s", (_case, a, b, words) => {
  expect(versusText(measureGap(contender(a), contender(b)), between(a, b), "A", "B").join(" ")).toMatch(words);
});

describe("the gap between two rows", () => {
  const totals = (first, ...values) => values.map((total, index) => ({ seed: first + index, total }));
  const fine = contender(totals(1, 20, 18, 16, 14, 12), { score: 16, interval: [12, 20] });
  const coarse = (first, row) =>
    contender(totals(first, 18, 16, 14, 12, 10), { score: 14, interval: [10, 18], ...row });

  test("is paired where three seeds are shared, though the rows' intervals overlap", () => {
    expect(gapBrief(measureGap(coarse(1), fine))).toBe("-2 (95%: -3 to -1), worse");
  });

  test.each([4, 9])("rests on the scores where fewer are shared: seeds from %i", (first) => {
    expect(measureGap(coarse(first), fine)).toEqual({
      difference: -2,
      interval: [expect.closeTo(-7.7, 1), expect.closeTo(3.7, 1)],
      seeds: 0,
    });
  });

  test("rests on the scores where one of several owners' trials lie far from them", () => {
    const flooded = { ...coarse(1, { owners: 3 }), trials: totals(1, 0, 0, 0, 0, 0) };
    expect(measureGap(flooded, fine)).toMatchObject({ difference: -2, seeds: 0 });
  });

  test("never shows a bound as 0 that is not", () => {
    expect(gapBrief({ difference: -1, interval: [-1.98, -0.02], seeds: 9 })).toBe("-1 (95%: -2 to -0.02), worse");
  });
});
