import { expect, test } from "vitest";
import { deadUrl, run } from "../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../test/support/folders.ts";
import { tampered } from "../../test/support/tampered.ts";
import { parseSettings } from "./settings.ts";
import { openComfyTarget } from "./target.ts";

test("the Desktop app's port is mentioned only where no address was given", async () => {
  const settings = parseSettings({ comfyui: await deadUrl() }, {});
  await expect(openComfyTarget({ ...settings, typed: {} })).rejects.toThrow(/Desktop app listens on port 8000/);
  await expect(openComfyTarget(settings)).rejects.toThrow(/^(?!.*Desktop)Cannot use ComfyUI/);
});

test("a run ends by saying what it left on the server's disk, unless that is its own sandbox", async () => {
  const typed = { models: "baseline:oracle", suite: suiteFolder(BOAT) };
  const { direct } = await tampered(() => {});
  expect((await run({ ...typed, comfyui: direct })).lines.at(-1)).toMatch(
    /^Left in ComfyUI's folders: \d+ empty files? in output/,
  );
  expect((await run(typed)).lines.join()).not.toContain("Left in");
});
