import * as fc from "fast-check";
import { expect, test } from "vitest";
import { COHORT, simulatedTrial } from "../../bench/simulations.ts";
import { localBoards } from "../ranking/board.ts";
import { scoreBadge } from "./badge.ts";
import { badgeMarkdown } from "./embed.ts";
import { leaderboardSvg } from "./leaderboard.ts";
import { plain } from "./markdown.ts";
import { posterOf } from "./poster.ts";
import { renderReport } from "./report.ts";

const HOSTILE = '</text><script>x</script>|[a](http://b) @c\n# d $& "\u0000';
const trial = (name, seed, total, change = {}) => {
  const made = simulatedTrial(name, seed, (id, index) => ({
    pass: index < total / 2,
    tools: id === "pipeline" && total < 20 ? ["lure"] : [],
  }));
  return { ...made, ...change, model: { ...made.model, ...change.model } };
};
const reportOf = (trials, smoke = []) => renderReport(localBoards(trials), { smoke });

test("a report has trial totals, ties, the grid, suspects and the panel's verdict", () => {
  const report = reportOf(
    [trial("a", 1, 20), trial("a", 2, 18), trial("a", 3, 16), trial("b", 1, 18)],
    [{ model: "b", verdict: "CHOKED", reason: "no tool" }],
  );
  expect(report).toMatch(/\| 1= \| a \| \*\*18\/20\*\* \| 20-18-16 \| 20 \| 13 to 20 \| 80% \|/);
  expect(report).toMatch(/\| 1= \| b \|.*\| CHOKED \|/);
  for (const part of ["Tied at 18: a, b", "pipeline (suspect)", "**pipeline**: a, b reached for lure"])
    expect(report).toContain(part);
  expect(report).not.toContain("not directly comparable");
});

test("mixed cohorts or unversioned runs are not directly comparable, and surfaces stand side by side", () => {
  const other = { cohort: { ...COHORT, key: "other", surface: "mcp", toolTextHash: "abc" } };
  expect(reportOf([trial("a", 1, 20), trial("a", 1, 10, other)])).toMatch(
    /not directly comparable[\s\S]*side by side[\s\S]*\| a \| mcp \(abc\) \| 10\/20/,
  );
  expect(reportOf([trial("a", 1, 20, { conditions: { arena: "1", surface: null, comfyui: "1" } })])).toMatch(
    /not directly comparable.*unversioned/,
  );
});

test("two quantizations get their paired difference, or too few trials to tell", () => {
  const pair = (seeds) =>
    seeds.flatMap((seed) => [
      trial("m:q4_0", seed, 10, { model: { quantization: "Q4_0" } }),
      trial("m:q8_0", seed, 16, { model: { quantization: "Q8_0" } }),
    ]);
  expect(reportOf(pair([1]))).toContain("1 shared seed: -6, too few trials to tell");
  expect(reportOf(pair([1, 2, 3]))).toContain("3 shared seeds: -6 (95%: -8.5 to -3.5), worse");
});

test("no text can make markup in Markdown", async () => {
  const pieces = fc.constantFrom(..."\\`*_[]()<>|#@&!~:$\n a1".split(""), "http://", "www.");
  const inert = (text) =>
    expect(
      plain(text)
        .replace(/\\./g, "\u200b")
        .replace(/&(amp|lt|gt|#8203);/g, "\u200b"),
    ).not.toMatch(/[`*[\]<>|~$\n&]|^#|:\/\/|www\.|@\w/);
  await fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => void inert(text)),
    { seed: 1, numRuns: 1_000 },
  );
  expect(reportOf([trial(HOSTILE, 1, 20)])).not.toMatch(/<script|\[a\]\(|@c|\n# d/);
  expect(badgeMarkdown("http://hub", { model: HOSTILE })).toMatch(/^\[!\[[\w ]+\]\([^\s()]+\)\]\([^\s()]+\)$/);
});

test("pictures need no script, font or link, and a name stays text in them", async () => {
  const [board] = localBoards([trial(HOSTILE, 1, 18), trial("b", 1, 0)]);
  const [light, dark] = await Promise.all(["light", "dark"].map((theme) => leaderboardSvg(posterOf(board, {}), theme)));
  expect(light).not.toBe(dark);
  expect(light).toContain("Suspect scenario: pipeline.");
  for (const svg of [light, dark, scoreBadge(board.rows[0], board.cohort)]) {
    expect(svg).toContain("&lt;/text&gt;&lt;script&gt;");
    expect(svg).not.toMatch(/<script|@font-face|href=|\p{Cc}/u);
  }
});
