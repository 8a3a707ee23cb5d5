import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { vary } from "../../../bench/synthetic.ts";
import { NO_BROWSER, openVisitor, SCREENS } from "../../../test/support/browser.ts";
import { fieldRecords, HOSTILE } from "../../../test/support/field.ts";
import { openHub, TOKEN } from "../../../test/support/hub.ts";
import { COMPACT } from "../../../test/support/original.ts";

const folder = mkdtempSync(join(tmpdir(), "arena-test-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
let stocked = null;

/** The field from two owners, one trial with fewer rounds, and an imported board. */
async function upload(hub) {
  const records = (await fieldRecords()).map((record) => ({ ...record, server: { ...record.server, kind: "real" } }));
  for (const record of records) await hub.upload(record, record.seed === 3 && record.model.name !== HOSTILE ? 2 : 1);
  await hub.upload({ ...vary(records[0]), limits: { ...records[0].limits, maxRounds: 10 } }, 1);
  await hub.post(JSON.stringify(COMPACT), TOKEN, { path: "/v1/imports" });
}

/** Every test reads one database. */
async function stock() {
  const hub = await openHub({}, join(folder, "hub.db"));
  stocked ??= upload(hub);
  await stocked;
  return hub;
}

describe.skipIf(NO_BROWSER).each(SCREENS)("on a $screen, in $colorScheme", (screen) => {
  test("a visitor finds out what is measured, and which model fits a card", async () => {
    const [hub, { page, open, follow, link, back, choice, chosen, look }] = [await stock(), await openVisitor(screen)];
    const board = await open(hub.url, "board");
    expect(board).toContain("scored on what the server really did");
    expect(board).toContain("US$0.123");
    expect(board).toContain("temperature 0.9");
    expect((await page.locator(".rank").allInnerTexts()).slice(0, 3)).toEqual(["1=", "1=", "3"]);
    expect((await page.locator(".rank").first().boundingBox()).y).toBeLessThan(550);
    await page.getByLabel("A model's name").fill("slate");
    await follow(page.getByRole("button", { name: "Find" }));
    await follow(link("size"), "board-searched");
    expect(await page.locator(".rank").allInnerTexts()).toEqual(["4", "3", "1="]);
    await follow(page.locator(".board td.fail a").first());
    expect(await follow(page.locator(":target .strip a").first())).toContain("FAIL");
    await follow(link("Owners"), "owners");
    expect(await follow(link("owner-1"))).toContain("通义小模型:4b (temperature 0.9)");
    await open(hub.url);

    await page.getByRole("button", { name: "provisional" }).first().click();
    expect(await page.locator("[popover]:visible").innerText()).toContain("Not yet confirmed");
    await page.keyboard.press("Escape");

    expect(await follow(link("See the 10 tasks"), "suite")).toContain("Render with exact settings");
    const scenario = await follow(link("precision"), "scenario");
    expect(scenario).toMatch(
      /What passes[\s\S]*exactly the size[\s\S]*An example task[\s\S]*How models fare[\s\S]*slate:8b-q8_0/,
    );

    await open(hub.url);
    const fitting = await follow(await choice(link("8 GB")), "board-8gb");
    expect(fitting).toMatch(/Best for 8 GB\s+slate:8b-q4_K_M/);
    expect(fitting).toMatch(/Against Q8_0: -4\.7 .*worse\s+Against F16: -6\.7/);
    expect(fitting).not.toContain("slate:8b-q8_0");
    await follow(await choice(link("attested")));
    await (await choice(page.getByLabel("My card, in GB"))).fill("7");
    await follow(page.getByRole("button", { name: "Show" }));
    expect((await chosen()).slice(-3)).toEqual(["7 GB", "any", "attested"]);
    await back();
    expect((await chosen()).slice(-3)).toEqual(["8 GB", "any", "attested"]);

    await follow(link("Embed"), "embed");
    await page.locator(".snippet").first().click();
    expect(await page.evaluate(() => String(getSelection()))).toMatch(
      /^<picture>.*theme=dark.*trust=attested&vram=8.*<\/picture>$/s,
    );

    await page.getByLabel("Model").selectOption({ index: 2 });
    await follow(page.getByRole("button", { name: "Show its badge" }));
    const badge = await page.getByRole("img", { name: "This model's badge" }).getAttribute("src");
    expect(await hub.text(badge)).toContain("通义小模型:4b: 9.5/20");

    await open(hub.url);
    await follow(await choice(link("10 rounds")));
    expect(await page.locator(".board tbody tr").count()).toBe(1);
    const imported = await follow(await choice(link("original arena (imported)")), "imported");
    expect(imported).toContain("unverified");
    expect(imported).not.toMatch(/provisional|reproduced/);
    await follow(link("Glossary"));
    expect(await look("glossary")).toContain("three attempts in a row");
  });

  test("a visitor goes from a score to its cause, and compares two models", async () => {
    const [hub, { page, open, follow, link }] = [await stock(), await openVisitor(screen)];
    await open(hub.url);
    const model = await follow(page.locator("tr", { hasText: "slate:8b-q4_K_M" }).locator(".score a"), "model");
    expect(model).toMatch(
      /How far it gets[\s\S]*submitted a job[\s\S]*10 of its 30 attempts lost points: called no tool \(10\)/,
    );
    const failed = await follow(
      page.locator("#in-pipeline").getByRole("link", { name: "3 × called no tool" }),
      "attempt-fail",
    );
    expect(failed).toMatch(/FAIL[\s\S]*✗ submitted a job[\s\S]*The task[\s\S]*Transcript[\s\S]*Jobs accepted\s+0/);

    await follow(page.locator(".strip").getByTitle("provenance"));
    await page.getByText("Its graph").first().click();
    expect(await page.innerText(".jobs")).toMatch(/Job 1 finished[\s\S]*\(\d+ x \d+\)[\s\S]*KSampler[\s\S]*Job 2/);
    expect(await follow(link(/^seed \d$/), "trial")).toContain("Download the signed record");
    expect(await follow(link("owner-2"), "owner")).toContain("slate:8b-fp16");

    await follow(link("Compare"));
    await page.getByLabel("Model A").selectOption({ label: "slate:8b-q8_0 · 8B · Q8_0 · 8.5 GB" });
    await page.getByLabel("Model B").selectOption({ label: "slate:8b-q4_K_M · 8B · Q4_K_M · 4.8 GB" });
    expect(await follow(page.getByRole("button", { name: "Compare" }), "versus")).toContain(
      "A scores 4.7 points more than B, over 3 shared seeds",
    );
    expect(await follow(link("side by side"), "side-by-side")).toMatch(
      /A: slate:8b-q8_0[\s\S]*PASS[\s\S]*B: slate:8b-q4_K_M[\s\S]*FAIL/,
    );

    expect(await follow(link("Suspects"), "suspects")).toMatch(
      /queue: models reach for generate_image[\s\S]*The description that they read/,
    );
    expect(await follow(page.locator("#in-queue dd a").first())).toContain("call_tool → generate_image");
    expect(await open(`${hub.url}/model?model=nobody`, "error")).toContain("There is no such model");
    await follow(link("Go to the leaderboard"));

    expect(await follow(page.locator(".board tbody th a").last(), "hostile")).toContain(HOSTILE);
    await follow(page.locator("#in-pipeline p a").first());
    await page.getByText("Reasoning").click();
    expect(await page.innerText(".transcript")).toContain(`Reasoning\n${HOSTILE}`);
  });
});
