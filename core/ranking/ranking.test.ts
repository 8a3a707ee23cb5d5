import { describe, expect, test } from "vitest";
import { COHORT, gateFailureRate, simulatedTrial, suspectAccuracy } from "../../bench/simulations.ts";
import { blankInfo } from "../record/model-info.ts";
import { seededRandom } from "../tasks/random.ts";
import { DEFAULT_SUITE } from "../tasks/suites/catalog.ts";
import { localBoards, markedScenarios, standingsOf, toContender } from "./board.ts";
import { compareTrials, seedsToReuse } from "./compare.ts";
import { checkMinScore } from "./gate.ts";
import { finerSiblings, fits, GIB } from "./quantization.ts";
import { rowsOf } from "./rows.ts";
import { fisher, margin, passCubed } from "./stats.ts";
import { rowKey } from "./trial.ts";
import { measureGap } from "./versus.ts";

/** Trials that pass their first total / 2 scenarios. */
const scoring = (name, totals, model = {}) =>
  totals.map((total, seed) => {
    const trial = simulatedTrial(name, seed, (_id, index) => ({ pass: index < total / 2 }));
    return { ...trial, model: { ...trial.model, ...model } };
  });
const boardOf = (...trials) => localBoards(trials.flat())[0];

test("the statistics match their textbook values", () => {
  expect(fisher({ hits: 5, of: 5 }, { hits: 0, of: 5 })).toBeCloseTo(1 / 252, 10);
  expect(fisher({ hits: 3, of: 4 }, { hits: 1, of: 4 })).toBeCloseTo(17 / 70, 10);
  // 10, 14 and 18: s = 4, and t(2) = 4.303.
  expect(margin(32 / 3, 3)).toBeCloseTo((4.303 * 4) / Math.sqrt(3), 6);
  expect(margin(30, 31)).toBeCloseTo(2.042, 2);
  expect(passCubed(4, 5)).toBe(0.4);
  expect(passCubed(2, 5)).toBe(0);
  expect(passCubed(3, 3)).toBe(1);
});

