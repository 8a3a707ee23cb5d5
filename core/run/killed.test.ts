import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, quiet, recordsIn, run, scratch } from "../../test/support/arena.ts";
import { BOAT, boat, suiteFolder } from "../../test/support/folders.ts";

/** A folder as a run of two trials leaves it when it is killed after its first attempt. */
async function killed() {
  const suite = suiteFolder({ ...BOAT, "ship/task.md": "Render a ship.", "ship/solution.json": boat({ seed: 2 }) });
  const typed = { models: "baseline:oracle", suite, seed: "1", trials: "2" };
  const [whole, out] = [scratch(), scratch()];
  let attempts = 0;
  const ended = () => {
    if (attempts++ === 0) cpSync(whole, out, { recursive: true, filter: (path) => !path.endsWith(".lock") });
  };
  await run({ ...typed, out: whole }, { progress: { ...quiet(), ended } });
  return { typed: { ...typed, out }, out, whole };
}

test("export, submit, compare and remove tell of a killed run", async () => {
  const { out, whole } = await killed();
  for (const command of [["export"], ["submit", "--dry-run"]])
    expect((await cli([...command, "--out", out])).stderr).toMatch(/2 unfinished trials.*left out.*--resume/);
  expect((await cli(["compare", whole, "--out", out])).stdout).toMatch(/inconclusive[\s\S]*were not played/);
  expect((await cli(["remove", "baseline:oracle", "--dry-run", "--out", out])).stdout).toContain("2/2, unfinished");
});

test("its command, typed again, mentions --resume, which later pays for none of the seeds again", async () => {
  const { typed, out, whole } = await killed();
  expect((await run(typed)).lines.join()).toMatch(/2 unfinished trials with these settings.*--resume/);

  for (const _ of [1, 2]) {
    const progress = { ...quiet(), started: expect.unreachable };
    const resumed = await run({ ...typed, resume: "true", "min-score": "4" }, { progress });
    expect(resumed).toMatchObject({ shortfall: undefined, gate: { verdict: "pass" }, trials: { length: 2 } });
  }
  expect(readdirSync(join(out, "journal"))).toEqual([]);
  expect(
    recordsIn(out)
      .map(({ attempts }) => attempts.length)
      .sort(),
  ).toEqual([1, 2, 2]);
  expect((await cli(["compare", whole, "--out", out])).stdout).toContain("Gate: pass");
});

test("a damaged attempt's warning, which a public log may show, names no task", async () => {
  const { typed, out } = await killed();
  const names = readdirSync(join(out, "journal"), { recursive: true });
  for (const name of names.filter((item) => /(?<!head)\.json$/.test(item)))
    writeFileSync(join(out, "journal", name), "{");
  const { lines } = await run({ ...typed, resume: "true" });
  const warnings = lines.filter((line) => line.includes("cannot be read"));
  expect(warnings).not.toEqual([]);
  expect(warnings.join()).not.toMatch(/boat|ship/);
});
