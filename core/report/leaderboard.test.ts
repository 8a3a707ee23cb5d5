import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { boardWith } from "../../test/support/posters.ts";
import { blankInfo } from "../record/model-info.ts";
import { hashOf } from "../record/text.ts";
import { scoreBadge } from "./badge.ts";
import { leaderboardSvg } from "./leaderboard.ts";
import { posterOf } from "./poster.ts";
import { money, statusText } from "./words.ts";

const svgOf = (models, options) => leaderboardSvg(posterOf(boardWith(models, options), {}), "light");
const namesOf = (...names) => posterOf(boardWith(names), {}).rows.map(({ name }) => name);
const atTemperature = (temperature) => ({ name: "m", sampling: { ...blankInfo({}).sampling, temperature } });

test.each([10, 100])("a row of %i scenarios costs at most 1 KB gzipped", async (count) => {
  const names = Array.from({ length: 10 }, (_, index) => `qwen3:${index}b-instruct`);
  const scenarios = Array.from({ length: count }, (_, index) => `task-${index}`);
  const poster = posterOf(boardWith(names, { scenarios }), {});
  const shades = ["pass", "partial", "fail"];
  for (const row of poster.rows)
    row.cells = scenarios.map((id) => {
      const score = (hashOf(row.name + id) >>> 8) % 3;
      return { shade: shades[score], text: String(2 - score) };
    });
  expect(gzipSync(await leaderboardSvg(poster, "light")).length / names.length).toBeLessThanOrEqual(1_000);
});

test("a name in any script is one whole text", async () => {
  const names = ["通义千问 7B", "한국어 모델", "نموذج لغوي", "מודל חדש", "हिन्दी मॉडल", "👩‍💻 Сайга"];
  const svg = (await svgOf(names)).replace(/[\u2068\u2069]/g, "");
  for (const name of names) expect(svg).toContain(`>${name}</text>`);
});

test("the SVG has no styles, which a content-security-policy would refuse", async () => {
  expect(await svgOf(["m"])).not.toContain("style");
});

test("two rows of one model show what differs, also to a screen reader", async () => {
  const svg = await svgOf([atTemperature(0), atTemperature(0.7)]);
  expect(svg).toContain(">temperature 0.7</text>");
  expect(svg).toContain("m (1 trial · temperature 0.7): 20/20.");
});

test("names that differ only where they are shortened are still told apart", () => {
  const [first, second] = posterOf(boardWith([1, 2].map((n) => `${"a".repeat(60)}${n}${"z".repeat(60)}`)), {}).rows;
  expect([first.name, first.distinction, second.distinction]).toEqual([second.name, "row row0", "row row1"]);
});

test("a cost is shown where it is known", async () => {
  expect(await svgOf(["m"], { cost: 0.25 })).toContain(`>${money(0.25)} a trial</text>`);
  expect(await svgOf(["m"])).not.toContain("a trial");
});

test("an imported row has its status in a local picture too", () => {
  const board = boardWith([{ name: "old", api: "imported" }, "new"]);
  expect(posterOf(board, {}).rows.map(({ facts }) => facts)).toEqual([
    `1 trial · ${statusText(board.rows[0])}`,
    "1 trial",
  ]);
});

describe("a name", () => {
  test("that is long keeps both its ends", () => {
    const [name] = namesOf("hf.co/bartowski/Meta-Llama-3.1-70B-Instruct-abliterated-GGUF:Q4_K_M");
    expect(name).toMatch(/^hf\.co\/bartowski.*….*GGUF:Q4_K_M$/);
  });

  test("is shortened by its width, not by its length", () => {
    expect(namesOf("i".repeat(60), "语".repeat(30)).map((name) => name.includes("…"))).toEqual([false, true]);
  });

  test("is never cut inside an emoji", () => {
    expect(namesOf("👩‍💻".repeat(40))[0]).toMatch(/^(👩‍💻)+…(👩‍💻)+$/u);
  });

  test("keeps the joiners of Persian, and loses direction overrides", () => {
    expect(namesOf("می\u200cخواهم", "a\u202eb")).toEqual(["می\u200cخواهم", "a b"]);
  });

  test("that is not plain stays text in a badge", () => {
    const { rows, cohort } = boardWith(['模型"><script>$&']);
    const svg = scoreBadge(rows[0], cohort);
    expect(svg).toContain(">Comfy Arena · 模型&quot;&gt;&lt;script&gt;$&amp;</text>");
    expect(svg).not.toMatch(/<script|\ue000/);
  });
});
