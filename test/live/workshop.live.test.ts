import { expect, test } from "vitest";
import { ALL_BASELINES } from "../../core/players/baselines.ts";
import { checkSuite } from "../../core/run/check-suite.ts";
import { parseSettings } from "../../core/run/settings.ts";
import { workshop } from "../../core/tasks/suites/workshop/index.ts";
import { NEVER, quiet, run } from "../support/arena.ts";
import { BOAT, EXAMPLE, enlarged, JPEG, png, suiteFolder, WEBP } from "../support/folders.ts";
import { SERVER } from "./setup.ts";

// These need the kit on the server.

test("on three seeds of the workshop, the oracle scores full marks, and the other baselines 0", async () => {
  const { trials } = await run({ ...SERVER, suite: "workshop", models: ALL_BASELINES.join(), seed: "1", trials: "3" });
  const max = 2 * workshop.scenarios.length;
  expect(trials.map(({ model, total, max }) => `${model.name} ${total}/${max}`).sort()).toEqual(
    ALL_BASELINES.flatMap((name) => Array(3).fill(`${name} ${name === "baseline:oracle" ? max : 0}/${max}`)).sort(),
  );
});

test.each(["workshop", EXAMPLE])(
  "every right graph of %s matches, and every near miss is well beyond the tolerance",
  async (suite) => {
    const audits = await checkSuite(parseSettings({ ...SERVER, suite }, {}), { progress: quiet(), signal: NEVER });
    expect(audits.flatMap(({ problems }) => problems)).toEqual([]);
    const misses = audits.flatMap(({ wrong }) => wrong);
    expect(misses.filter(({ failure, gap, tolerance }) => failure || gap?.mean < 1.5 * tolerance.mean)).toEqual([]);
  },
);

test.each([
  ["My Photo (1).PNG", png(1)],
  ["schön 船.JPG", JPEG],
  ["a.webp", WEBP],
])("a task's file may be %s, and a copy of it may not be the answer", async (name, bytes) => {
  const play = async (factor) => {
    const suite = suiteFolder({ ...BOAT, "boat/solution.json": enlarged(name, factor), [`boat/files/${name}`]: bytes });
    return (await run({ ...SERVER, suite, models: "baseline:oracle" })).results[0];
  };
  expect(await play(2)).toMatchObject({ verdict: "PASS" });
  expect(await play(1)).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("a copy would pass") });
});
