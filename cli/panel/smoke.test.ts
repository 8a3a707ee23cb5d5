import { expect, test } from "vitest";
import { gather } from "../../core/run/options.ts";
import { smokeSettings } from "./smoke.ts";

test.each([
  [{ models: "typed" }, { SMOKE_MODELS: "smoke", ARENA_MODELS: "arena" }, "typed"],
  [{}, { SMOKE_MODELS: "smoke", ARENA_MODELS: "arena" }, "smoke"],
  [{}, { SMOKE_MODELS: " ", ARENA_MODELS: "arena" }, "arena"],
])("a flag or an input beats a SMOKE_ variable, which beats its ARENA_ one: %j %j", (given, env, model) => {
  expect(smokeSettings((variables) => gather((name) => given[name], variables), env).models).toEqual([model]);
});
