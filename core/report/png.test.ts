import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { boardWith } from "../../test/support/posters.ts";
import { leaderboardPng } from "../system/leaderboard-png.ts";
import { STAND_IN_NOTE } from "./png.ts";
import { posterOf } from "./poster.ts";

async function pngOf(models, { theme = "light", notes, ...options } = {}) {
  return PNG.sync.read(Buffer.from(await leaderboardPng(posterOf(boardWith(models, options), { notes }), theme)));
}

test.each([
  ["light", [255, 255, 255, 255]],
  ["dark", [14, 18, 24, 255]],
])("the %s PNG is 1500 pixels wide, and opaque to its corners", async (theme, corner) => {
  const { width, data } = await pngOf(["m"], { theme });
  expect([width, [...data.subarray(0, 4)]]).toEqual([1500, corner]);
});

test("a large board is drawn smaller, within 3.5 million pixels", async () => {
  const numbered = (length) => Array.from({ length }, (_, index) => `n${index}`);
  const { width, height } = await pngOf(numbered(20), { scenarios: numbered(40) });
  expect((width * height) / 1e6).toBeCloseTo(3.5, 1);
});

test("Latin, Greek and Cyrillic letters are drawn, each as itself", async () => {
  const pngs = await Promise.all(["?", "ệ", "λ", "Ж"].map((name) => pngOf([name])));
  expect(new Set(pngs.map(({ height }) => height)).size).toBe(1);
  expect(new Set(pngs.map(({ data }) => data.toString("latin1"))).size).toBe(4);
});

test("a letter of another script is a question mark, and a note says so", async () => {
  const [marks, other] = [await pngOf(["m???"], { notes: [STAND_IN_NOTE] }), await pngOf(["m通ع🦙"])];
  expect(other.data.equals(marks.data)).toBe(true);
});
