import { describe, expect, test } from "vitest";
import { trackField, trackTrial } from "../../test/support/tracks.ts";
import { localBoards, standingsOf } from "../ranking/board.ts";
import { compareTrials } from "../ranking/compare.ts";
import { failuresOf } from "../ranking/failures.ts";
import { rowsOf } from "../ranking/rows.ts";
import { scoreBadge } from "./badge.ts";
import { horizonLine, limitsText } from "./horizon-words.ts";
import { leaderboardSvg } from "./leaderboard.ts";
import { posterOf } from "./poster.ts";
import { renderReport } from "./report.ts";
import { resultsJson } from "./results-json.ts";

const trialsOf = (courses) => courses.map((course, seed) => trackTrial("m", seed, course));
const rowOf = (...courses) => localBoards(trialsOf(courses))[0].rows[0];
const times = (count, course) => Array(count).fill(course);

test.each([
  [["PPPFF PPPFF PPPFF"], "horizon 4"],
  [["PFF PPPFF PPPPPFF"], "horizon 4"],
  [["PFPPFF PFPPFF FPFPFPFF"], "horizon 4"],
  [["PFF PFF PFF"], "horizon 1"],
  [["PFF PFF FF"], "horizon below 1"],
  [["PPPPPPPP PPPPPPPP PPPPPPPF"], "horizon 102"],
  [["PPFF PPFF PPFF", "PPPFF PPPFF PPPFF"], "horizon 2.8"],
  [times(3, "FF FF FF"), "horizon below 1, 95%: below 1"],
  [times(3, "PPPPPPPP PPPPPPPP PPPPPPPP"), "horizon 128 or more, 95%: 96 to 128 or more"],
])("%j gives %s", (courses, line) => {
  expect(horizonLine(rowOf(...courses))).toBe(line);
});

test("a track that passes one size on average has the horizon 1, whatever its fractions add up to", () => {
  const builds = ["PPPFF", "PPFF", "PFF", "FF", "FF", "FF"];
  expect(rowOf(...builds.map((build) => `${build} FF FF`)).horizon.tracks[0].size).toBe(1);
});

test.each([
  [["FF FF FF", "FF FF FF", "PPPPPPPP PPPPPPPP PPPPPPPP"], 0.5, [0.5, 0.5, 0.5]],
  [["FF FF FF", "PFF PPFF PPPFF", "PPPPPPPP PPPPPPPP PPPPPPPP"], 2, [1, 2, 4]],
  [["FF FF FF", "PFF PPFF PPPFF", "PPPFF PPPPFF PPPPPFF", "PPPPPPPP PPPPPPPP PPPPPPPP"], 4, [2, 4, 8]],
  [["FF FF FF", "PFF PPFF PPPFF", "PPPFF PPFF PFF"], 2, [2, 2, 2]],
])("with the owners %j, the tracks are those of the owners who decide the whole", (courses, whole, tracks) => {
  const trials = trialsOf(courses);
  const standings = trials.flatMap((trial, owner) => standingsOf([trial], `owner ${owner}`));
  const [{ horizon }] = rowsOf(standings, trials[0].cohort);
  expect([horizon.size, horizon.tracks.map(({ size }) => size)]).toEqual([whole, tracks]);
});

test("a size that was not reached scores 0, and is no failed attempt", () => {
  const courses = ["PPPFF FF FF", "FF FF FF"];
  const [, , four, eight, , thirtyTwo] = rowOf(...courses).cells;
  expect(four).toMatchObject({ score: 1, passes: 1, attempts: 1, unreached: 1, share: 1 });
  expect(eight).toMatchObject({ score: 0, passes: 0, attempts: 1, unreached: 1, share: 0.5 });
  expect(thirtyTwo).toMatchObject({ score: null, attempts: 0, unreached: 2 });
  expect(failuresOf(trialsOf(courses)).map(({ scenario }) => scenario)).not.toContain("build-32");
});

test("the largest size is not too hard, though the strongest fail only that", () => {
  const trials = ["a", "b"].flatMap((name) =>
    [1, 2, 3].map((seed) => trackTrial(name, seed, "PPPPPPPF PPPPPPPP PPPPPPPP")),
  );
  expect(localBoards(trials)[0].tooHard).toEqual([]);
});

test("a model's own limits are named where they ended a track, and not where it went on", () => {
  expect(limitsText(rowOf("PWPFF PFW OO", "PFF PWW PPPPPPPO"))).toContain(
    "Its context window ended revise in 2 of 2 trials. Its output limit ended repair in 2 of 2 trials.",
  );
  expect(limitsText(rowOf("PWPFF FF FF"))).toBe("");
});

describe("a gate", () => {
  const strong = "PPPPPPPP PPPPPPPP PPPPPPPP";
  const verdict = (before, after) => compareTrials(trialsOf(before), trialsOf(after)).verdict;

  test("fails where a size is no longer reached, wherever each trial stops", () => {
    const lower = ["FF", "PFF", "PPFF", "PPPFF", "PPPPFF"].map((build) => `${build} PPPPPPPP PPPPPPPP`);
    expect(verdict(times(5, strong), lower)).toBe("fail");
  });

  test("passes where sizes are reached for the first time, and for one unlucky stop", () => {
    expect(verdict(times(5, "PFF PFF PFF"), times(5, strong))).toBe("pass");
    expect(verdict(times(5, strong), ["FF FF PPPPPPPP", ...times(4, strong)])).toBe("pass");
  });

  test("passes where only a baseline of chosen sizes played on past two failures", () => {
    const chosen = trialsOf(times(5, "PFFPPPPP PPPPPPPP PPPPPPPP")).map((trial) => ({ ...trial, complete: false }));
    expect(compareTrials(chosen, trialsOf(times(5, "PFF PPPPPPPP PPPPPPPP"))).verdict).toBe("pass");
  });
});

describe("of a field of models", () => {
  const boards = localBoards(trackField());

  test("the report has the horizon, the tokens, the cost, the share, and what ended a track", () => {
    const report = renderReport(boards, { smoke: [] });
    expect(report).toMatch(
      /\| 1 \| acme\/granite-large \| \*\*87\*\* \| 45 to 128 or more \|.*\| 483,000 \| US\$0.42 \|/,
    );
    expect(report).toContain("| slate:8b | build | **3.2** | 3/3 | 3/3 | 2/3 (83%) | 0/3 (50%) | 0/2 (50%) |  |  |  |");
    expect(report).toContain("slate:8b: Its context window ended revise in 2 of 3 trials.");
  });

  test("the oracle says what it is, comes last, and takes no rank", () => {
    expect(renderReport(boards, { smoke: [] })).toContain(
      "baseline:oracle is a scripted baseline that has the solutions",
    );
    expect(resultsJson(boards).leaderboard.map(({ rank, horizon }) => [rank, horizon.text])).toEqual([
      [1, "87"],
      [2, "3.2"],
      [3, "below 1"],
      [null, "128 or more"],
    ]);
  });

  test("the picture and the badge have the horizon", async () => {
    const [board] = boards;
    const svg = await leaderboardSvg(posterOf(board, {}), "light");
    for (const label of ["95%: 45 to 128 or more", "below 1", "483,000 tokens", "revise"])
      expect(svg).toContain(`>${label}<`);
    expect(scoreBadge(board.rows[0], board.cohort)).toContain("horizon 87, 95%: 45 to 128 or more");
  });
});
