import { join } from "node:path";
import { expect, test } from "vitest";
import { background, ROOT, scratch } from "../test/support/arena.ts";

test("view serves a folder until it is interrupted", async () => {
  const viewer = background([join(ROOT, "cli/main.ts"), "view", "--out", scratch(), "--port", "0"]);
  const [url] = await viewer.waitFor(/http:\/\/127\.0\.0\.1:\d+/);
  expect(await (await fetch(url)).text()).toContain("no trial yet");
  viewer.child.kill("SIGINT");
  expect(await viewer.ended).toBe(0);
});
