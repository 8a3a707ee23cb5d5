import { PNG } from "pngjs";
import { expect, test, vi } from "vitest";
import { boardWith } from "../../../test/support/posters.ts";
import { leaderboardPng, readFontFile } from "../../system/leaderboard-png.ts";
import { lettersOf } from "../lettering.ts";
import { posterOf } from "../poster.ts";
import { facesFor, MAX_FONT_FILES } from "./fonts.ts";
import { outlined } from "./outlines.ts";

async function pngOf(models, { theme = "light", ...options } = {}) {
  return PNG.sync.read(Buffer.from(await leaderboardPng(posterOf(boardWith(models, options), {}), theme)));
}

async function pathOf(text, label = {}) {
  const faces = await facesFor(["?", ...lettersOf(text)], readFontFile);
  return outlined([{ text, x: 0, y: 0, size: 16, fill: "#000", ...label }], faces);
}

/** Each glyph's drawing commands without their numbers, which is enough to know it wherever it stands. */
const strokesOf = async (text) => (await pathOf(text)).match(/ d="([^"]*)"/)[1].replace(/[^A-Z]/g, "");
const sideBySide = async (...texts) => (await Promise.all(texts.map(strokesOf))).join("");

test.each([
  ["light", [255, 255, 255, 255]],
  ["dark", [14, 18, 24, 255]],
])("the %s PNG is 1500 pixels wide, and opaque to its corners", async (theme, corner) => {
  const { width, data } = await pngOf(["m"], { theme });
  expect([width, [...data.subarray(0, 4)]]).toEqual([1500, corner]);
});

test("the largest board is drawn smaller, within 3.5 million pixels", async () => {
  const numbered = (length) => Array.from({ length }, (_, index) => `n${index}`);
  const { width, height } = await pngOf(numbered(20), { scenarios: numbered(100) });
  expect((width * height) / 1e6).toBeCloseTo(3.5, 1);
});

test.each([
  "Łódź Việt",
  "Сайга",
  "Ελληνικά",
  "نموذج",
  "מודל",
  "ภาษาไทย",
  "हिन्दी",
  "通义千问",
  "繁體龜",
  "モデル込",
  "한국어",
  "🦙👩‍💻🇯🇵❤️",
])("there is a font for every letter of %s", async (name) => {
  const faces = await facesFor(lettersOf(name), readFontFile);
  expect(lettersOf(name).filter((letter) => !faces.has(letter))).toEqual([]);
});

test("two Chinese names of one length are drawn differently", async () => {
  const [first, second] = [await pngOf(["通义"]), await pngOf(["千问"])];
  expect([first.height === second.height, first.data.equals(second.data)]).toEqual([true, false]);
});

test("a letter that no font has is a question mark, and a note says so", async () => {
  expect(await pathOf("ქ")).toBe(await pathOf("?"));
  expect((await pngOf(["ქ"])).height).toBeGreaterThan((await pngOf(["?"])).height);
});

test("right-to-left text runs from the right, around its Latin words, with its brackets mirrored", async () => {
  expect(await strokesOf("אב GS {ש}")).toBe(await sideBySide("{", "ש", "}", "G", "S", "ב", "א"));
});

test("an emoji between right-to-left words does not swap them", async () => {
  expect(await strokesOf("א 🦙 ש")).toBe(await sideBySide("ש", "🦙", "א"));
});

test("Arabic letters are joined", async () => {
  expect(await strokesOf("عه")).not.toBe(await sideBySide("ه", "ع"));
});

test("a line that is wider than its room is drawn narrower", async () => {
  expect(await pathOf("语语语语", { room: 32 })).toContain("matrix(0.5 ");
});

test("a Latin name needs one font file", async () => {
  const read = vi.fn(readFontFile);
  await facesFor("qwen3:8b · Q4_K_M…", read);
  expect(read.mock.calls.flat()).toEqual(["inter/unicode.json", "inter/files/inter-latin-wght-normal.woff2"]);
});

test("rare characters cannot make a picture open every font file", async () => {
  const read = vi.fn(readFontFile);
  const spread = Array.from({ length: 500 }, (_, index) => String.fromCodePoint(0x4e00 + 41 * index));
  await facesFor(spread, read);
  expect(read.mock.calls.flat().filter((path) => path.endsWith(".woff2"))).toHaveLength(MAX_FONT_FILES);
});
