import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { printProgress } from "./progress.ts";

const PASSED = { seconds: 1, result: { verdict: "PASS" } };
const PLACE = { model: "a\u001b[31m", seed: 1, scenario: "queue" };

test("a terminal gets a live line, which a finished attempt's replaces", () => {
  const written = [];
  const progress = printProgress({ isTTY: true, columns: 80, write: (text) => written.push(text) });
  progress.planned(2);
  progress.started(PLACE);
  progress.ended(PLACE, PASSED);
  expect(written.map(stripVTControlCharacters)).toEqual([
    "\r[0/2] a [31m queue 0s",
    "\r[1/2] a [31m seed 1 queue      PASS    1.0s\n",
  ]);
});

test("from the third attempt on, the time left is the mean so far times what remains", () => {
  const written = [];
  let now = 0;
  const progress = printProgress({ write: (text) => written.push(text) }, undefined, () => now);
  progress.planned(5);
  for (const minutes of [4, 1, 1, 6, 1]) {
    now += minutes * 60_000;
    progress.ended(PLACE, PASSED);
  }
  expect(written.map((line) => line.match(/about (.*) left/)?.[1])).toEqual([
    undefined,
    undefined,
    "4 min",
    "3 min",
    undefined,
  ]);
});
