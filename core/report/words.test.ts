import { expect, test } from "vitest";
import { simulatedTrial } from "../../bench/simulations.ts";
import { localBoards } from "../ranking/board.ts";
import { scoreBadge } from "./badge.ts";
import { renderReport } from "./report.ts";
import { gigabytes, money } from "./words.ts";

function boardsOf(model, cost = null) {
  const trial = simulatedTrial("m", 1, () => ({ pass: true }));
  return localBoards([{ ...trial, model: { ...trial.model, ...model }, usage: { ...trial.usage, cost } }]);
}

test.each([
  [null, ""],
  [0, "US$0.00"],
  [0.0000123, "US$0.000012"],
  [0.01234, "US$0.0123"],
  [0.5, "US$0.50"],
  [0.99999, "US$1.00"],
  [120, "US$120.00"],
])("a cost of %s reads %j", (cost, text) => {
  expect(money(cost)).toBe(text);
});

test("a size that is just over a whole number does not read as that number", () => {
  const sizes = [5, 5.001, 5.04, 5.06, 4.97].map((size) => gigabytes(Math.floor(size * 2 ** 30)));
  expect(sizes).toEqual(["5 GB", "5.01 GB", "5.04 GB", "5.1 GB", "5 GB"]);
});

test("a brief report has a hosted model's cost", () => {
  const boards = boardsOf({ api: "openai", provider: "openrouter.ai" }, 0.0421);
  expect(renderReport(boards, { smoke: [], brief: true })).toMatch(/Cost a trial.*US\$0\.0421/s);
});

test("an imported row's badge says that it is unverified", () => {
  const [{ rows, cohort }] = boardsOf({ api: "imported" });
  expect(scoreBadge(rows[0], { ...cohort, kind: "imported" })).toContain("20/20 imported, unverified");
});
