import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verifyEnvelope } from "../core/ranking/verify.ts";
import { filesIn, ROOT, run, scratch } from "./support/arena.ts";
import { openHub, rebuild } from "./support/hub.ts";

// Files as the first release wrote them. They are never changed, and must open in every later one.

function stored(name) {
  const copy = join(scratch(), name);
  cpSync(join(ROOT, "test/stored/v1", name), copy, { recursive: true });
  return copy;
}

test("a version 1 results folder opens whole, and its killed trial resumes", async () => {
  const { boards, lines } = await run({ out: stored("results"), resume: "true" });
  expect(lines.filter((line) => line.includes("cannot be read"))).toEqual([]);
  expect(
    boards.flatMap(({ trials }) => trials.map(({ model, seed, total }) => `${model.name} ${seed} ${total}`)),
  ).toEqual(["baseline:oracle 1 20", "baseline:oracle 2 20", "acme/slate null 19"]);
});

test("a version 1 envelope verifies, in the cohort that it always had", async () => {
  const { trial } = await verifyEnvelope(readFileSync(filesIn(stored("results"), "signed")[0]));
  expect([trial.total, trial.cohort.key, trial.row]).toMatchInlineSnapshot(`
    [
      20,
      "6299ad432f014171",
      "55c0b303ff54b926",
    ]
  `);
});

test("a first hub database opens, before and after a rebuild", async () => {
  const hub = await openHub({}, stored("hub.sqlite"));
  const board = await hub.json("/v1/leaderboard");
  expect(board).toMatchObject({
    rows: [{ model: "baseline:oracle", score: 20 }],
    cohorts: [{ kind: "sandbox" }, { kind: "imported" }],
  });
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 2, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});
