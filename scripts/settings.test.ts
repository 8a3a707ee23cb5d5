import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../test/support/arena.ts";
import { generateFiles } from "./settings.ts";

test.each(["action.yml", "docs/reference.md"])("%s holds what `npm run settings` writes", (path) => {
  expect(readFileSync(join(ROOT, path), "utf8")).toBe(generateFiles()[path]);
});
