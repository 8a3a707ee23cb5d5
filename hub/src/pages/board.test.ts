import { describe, expect, test } from "vitest";
import { oracleRecords, vary } from "../../../bench/synthetic.ts";
import { saveRecord } from "../../../core/store/results/records.ts";
import { scratch } from "../../../test/support/arena.ts";
import { failsFor, openHub } from "../../../test/support/hub.ts";
import { textOf } from "../../../test/support/pages.ts";
import { createViewer } from "../../../viewer/app.ts";

const [oracle] = await oracleRecords(1);

function played(name, total, { gigabytes, cost = null, contextTokens = null, lured, ...model } = {}) {
  const sampling = { ...oracle.model.sampling, contextTokens };
  const loadedBytes = gigabytes ? gigabytes * 2 ** 30 : null;
  const record = vary(oracle, {
    model: { name, loadedBytes, sampling, ...model },
    fails: { ...failsFor(total), ...lured },
  });
  for (const attempt of record.attempts) attempt.usage = { inputTokens: 1, outputTokens: 1, cost };
  return record;
}

const field = () => [
  played("baseline:oracle", 20, { api: "baseline", cost: 0 }),
  played("Dear Cloud", 18, { cost: 0.2 }),
  played("twin", 18, { gigabytes: 6, contextTokens: 32_768 }),
  played("cheap cloud", 12, { cost: 0.01 }),
  played("twin", 10, { gigabytes: 3, contextTokens: 4_096 }),
];

const SITES = {
  async hub(records = field()) {
    const hub = await openHub();
    for (const record of records) await hub.upload(record);
    return hub.text;
  },
  async folder(records = field()) {
    const out = scratch();
    for (const record of records) await saveRecord(out, record);
    const viewer = createViewer(out);
    return async (path) => (await viewer.request(path)).text();
  },
};

const ranksIn = (html) => [...html.matchAll(/class="rank">(.*?)<.*?<a .*?>(.*?)</g)].map(([, ...row]) => row.join(" "));

describe.each(Object.keys(SITES))("a %s's board", (kind) => {
  test("can be searched and sorted, which changes no rank, and has scripts last with none", async () => {
    const open = await SITES[kind]();
    const orders = {
      "": ["1= Dear Cloud", "1= twin", "3 cheap cloud", "4 twin", "– baseline:oracle"],
      "sort=size": ["4 twin", "1= twin", "1= Dear Cloud", "3 cheap cloud", "– baseline:oracle"],
      "sort=cost": ["3 cheap cloud", "1= Dear Cloud", "1= twin", "4 twin", "– baseline:oracle"],
      "q=CLOUD+dear": ["1= Dear Cloud"],
      "q=twin&vram=8": ["1 twin"],
      "q=%25": [],
    };
    for (const [query, rows] of Object.entries(orders)) expect(ranksIn(await open(`/?${query}`)), query).toEqual(rows);
    expect(textOf(await open("/?q=nobody"))).toContain("No model matches. Show all");
    expect(textOf(await open("/?page=2"))).toContain("This list ends before page 2.");
  });

  test("says when it changed, tells namesakes apart everywhere, and leads from a cell to its attempts", async () => {
    const open = await SITES[kind]();
    const html = await open("/");
    const changed = Date.parse(html.match(/Last changed (.*? UTC)/)[1]);
    expect(Math.abs(Date.now() - changed)).toBeLessThan(3_600_000);
    expect(textOf(html)).toMatch(/Best for 6 GB twin 10\/20, 1 trial.*? 3 GB · context 4096 Best for 12 GB/);
    expect(html.match(/(?<=>)twin \(context \d+\)(?=<\/text>)/g)).toHaveLength(2);
    expect(textOf(await open("/?vram=8"))).toMatch(/twin [^/]*context 4096 10 \/20/);

    const [, address, anchor] = html.match(/<td class="fail"><a href="([^"#]+)#([^"]+)"/);
    const model = await open(address.replaceAll("&amp;", "&"));
    expect(model.slice(model.indexOf(`id="${anchor}"`))).toMatch(
      /^id="in-(\w+)".*?\/submissions\/[^/]+\/\1" title="seed 1">0/,
    );
  });

  test("has suspects whose attempts tell namesakes apart", async () => {
    const lured = { queue: "generate_image" };
    const twins = [4_096, 32_768].map((contextTokens) => played("twin", 20, { contextTokens, lured }));
    const open = await SITES[kind]([...twins, played("other", 20, { lured })]);
    const links = (await open("/suspects")).match(/(?<=href="\/submissions\/[^"]+">)[^<]+/g);
    expect(links.sort()).toEqual(["other", "twin (context 32768)", "twin (context 4096)"]);
  });
});
