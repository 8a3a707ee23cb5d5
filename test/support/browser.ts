import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const executablePath =
  process.env.CHROMIUM_PATH ?? ["google-chrome", "chromium", "chromium-browser"].flatMap(onPath).find(existsSync);
/** A developer's machine may lack a browser. In CI, that fails the tests. */
export const NO_BROWSER = !executablePath && !process.env.CI;

/** Left alone, Chromium looks up its maker's hosts. Here every name fails at once, so only loopback can be reached. */
export const launchBrowser = () =>
  chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });

export const SCREENS = [
  { screen: "desktop", width: 1280, colorScheme: "light" },
  { screen: "phone", width: 360, colorScheme: "dark" },
];

let browser = null;
afterAll(async () => (await browser)?.close());

/**
 * A visitor with scripts turned off, unless it asks for `scripts`. Each page that it comes to must fit the screen, have the asked theme and all its
 * pictures, and hold no script but the viewer's. With ARENA_SCREENSHOTS set to a folder, the pages that are given a name are saved there.
 */
export async function openVisitor({ screen, width, colorScheme, scripts = false }) {
  browser ??= launchBrowser();
  const context = await (await browser).newContext({
    colorScheme,
    viewport: { width, height: 800 },
    javaScriptEnabled: scripts,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(30_000);
  const troubles = [];
  page.on("console", (message) => {
    const isOwnStatus = message.location().url === page.url() && /status of 4\d\d/.test(message.text());
    if (message.type() === "error" && !isOwnStatus) troubles.push(message.text());
  });
  onTestFinished(() => context.close());

  async function look(name) {
    await page.waitForLoadState("load");
    const state = await page.evaluate(() => ({
      width: document.documentElement.scrollWidth,
      injected: document.querySelectorAll("script:not([src='/follow.js']), [onerror]").length,
      broken: [...document.images].filter((image) => image.naturalWidth === 0).map((image) => image.src),
      isDark: getComputedStyle(document.body).backgroundColor !== "rgb(255, 255, 255)",
      undefinedTerms: [...document.querySelectorAll("[popovertarget]")].filter((term) => !term.popoverTargetElement)
        .length,
    }));
    const folder = process.env.ARENA_SCREENSHOTS;
    if (folder && name)
      await page.screenshot({ path: join(folder, `${name}-${screen}-${colorScheme}.png`), fullPage: true });
    const sound = { width, injected: 0, broken: [], isDark: colorScheme === "dark", undefinedTerms: 0, troubles: [] };
    expect({ ...state, troubles }, page.url()).toEqual(sound);
    return page.innerText("main");
  }

  return {
    page,
    look,
    link: (name) => page.getByRole("link", { name, exact: typeof name === "string" }).first(),
    chosen: () => page.locator(".filters [aria-current]").allTextContents(),
    /** A board's choice, which a phone has folded away. */
    async choice(locator) {
      if (!(await locator.isVisible())) await page.locator(".filters summary").click();
      return locator;
    },
    async open(url, name) {
      await page.goto(url);
      return look(name);
    },
    async follow(locator, name) {
      await Promise.all([page.waitForEvent("load"), locator.click()]);
      return look(name);
    },
    async back() {
      await page.goBack();
      return look();
    },
  };
}