describe("rows", () => {
  test("rank by mean, with an interval and pass^3 from three trials on", () => {
    const { rows } = boardOf(scoring("lucky", [20, 10]), scoring("steady", [16, 18, 16]));
    expect(rows).toMatchObject([
      { model: { name: "steady" }, best: 18, passCubed: 0.8 },
      { score: 15, best: 20, interval: null, passCubed: null },
    ]);
    expect(rows[0].interval.map((end) => end.toFixed(1))).toEqual(["13.8", "19.5"]);
  });

  test("equal totals do not make an interval of no width", () => {
    expect(boardOf(scoring("a", [20, 20, 20])).rows[0].interval[0]).toBeLessThan(18);
  });

  test("tied rows share a rank, in the order of fewer nudges, then rounds, then seconds", () => {
    const spent = (name, change) =>
      scoring(name, [10]).map((trial) => ({
        ...trial,
        results: trial.results.map((result) => ({ ...result, ...change })),
      }));
    const { rows } = boardOf(
      spent("a", { nudges: 1, rounds: 1 }),
      spent("b", { rounds: 9, seconds: 0 }),
      spent("c", { seconds: 9 }),
      spent("d", {}),
      spent("e", {}),
    );
    expect(rows.map(({ model, rank, tied }) => `${model.name}${rank}${tied}`)).toEqual([
      "d1true",
      "e1true",
      "c1true",
      "b1true",
      "a1true",
    ]);
  });

  test("a seed that is played again counts once, the first time, and narrows no interval", () => {
    const [first] = scoring("a", [10]);
    const again = [20, 20].map((total, index) => ({ ...scoring("a", [total])[0], id: `again ${index}` }));
    const board = boardOf([{ ...first, id: "cut short", complete: false }, first, ...again]);
    expect(board.rows).toMatchObject([{ score: 10, best: 10, trials: 1, interval: null }]);
    expect(board.repeats).toEqual(again);
    expect(checkMinScore([first, ...again], 15).verdict).toBe("fail");
  });

  test("an incomplete trial is never ranked", () => {
    const [whole, part] = scoring("a", [10, 20]);
    expect(boardOf([whole, { ...part, complete: false }]).rows).toMatchObject([{ score: 10, trials: 1 }]);
  });

  test("a row is one set of weights with one set of settings", async () => {
    const base = blankInfo({ name: "a:4b", api: "ollama", tier: "x", digest: "d1" });
    const same = [base, { ...base, name: "renamed", tier: "y", loadedBytes: 1 }];
    const apart = [
      base,
      { ...base, digest: "d2" },
      { ...base, quantization: "Q8_0" },
      { ...base, sampling: { ...base.sampling, extra: { think: false } } },
    ];
    const count = async (models) => new Set(await Promise.all(models.map(rowKey))).size;
    expect(await count(same)).toBe(1);
    expect(await count(apart)).toBe(4);
  });

  test.each([
    [[[20]], 20, "provisional"],
    [[[16], [18]], 17, "reproduced"],
    [[[10], [18]], 14, "disputed"],
    [[[12], [14], Array(500).fill(20)], 14, "reproduced"],
    [[[10], [18], [18]], 18, "reproduced"],
    [[[10], [18], [2], [18]], 14, "disputed"],
  ])("owners count once each (%#)", (owners, score, status) => {
    const standings = owners.flatMap((totals, owner) => standingsOf(scoring("a", totals), String(owner)));
    expect(rowsOf(standings, COHORT)).toMatchObject([{ score, status }]);
  });

  test("with honest owners, the interval holds the true score nine times in ten or more", () => {
    const random = seededRandom(1);
    const play = (seed) => simulatedTrial("a", seed, () => ({ pass: random() < 0.7 }));
    for (const counts of [
      [1, 1, 1, 1],
      [1, 3, 10],
      [3, 3, 3],
    ]) {
      const intervals = Array.from({ length: 400 }, () => {
        const owners = counts.flatMap((length, owner) => standingsOf(Array.from({ length }, play), String(owner)));
        return rowsOf(owners, COHORT)[0].interval;
      });
      expect(intervals.filter(([low, high]) => low <= 14 && high >= 14).length).toBeGreaterThanOrEqual(360);
    }
  });

  test("quantizations are compared seed by seed", () => {
    const compare = (coarse) => {
      const board = boardOf(
        scoring("m:4b-q4_K_M", coarse, { quantization: "Q4_K_M" }),
        scoring("m:4b-q8_0", [20, 12, 16, 10], { quantization: "Q8_0" }),
        scoring("other:4b", [2], { quantization: "F16" }),
      );
      const { rows } = board;
      const [q4, q8] = ["Q4_K_M", "Q8_0"].map((wanted) => rows.find(({ model }) => model.quantization === wanted));
      expect([...finerSiblings(rows)]).toEqual([[q4.key, [q8]]]);
      return measureGap(toContender(board, q4), toContender(board, q8));
    };
    expect(compare([16, 8])).toEqual({ seeds: 2, difference: -4, interval: null });
    expect(compare([16, 8, 12, 6]).interval[1]).toBeLessThan(0);
  });

  test("a fit leaves headroom, and an unknown size never fits", () => {
    expect([5 * GIB, 5.1 * GIB, null].map((loadedBytes) => fits({ loadedBytes }, 8))).toEqual([true, false, false]);
  });
});

describe("suspects", () => {
  const reaching = (name, pass) =>
    simulatedTrial(name, 1, (id) => (id === "queue" ? { pass, tools: ["batch"] } : { pass: true }));

  test("two distinct models, one wrong tool, and no pass that used it", () => {
    expect(boardOf(reaching("a", false), reaching("b", false)).suspects).toMatchObject([
      { scenario: "queue", tool: "batch", marked: true, byRule: true, models: ["a", "b"] },
    ]);
    expect(boardOf(reaching("a", false), reaching("a", false)).suspects).toEqual([]);
    expect(boardOf(reaching("a:4b-q4_0", false), reaching("a:4b-q8_0", false)).suspects).toEqual([]);
    expect(boardOf(reaching("a", false), reaching("b", false), reaching("c", true)).suspects).toEqual([]);
  });

  test.each([
    { trials: 200, tools: 4, skill: [0.4, 0.95] },
    { trials: 200, tools: 30, skill: [0.4, 0.95] },
    { trials: 200, tools: 30, skill: [0.1, 0.4] },
    { trials: 1_000, tools: 30, skill: [0.4, 0.95] },
    { trials: 5_000, tools: 30, skill: [0.4, 0.95] },
  ])("recall and precision reach 0.95, and the plain rule's do not: %j", (field) => {
    const { marked, byRule } = suspectAccuracy(field, 20_000 / field.trials);
    expect(Math.min(marked.recall, marked.precision)).toBeGreaterThanOrEqual(0.95);
    expect(byRule.recall).toBeLessThan(0.5);
  });

  test("a scenario that even the strongest fail is flagged, but not in a field that fails everything", () => {
    expect(markedScenarios(boardOf(scoring("a", [18, 18, 18]), scoring("b", [18, 16, 18])))).toEqual(["pipeline"]);
    expect(markedScenarios(boardOf(scoring("a", [4, 4, 4]), scoring("b", [2, 4, 2])))).toEqual([]);
  });
});

