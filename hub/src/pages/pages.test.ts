import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { oracleRecords, vary } from "../../../bench/synthetic.ts";
import { openHub } from "../../../test/support/hub.ts";

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const executablePath =
  process.env.CHROMIUM_PATH ?? ["google-chrome", "chromium", "chromium-browser"].flatMap(onPath).find(existsSync);
const HOSTILE = `"><img src=x onerror=alert(1)></pre><script>alert(2)</script>${"W".repeat(120)}`;

test.skipIf(!executablePath).each(["light", "dark"])(
  "every page works on a phone, in %s, with hostile text as text",
  async (colorScheme) => {
    const [hub, [oracle]] = [await openHub(), await oracleRecords(1)];
    const sized = (name, quantization, loadedBytes) => ({ name, quantization, loadedBytes, parameterSize: "8B" });
    await hub.upload(vary(oracle, { model: sized("slate:8b-q8_0", "Q8_0", 9e9) }), 1);
    await hub.upload(vary(oracle, { model: sized("slate:8b", "Q4_K_M", 5e9), fails: { pipeline: HOSTILE } }), 1);
    const hostile = vary(oracle, {
      model: { ...sized(HOSTILE, HOSTILE, 2e9), tier: HOSTILE },
      fails: { pipeline: HOSTILE, queue: null },
    });
    hostile.attempts[9].transcript.push({ role: "assistant", text: HOSTILE, reasoning: HOSTILE });
    await hub.upload(hostile, 2);

    const browser = await chromium.launch({ executablePath });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ colorScheme, viewport: { width: 360, height: 700 } });
    const troubles = [];
    page
      .on("dialog", (dialog) => troubles.push(dialog.message()))
      .on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    const follow = async (locator) => {
      await Promise.all([page.waitForEvent("load"), locator.click()]);
      const layout = await page.evaluate(() => ({
        width: document.documentElement.scrollWidth,
        injected: document.querySelectorAll("script, [onerror]").length,
        broken: [...document.images].filter((image) => image.naturalWidth === 0).length,
        isDark: getComputedStyle(document.body).backgroundColor !== "rgb(255, 255, 255)",
      }));
      expect(layout, page.url()).toEqual({ width: 360, injected: 0, broken: 0, isDark: colorScheme === "dark" });
      return page.innerText("main");
    };

    await page.goto(hub.url);
    expect(await page.locator(".plot circle").count()).toBe(3);
    await page.getByLabel("My card").fill("8");
    const board = await follow(page.getByRole("button", { name: "Show" }));
    expect(board.includes("slate:8b-q8_0")).toBe(false);
    expect(board).toContain("Against Q8_0: -2, too few trials to tell");
    expect(await follow(page.locator(".board tbody a").last())).toContain(HOSTILE);
    expect(await follow(page.locator('a[href^="/submissions/"]'))).toContain("the server accepted no job");
    await page.locator("#pipeline summary").click();
    expect(await page.innerText("#pipeline")).toContain(`reasoning\n${HOSTILE}`);
    expect(await follow(page.getByRole("link", { name: "Suspects" }))).toContain("No such tool exists");
    await follow(page.getByRole("link", { name: "Embed" }));
    await page.locator(".snippet").first().click();
    expect(await page.evaluate(() => String(getSelection()))).toMatch(/^<picture>[\s\S]*theme=dark[\s\S]*<\/picture>$/);
    expect(troubles).toEqual([]);
  },
);
