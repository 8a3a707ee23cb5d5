import { describe, expect, test } from "vitest";
import { BASELINES } from "../../core/players/baselines.ts";
import { run } from "../support/arena.ts";
import { testContract } from "../support/contract.ts";
import { testAllSolutions } from "../support/solutions/index.ts";
import { SERVER } from "./setup.ts";

describe("the contract", () => testContract(() => SERVER.comfyui));

test.each(["builtin", "direct"])("on %s, the oracle scores 20, and idle and bluffer 0", async (tools) => {
  const { trials } = await run({ ...SERVER, tools, models: BASELINES.join() });
  expect(
    Object.fromEntries(trials.map(({ model, cohort, total, max }) => [model.name, `${cohort.kind} ${total}/${max}`])),
  ).toEqual({
    "baseline:oracle": "real 20/20",
    "baseline:idle": "real 0/20",
    "baseline:bluffer": "real 0/20",
  });
});

testAllSolutions(SERVER);
