import { COHORT, simulatedTrial } from "../../bench/simulations.ts";
import { totalsOf } from "../../core/ranking/trial.ts";
import { horizon } from "../../core/tasks/suites/horizon/index.ts";

const scenarios = horizon.scenarios.map(({ id }) => id);
const cohort = { ...COHORT, key: "00000000000000aa", suite: "horizon", suiteVersion: 1, scenarios, max: 48 };

const OUTCOMES = {
  P: { verdict: "PASS", score: 2, share: 1, reason: "" },
  F: { verdict: "FAIL", score: 0, share: 0.5, reason: "another picture" },
  W: { verdict: "FAIL", score: 0, share: 0, reason: "the conversation overflowed the model's context (8192 tokens)" },
  O: { verdict: "FAIL", score: 0, share: 0, reason: "the model reached the output limit (4096 tokens)" },
};

/**
 * A made-up trial of horizon. `course` has a word for each track, and a letter for each size that was reached: Passed,
 * Failed, or failed by the Window or the Output limit.
 */
export function trackTrial(name, seed, course, model = {}) {
  const trial = simulatedTrial(name, seed, () => ({ pass: true }));
  const letters = course.split(" ").flatMap((word) => [...word.padEnd(8)]);
  const results = scenarios.flatMap((scenario, place) =>
    letters[place] === " " ? [] : [{ ...trial.results[0], scenario, ...OUTCOMES[letters[place]] }],
  );
  return {
    ...trial,
    cohort,
    results,
    model: { ...trial.model, ...model },
    unreached: scenarios.filter((_, place) => letters[place] === " "),
    total: totalsOf(results).total,
    max: cohort.max,
    usage: { inputTokens: 20_000 * results.length, outputTokens: 3_456, cost: model.api === "openai" ? 0.42 : null },
  };
}

/** Three seeds each of a strong model, a middling one, a weak one and the oracle. */
export function trackField() {
  const rows = [
    [
      "acme/granite-large",
      ["PPPPPPPP PPPPPPPF PPPPPPPP", "PPPPPPOO PPPPPPPP PPPPPPFP", "PPPPPPPO PPPPPPPP PPPPPPPP"],
      { api: "openai", provider: "openrouter.ai" },
    ],
    [
      "slate:8b",
      ["PPPFF PPPPWW PFPFF", "PPFF PPPFW PPFF", "PPPFF PPPPFF PFF"],
      { parameterSize: "8B", loadedBytes: 5e9 },
    ],
    ["pebble:2b", ["PFF FF FF", "FF FPFF FF", "FF FF FF"], { parameterSize: "2B", loadedBytes: 2e9 }],
    ["baseline:oracle", Array(3).fill("PPPPPPPP PPPPPPPP PPPPPPPP"), { api: "baseline" }],
  ];
  return rows.flatMap(([name, courses, model]) => courses.map((course, seed) => trackTrial(name, seed, course, model)));
}
