import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BASELINES } from "../../core/models/baselines.ts";
import { openArena, run } from "../support/arena.ts";
import { testContract } from "../support/contract.ts";
import { testSolutions } from "../support/solutions.ts";
import { SERVER } from "./setup.ts";

describe("the contract", () => testContract(() => SERVER.comfyui));

test("the oracle scores 20, and idle and bluffer 0", async () => {
  const { trials } = await run({ ...SERVER, models: BASELINES.join() });
  expect(
    Object.fromEntries(trials.map(({ model, cohort, total, max }) => [model.name, `${cohort.kind} ${total}/${max}`])),
  ).toEqual({
    "baseline:oracle": "real 20/20",
    "baseline:idle": "real 0/20",
    "baseline:bluffer": "real 0/20",
  });
});

describe("solutions", () => {
  let real: Awaited<ReturnType<typeof openArena>>;
  beforeAll(async () => {
    real = await openArena(SERVER);
  });
  afterAll(() => real.close());
  testSolutions(() => real.play);
});
