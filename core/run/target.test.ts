import { expect, test } from "vitest";
import { deadUrl } from "../../test/support/arena.ts";
import { parseSettings } from "./settings.ts";
import { openComfyTarget } from "./target.ts";

test("the Desktop app's port is mentioned only where no address was given", async () => {
  const settings = parseSettings({ comfyui: await deadUrl() }, {});
  await expect(openComfyTarget({ ...settings, typed: {} })).rejects.toThrow(/Desktop app listens on port 8000/);
  await expect(openComfyTarget(settings)).rejects.toThrow(/^(?!.*Desktop)Cannot use ComfyUI/);
});