describe("gates", () => {
  const five = (total) => scoring("a", Array(5).fill(total));
  const withOutage = (trials) =>
    trials.map((trial) => ({
      ...trial,
      owed: 1,
      total: trial.total - 2,
      results: trial.results.map((result, index) => (index ? result : { ...result, verdict: "ERROR", score: null })),
    }));

  test("at five trials: at most 5% false alarms, and 95% of collapses caught", () => {
    expect(gateFailureRate({ trials: 5, broken: false, runs: 2_000 })).toBeLessThanOrEqual(0.05);
    expect(gateFailureRate({ trials: 5, broken: true, runs: 2_000 })).toBeGreaterThanOrEqual(0.95);
  });

  test("a drop is named, across changed tool text, with the descriptions that changed", () => {
    const described = (trials, key, descriptions) =>
      trials.map((trial) => ({ ...trial, descriptions, cohort: { ...COHORT, key, toolTextHash: key } }));
    expect(
      compareTrials(
        described(five(20), "x", { queue: "1", same: "s" }),
        described(five(18), "y", { queue: "2", same: "s", batch: "3" }),
      ),
    ).toEqual({
      verdict: "fail",
      findings: [
        "a dropped: pipeline passed 0 of 5, down from 5 of 5.",
        "Descriptions that changed: batch (new), queue.",
      ],
    });
  });

  test.each([
    ["no change", five(20), "pass"],
    ["an outage", withOutage(five(20)), "inconclusive"],
    ["a drop beside an outage", withOutage(five(18)), "fail"],
    ["a drop in one trial", scoring("a", [18]), "inconclusive"],
    ["another model", scoring("b", [20]), "inconclusive"],
    ["other seeds", five(0).map((trial) => ({ ...trial, seed: trial.seed + 10 })), "inconclusive"],
    [
      "another kind of server",
      five(0).map((trial) => ({ ...trial, cohort: { ...COHORT, kind: "sandbox" } })),
      "inconclusive",
    ],
    ["nothing played", [], "inconclusive"],
  ])("compare: %s", (_name, after, verdict) => {
    expect(compareTrials(five(20), after).verdict).toBe(verdict);
  });

  test("a fall that is spread over the whole ladder fails too", () => {
    const { verdict, findings } = compareTrials(five(20), scoring("a", [20, 20, 0, 0, 0]));
    expect(verdict).toBe("fail");
    expect(findings[0]).toBe("a dropped over the whole suite: its attempts passed 20 of 50, down from 50 of 50.");
  });

  test("more scenarios share the level of ten, so a large suite raises no more false alarms", () => {
    const gate = (scenarios, totals) => {
      const cohort = {
        ...COHORT,
        scenarios: [...COHORT.scenarios, ...Array.from({ length: scenarios - 10 }, (_, id) => `${id}`)],
      };
      const inCohort = (trials) => trials.map((trial) => ({ ...trial, cohort }));
      return compareTrials(inCohort(five(20)), inCohort(scoring("a", totals)));
    };
    expect(gate(10, [20, 18, 18, 18, 18]).verdict).toBe("fail");
    expect(gate(60, [20, 18, 18, 18, 18]).verdict).toBe("pass");
    expect(gate(60, Array(5).fill(18)).verdict).toBe("fail");
    expect(gate(100, Array(5).fill(18)).findings).toContainEqual(
      expect.stringContaining("too few trials to tell; record 6"),
    );
  });

  test("min-score fails on what no missing attempt could mend, and on nothing else", () => {
    const [whole, part] = scoring("a", [20, 2]);
    expect(checkMinScore(withOutage(five(2)), 15).verdict).toBe("fail");
    expect(checkMinScore(scoring("a", [10]), 15, ["a", "a"]).verdict).toBe("inconclusive");
    expect(checkMinScore([whole, { ...part, max: 2 }], 18).verdict).toBe("pass");
  });

  test("the earlier seeds are reused", () => {
    expect(seedsToReuse(five(20), { name: "A:latest" }, DEFAULT_SUITE)).toEqual([0, 1, 2, 3, 4]);
    expect(seedsToReuse(five(20), { name: "b" }, DEFAULT_SUITE)).toBeUndefined();
  });

  test("min-score goes by the mean, and holds no outage against a model", () => {
    const verdicts = [
      scoring("a", [14, 18]),
      scoring("a", [12, 18]),
      withOutage(scoring("a", [16])),
      withOutage(scoring("a", [20])),
    ].map((trials) => checkMinScore(trials, 16).verdict);
    expect(verdicts).toEqual(["pass", "fail", "inconclusive", "pass"]);
  });
});
