import { afterAll, beforeAll, expect, test } from "vitest";
import { checkSuite } from "../../core/run/check-suite.ts";
import { parseSettings } from "../../core/run/settings.ts";
import { enqueue } from "../../core/tasks/moves.ts";
import { drawAssignment } from "../../core/tasks/suites/horizon/index.ts";
import { NEVER, openArena, quiet } from "../support/arena.ts";
import { RIGHT_SHEETS, WRONG_SHEETS } from "../support/sheets.ts";
import { SERVER } from "./setup.ts";

// These need the kit on the server.

/** Its sheets have both a half turn and a quarter turn. */
const SEED = 212;

let arenas: Awaited<ReturnType<typeof openArena>>[];
beforeAll(async () => {
  arenas = [await openArena({ ...SERVER, suite: "horizon" }), await openArena({ suite: "horizon" })];
});
afterAll(() => Promise.all(arenas.map(({ close }) => close())));

test("every right graph of horizon matches, and no near miss does", async () => {
  const settings = parseSettings({ ...SERVER, suite: "horizon" }, {});
  const audits = await checkSuite(settings, { progress: quiet(), signal: NEVER });
  expect(audits.flatMap(({ problems }) => problems)).toEqual([]);
});

const cases = [4, 16].flatMap((size) => [
  ...Object.entries(RIGHT_SHEETS).map(([name, rebuild]) => ({ size, name, rebuild, verdict: "PASS" })),
  ...Object.entries(WRONG_SHEETS).map(([name, rebuild]) => ({ size, name, rebuild, verdict: "FAIL" })),
]);

test.each(cases)("$size tiles with $name: $verdict here and on the sandbox", async ({ size, rebuild, verdict }) => {
  function* script(params) {
    return { prompt_id: yield* enqueue(rebuild(drawAssignment("build", size, "test", params))) };
  }
  const [real, own] = await Promise.all(arenas.map(({ play }) => play(`build-${size}`, script, SEED)));
  expect([real.result.verdict, own.result.verdict], real.result.reason).toEqual([verdict, verdict]);
  expect(real.result.share).toBe(own.result.share);
});
