import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { background, exec, readJson, scratch } from "../test/support/arena.ts";

test("npm start plays the baselines on the sandbox, says so, and serves the board", async () => {
  const env = { ARENA_OUT: scratch(), PORT: "0" };
  const once = await exec(process.execPath, ["cli/start.ts", "--once"], { env });
  expect(once.code).toBe(0);
  expect(once.stdout).toMatch(/scripted baselines[\s\S]*the sandbox[\s\S]*Next, try/);
  expect(once.stdout).toBe(stripVTControlCharacters(once.stdout));
  const { leaderboard } = readJson(env.ARENA_OUT, "arena-results.json");
  expect(leaderboard.map(({ model, total, max }) => `${model} ${total}/${max}`)).toEqual([
    "baseline:oracle 20/20",
    "baseline:bluffer 0/20",
    "baseline:idle 0/20",
  ]);
  expect(Object.keys(leaderboard[0].results[0])).toEqual(
    expect.arrayContaining([
      "scenario",
      "verdict",
      "score",
      "reason",
      "rounds",
      "nudges",
      "seconds",
      "attemptedTools",
      "finalAnswer",
    ]),
  );

  const serving = background(["cli/start.ts"], { env: { ...env, ARENA_MODELS: "baseline:idle" } });
  const [, url] = await serving.waitFor(/Leaderboard: (\S+)/);
  expect(await (await fetch(`${url}/leaderboard.svg`)).text()).toContain(
    "baseline:idle (scripted baseline that does nothing · 2 trials",
  );
  serving.child.kill("SIGINT");
  expect(await serving.ended).toBe(0);
});
