import { beforeAll, describe, expect, test } from "vitest";
import { launchBrowser, NO_BROWSER } from "../../test/support/browser.ts";
import { boardWith } from "../../test/support/posters.ts";
import { scoreBadge } from "./badge.ts";
import { leaderboardSvg } from "./leaderboard.ts";
import { posterOf } from "./poster.ts";

const NAMES = [
  "通义千问".repeat(20),
  "W".repeat(200),
  "Сайга-Мистраль-ШЩЖЮ".repeat(5),
  "نموذج لغوي كبير ".repeat(9),
  "🦙".repeat(50),
  "हिन्दी मॉडल ".repeat(12),
  "hf.co/bartowski/Meta-Llama-3.1-70B-Instruct-abliterated-GGUF:Q4_K_M",
  "qwen3:30b-a3b-instruct-q4_K_M",
];

describe.skipIf(NO_BROWSER)("in a browser", () => {
  let page = null;
  beforeAll(async () => {
    const browser = await launchBrowser();
    page = await browser.newPage();
    return () => browser.close();
  });

  const open = (svg) => page.goto(`data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`);
  const svgOf = (models, options) => leaderboardSvg(posterOf(boardWith(models, options), {}), "light");

  /** The parts of a line as the eye meets them, from the left. */
  const fromTheLeft = (parts) =>
    page.evaluate((parts) => {
      const line = [...document.querySelectorAll("text")].find(({ textContent }) => textContent.includes(parts[0]));
      const xOf = (part) => line.getExtentOfChar(line.textContent.indexOf(part)).x;
      return parts.toSorted((a, b) => xOf(a) - xOf(b));
    }, parts);

  test.each([10, 29, 100])("with %i scenarios, no text is wider than its place, in any font", async (count) => {
    const scenarios = Array.from({ length: count }, (_, index) => `${index}-${"long".repeat(index % 15)}`);
    const models = NAMES.map((name) => ({ name, quantization: name }));
    const svg = await svgOf(models, { scenarios, cost: 12.5 });
    for (const font of ["sans-serif", "serif", "monospace"]) {
      await open(svg.replace(/font-family="[^"]*"/, `font-family="${font}"`));
      const lines = await page.$$eval("svg svg text", (texts) =>
        texts.map((text) => ({
          text: text.textContent,
          spare: text.parentNode.width.baseVal.value - text.getBBox().width,
        })),
      );
      expect(lines.length).toBeGreaterThan(count + 4 * NAMES.length);
      expect(lines.filter(({ spare }) => spare < 0)).toEqual([]);
    }
  });

  test("a right-to-left name reads from the right, with its Latin words whole", async () => {
    await open(await svgOf(["מודל LM חדש"]));
    expect(await fromTheLeft(["מודל", "L", "M", "חדש"])).toEqual(["חדש", "L", "M", "מודל"]);
  });

  test("a number stays with its unit after a right-to-left word", async () => {
    await open(await svgOf(["jais عربي 4bit"]));
    expect(await fromTheLeft(["jais", "bit", "4", "عربي"])).toEqual(["jais", "عربي", "4", "bit"]);
  });

  test("a right-to-left fact does not take along the number after it", async () => {
    await open(await svgOf([{ name: "m", api: "openai", provider: "مزود" }]));
    expect(await fromTheLeft(["مزود", "trial", "1"])).toEqual(["مزود", "1", "trial"]);
  });

  test("a badge's right-to-left name reads from the right, and is not spread out", async () => {
    const { rows, cohort } = boardWith(["نموذج 13B تجريبي"]);
    await open(scoreBadge(rows[0], cohort));
    expect(await fromTheLeft(["نموذج", "13", "B", "تجريبي", "Comfy"])).toEqual(["Comfy", "تجريبي", "13", "B", "نموذج"]);
    expect(await page.locator("text:not([lengthAdjust])").count()).toBe(0);
  });
});
