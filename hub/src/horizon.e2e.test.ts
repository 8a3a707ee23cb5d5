import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callsOf } from "../../core/record/profile.ts";
import { recordsIn, run, scratch } from "../../test/support/arena.ts";
import { NO_BROWSER, openVisitor, SCREENS } from "../../test/support/browser.ts";
import { openHub, openStore } from "../../test/support/hub.ts";
import { trackField } from "../../test/support/tracks.ts";

test("the oracle's whole trial fits a hub's limits, with no message or call cut", async () => {
  const [record] = recordsIn((await run({ suite: "horizon", models: "baseline:oracle", seed: "1" })).out);
  expect(await (await openHub()).upload(record)).toMatchObject({ status: 201, counted: true, total: 48 });
  for (const { task, transcript } of record.attempts) {
    expect(transcript.find(({ role }) => role === "user").text).toBe(task.prompt);
    for (const call of callsOf(transcript)) expect(JSON.parse(call.arguments)).toBeTypeOf("object");
  }
});

describe.skipIf(NO_BROWSER).each(SCREENS)("on a $screen, in $colorScheme", (screen) => {
  test("a visitor sees each model's horizon, and follows a bar to its attempts", async () => {
    const file = join(scratch(), "hub.db");
    const store = await openStore(file);
    for (const trial of trackField()) await store.put(trial, 1);
    const [hub, { page, open, follow }] = [await openHub({}, file), await openVisitor(screen)];
    expect(await open(hub.url, "horizon-board")).toMatch(/87\s*95%: 45 to 128 or more[\s\S]*below 1/);
    const bar = page.locator("tr", { hasText: "slate:8b" }).locator(".sizes a", { hasText: "build-8:" });
    expect(await follow(bar, "horizon-model")).toMatch(/Success against size[\s\S]*revise: horizon 6\.3/);
    expect(await page.locator(":target").innerText()).toMatch(/build-8\s+passed 0 of 3 · share 50%/);
  });
});
