import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { oracleRecords, vary } from "../bench/synthetic.ts";
import { Stop } from "../core/players/budget.ts";
import { saveRecord } from "../core/store/results/records.ts";
import { cli, recordsIn, run, scratch } from "../test/support/arena.ts";
import { openHub } from "../test/support/hub.ts";
import { textOf } from "../test/support/pages.ts";
import { failure, fakeProvider, QUEUE_SEED, queueReader } from "../test/support/provider.ts";
import { view } from "../test/support/viewer.ts";

/** A run of two trials, once it has come to its fourth task. It waits there until it is interrupted. */
async function heldRun(out) {
  const [reader, controller] = [queueReader(), new AbortController()];
  const [reached, held] = [Promise.withResolvers(), Promise.withResolvers()];
  const provider = await fakeProvider(async (body, dialect) => {
    if (body.messages[1].content.includes("queue")) await Promise.all([reached.resolve(), held.promise]);
    return reader(body, dialect);
  });
  const typed = { ...provider.openai, out, "max-rounds": "9", seed: QUEUE_SEED, trials: "2", concurrency: "1" };
  const running = run(typed, { signal: controller.signal }).catch(() => {});
  const interrupt = async () => {
    controller.abort(new Stop("it was interrupted"));
    await running;
    held.resolve();
  };
  onTestFinished(interrupt);
  await Promise.race([reached.promise, running]);
  return interrupt;
}

test("a trial is under way or queued, then interrupted, with what is left and how to finish", async () => {
  const out = join(scratch(), "my $results");
  const [whole] = await oracleRecords(1);
  await saveRecord(out, whole);
  const viewer = await view(out);
  const interrupt = await heldRun(out);
  const during = await viewer.text("/");
  expect(during).toContain("with 17 attempts left");
  expect(during).toMatch(
    /3 of 10 tasks played, for \d points? · seed 1 under way.* 0 of 10 tasks played · seed 2 queued/,
  );
  expect(during).not.toContain("--resume");

  await interrupt();
  // The page stays on the run's cohort, though only the other has a ranking.
  const after = await viewer.text("/");
  expect(after).toMatch(/0 of 10 tasks played · seed 2 interrupted.*3 of 10 tasks played.* seed 1 interrupted/);
  expect(after).toMatch(/Left: queue , generate , [^:]* pipeline To finish/);
  expect(after).toContain(`comfy-arena run --resume --out '${out}'`);
  const { id, plan } = recordsIn(out).find(({ model }) => model.name === "pebble:4b");
  expect(await viewer.text(`/submissions/${id}`)).toMatch(/pebble:4b: 3 of 10 tasks played.*Left: .*run --resume/);

  await saveRecord(out, { ...vary(whole), plan });
  expect(await viewer.text(`/submissions/${id}`)).toMatch(/this seed has been played in full(?!.*--resume)/);
});

test("what a killed run left can be read, and is not said to be under way", async () => {
  const { out } = await run({ models: "baseline:oracle", scenarios: "health,queue" });
  const [{ attempts, ...head }] = recordsIn(out);
  rmSync(join(out, "runs"), { recursive: true });
  const journal = join(out, "journal", head.id);
  for (const path of [journal, `${journal}.lock`]) mkdirSync(path, { recursive: true });
  utimesSync(`${journal}.lock`, 0, 0);
  writeFileSync(join(journal, "head.json"), JSON.stringify(head));
  writeFileSync(join(journal, "health.json"), JSON.stringify({ revision: 1, model: head.model, attempt: attempts[0] }));
  const viewer = await view(out);
  expect(await viewer.text("/")).toMatch(/1 of 2 chosen tasks played.*gone silent.*Left: queue To finish/);
  expect(await viewer.text(`/submissions/${head.id}/health`)).toContain("PASS");
});

test("runs of chosen tasks show their ERRORs on the board, and each attempt leads to the other model's", async () => {
  const provider = await fakeProvider(failure(500, "out of order"));
  const typed = { out: scratch(), seed: QUEUE_SEED, scenarios: "queue" };
  const [oracle] = (await run({ ...typed, models: "baseline:oracle" })).trials;
  const other = ["--models", "baseline:bluffer", "--seed", "2", "--scenarios", "queue", "--tools", "builtin"];
  const { stdout } = await cli(["run", ...other, "--comfyui", "sandbox", "--out", typed.out]);
  expect(stdout).toContain("not ranked): 1 of 10 tasks played");
  const viewer = await view(typed.out);
  expect(await viewer.text("/")).toMatch(
    /1 of 10 tasks played, for 2 points · seed 1 a run of chosen tasks(?!.*--resume)/,
  );
  const [broken] = (await run({ ...typed, ...provider.openai })).trials;
  expect(await viewer.text("/")).toMatch(/0 of 1 chosen task played, 1 in ERROR.* unfinished.* queue: ERROR.*--resume/);
  expect(await viewer.text("/?q=oracle")).not.toContain("pebble");

  const attempt = await (await fetch(`${viewer.url}/submissions/${oracle.id}/queue`)).text();
  const links = attempt.match(/\/side-by-side[^"]+/g).map((link) => link.replaceAll("&amp;", "&"));
  expect(links).toEqual([`/side-by-side?a=${oracle.id}&b=${broken.id}&scenario=queue`]);
  expect(textOf(attempt)).toContain("pebble:4b ERROR");
  expect(await viewer.text(links[0])).toMatch(/A: baseline:oracle.*PASS.*B: pebble:4b.*ERROR/);
});

test("a trial whose upper sizes were not reached is complete, and says so of each", async () => {
  const { out, trials } = await run({ models: "baseline:bluffer", suite: "horizon" });
  const viewer = await view(out);
  const path = `/submissions/${trials[0].id}`;
  expect(await viewer.text(path)).toMatch(
    /0\/48 .* One trial , counted.* build-2 FAIL .* build-4 not reached(?!.*Left)/,
  );
  expect(await viewer.text(`${path}/build-4`)).toContain("not reached It was not played, and scores 0");
  const links = (await (await fetch(viewer.url + path)).text()).match(/\/submissions\/[^"]+/g);
  expect(links).toHaveLength(24);
  expect(await viewer.text(`${path}/build-2`)).toContain("share 0%");

  const hub = await openHub();
  const { id } = await hub.upload(recordsIn(out)[0]);
  expect(textOf(await hub.text(`/submissions/${id}`))).toMatch(/build-2 FAIL share 0% .* build-4 not reached/);
  expect(await hub.text("/model?model=baseline:bluffer")).toContain('title="build-4: not reached"');
});
