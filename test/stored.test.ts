import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient } from "@libsql/client";
import { expect, test } from "vitest";
import { verifyEnvelope, verifyUpload } from "../core/ranking/verify.ts";
import { RECORD_VERSION } from "../core/record/schema.ts";
import { saveRecord } from "../core/store/results/records.ts";
import { rebuildReports } from "../core/store/results/reports.ts";
import { ladder } from "../core/tasks/suites/ladder/index.ts";
import { readProfile } from "../core/tools/profile.ts";
import { profileFor } from "../core/tools/roles.ts";
import { cli, filesIn, ROOT, readJson, recordsIn, run, scratch } from "./support/arena.ts";
import { openStore, rebuild } from "./support/hub.ts";
import { textOf } from "./support/pages.ts";
import { profileOf } from "./support/profiles.ts";

// Files as each release wrote them. They are never changed, and must open in every later one.

const FIRST_COHORT = "6299ad432f014171";

function stored(name, version = "v1") {
  const copy = join(scratch(), name);
  cpSync(join(ROOT, "test/stored", version, name), copy, { recursive: true });
  return copy;
}

test("a version 1 results folder opens whole, and a new run in it plays ladder@2", async () => {
  const { boards, lines } = await run({ out: stored("results"), models: "baseline:idle", scenarios: "queue" });
  expect(lines.filter((line) => line.includes("cannot be read"))).toEqual([]);
  expect(
    boards.flatMap(({ cohort, trials }) =>
      trials.map(({ model, total }) => `${cohort.suiteVersion} ${model.name} ${total}`),
    ),
  ).toEqual(["2 baseline:idle 0", "1 baseline:oracle 20", "null acme/slate 19"]);
});

test("a killed trial of ladder@1 is not resumed, and the refusal gives the upgrade step", async () => {
  await expect(run({ out: stored("results"), resume: "true" })).rejects.toThrow("--suite ladder@2");
});

test("a version 1 envelope opens with its recorded verdicts, in the cohort that it always had, and is no upload", async () => {
  const envelope = readFileSync(filesIn(stored("results"), "signed")[0]);
  const trial = { total: 20, cohort: { key: FIRST_COHORT }, row: "55c0b303ff54b926" };
  expect(await verifyEnvelope(envelope)).toMatchObject({ isRescored: false, trial });
  await expect(verifyUpload(envelope)).rejects.toThrow("--suite ladder@2");
});

test("a first hub database opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub.sqlite"));
  const board = await hub.json("/v1/leaderboard");
  expect(board).toMatchObject({
    rows: [{ model: "baseline:oracle", score: 20 }],
    cohorts: [{ kind: "sandbox" }, { kind: "imported" }],
  });
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 2, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});

test("a first hub database of several owners gives the answers and badges that it gave, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub-owners.sqlite"));
  const { answers, badges } = readJson(stored("hub-owners.json"));
  for (const rebuildDue of [true, false]) {
    expect(await hub.json("/healthz")).toMatchObject({ rebuildDue });
    for (const [path, answer] of Object.entries(answers)) expect(await hub.json(path), path).toMatchObject(answer);
    for (const [query, words] of Object.entries(badges)) expect(await hub.text(`/badge.svg?${query}`)).toContain(words);
    expect(await hub.text("/badge.svg?model=slate:8b&owner=github:1")).toContain("20/20 sandbox, run by owner-1");
    await rebuild(hub);
  }
});

test.each(["v1", "v2"])("a %s profile gives the ladder the profile that the first release did", async (version) => {
  const profile = profileFor(await readProfile(stored("profile.json", version)), ladder);
  expect(profile).toEqual({
    families: { health: ["system_stats"], models: ["search_models"], queue: ["job"] },
    helpers: ["system_stats", "search_models", "job", "server_info", "nodes"],
    moves: {},
    allow: ["system_stats", "search_models", "job:queue", "job:status"],
    refuseArguments: [],
  });
});

test("a version 1 profile's server is in the cohort that it always had, odd names and schemas and all", async () => {
  const inputSchema = { $schema: "x", required: [], properties: { a: { type: "array" } }, type: "object" };
  const first = { profileVersion: 1, capabilities: undefined, families: { queue: ["comfy.jobs"] } };
  const tools = profileOf([{ name: "comfy.jobs", description: "Counts.", does: "queue", inputSchema }], first);
  const { trials } = await run({ models: "baseline:idle", suite: "ladder@2", scenarios: "queue", tools });
  expect(trials[0].cohort.key).toBe("6590c5389cb4b1dd");
});

test("a folder of version 2 records opens whole, and its killed trial resumes", async () => {
  const { out, boards, lines } = await run({ out: stored("results", "v2"), resume: "true" });
  expect(recordsIn(out).map(({ recordVersion }) => recordVersion)).toEqual([2, RECORD_VERSION]);
  expect(lines.filter((line) => line.includes("cannot be read"))).toEqual([]);
  expect(boards).toMatchObject([{ cohort: { suiteVersion: 2 }, trials: [{ total: 20 }, { total: 20 }] }]);
});

test("a version 2 envelope verifies, in the cohort that it always had", async () => {
  const { trial } = await verifyEnvelope(readFileSync(filesIn(stored("results", "v2"), "signed")[0]));
  expect(trial).toMatchObject({ total: 20, cohort: { key: "015e2dff34e55a55" }, row: "55c0b303ff54b926" });
});

test("a hub database with milestones opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub.sqlite", "v2"));
  const board = await hub.json("/v1/leaderboard");
  expect(board.rows[0].milestones[0]).toEqual({ name: "called a tool", met: 10, attempts: 10, share: 1 });
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 1, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});

test("the README's leaderboard is the one that its signed records give", async () => {
  const out = scratch();
  for (const path of filesIn(ROOT, "docs/results/signed"))
    await saveRecord(out, (await verifyEnvelope(readFileSync(path))).record);
  await rebuildReports(out, () => {});
  const wordsOf = (...path) => readFileSync(join(...path), "utf8").match(/<title>.*<\/desc>/)[0];
  for (const name of ["leaderboard-light.svg", "leaderboard-dark.svg"])
    expect(wordsOf(ROOT, "docs", name)).toBe(wordsOf(out, name));
});

test("small models' records of horizon verify, with the totals that the manual gives", async () => {
  const verified = filesIn(ROOT, "docs/results/horizon").map((path) => verifyEnvelope(readFileSync(path)));
  const totals = (await Promise.all(verified)).map(({ trial }) => [trial.model.name, trial.total]);
  expect(Object.fromEntries(totals)).toEqual({ "granite3.3:2b-q4_0": 2, "smollm2:1.7b-q4_0": 0, "smollm3:3b-q4_0": 2 });
});

test("a small model that made only the first job of two is told so", async () => {
  const path = filesIn(ROOT, "docs/results/signed").find((file) => basename(file).startsWith("granite"));
  const { result } = (await verifyEnvelope(readFileSync(path))).record.attempts.at(-1);
  expect(result).toMatchObject({ verdict: "PARTIAL", reason: "no second render followed the first" });
});

// The version 3 samples were recorded on a real ComfyUI.

test("a suite folder keeps its version, and its results their cohort", async () => {
  const root = stored("", "v3");
  const { boards, lines } = await run({ out: join(root, "results"), models: "baseline:idle" });
  expect(lines.filter((line) => line.includes("cannot be read"))).toEqual([]);
  expect(boards).toMatchObject([
    { cohort: { key: "b09ddee2926f0cc3", suiteVersion: "5fdbfd71c7ad" }, trials: [{ total: 6 }] },
    { cohort: { kind: "sandbox", suiteVersion: "5fdbfd71c7ad" }, trials: [{ total: 0 }] },
  ]);
  const { trial } = await verifyEnvelope(readFileSync(filesIn(root, "results/signed")[0]));
  expect(trial).toMatchObject({ total: 6, cohort: { key: "b09ddee2926f0cc3" } });
});

test("a hub database with a suite folder's cohort opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub.sqlite", "v3"));
  const board = await hub.json("/v1/leaderboard?cohort=b09ddee2926f0cc3");
  expect(board.rows).toMatchObject([{ score: 6 }]);
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 1, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard?cohort=b09ddee2926f0cc3")).toEqual(board);
});

test("no near miss in the workshop passes, and each reason says what differs", async () => {
  const { trial } = await verifyEnvelope(readFileSync(stored("near-misses.json", "v3")));
  expect(trial.results.map(({ verdict, reason }) => `${verdict} ${reason}`)).toEqual(
    [
      /^FAIL .*all over.*strength_model .* is 0.5 where the reference has 0.6/,
      /^FAIL .*upscale_method .* is "nearest-exact"/,
      /^PARTIAL 3 of 4 pictures are wrong/,
      /^FAIL .*comes from VAEDecode, where the reference has ImageCompositeMasked/,
      /^FAIL .*in the 112 x 64 region at x 52, y 52/,
      /^PARTIAL 4 of 5 turns right; turn 3: .*in the 80 x 48 region/,
      /^PARTIAL 4 of 5 pictures are wrong/,
    ].map((reason) => expect.stringMatching(reason)),
  );
});

test("a strong model's own graphs pass the workshop, as its signed records say", async () => {
  const verified = filesIn(ROOT, "docs/results/workshop").map((path) => verifyEnvelope(readFileSync(path)));
  expect((await Promise.all(verified)).map(({ trial }) => `${trial.total}/${trial.max}`)).toEqual(["58/58", "58/58"]);
});

// The version 4 samples were recorded on a real ComfyUI too.

test("an agent's folder opens, and its envelope verifies in the cohort that it always had", async () => {
  const out = stored("results", "v4");
  const expected = { total: 4, cohort: { key: "23c45478acc046d1", agent: true } };
  expect((await rebuildReports(out, expect.unreachable)).trials).toMatchObject([expected]);
  expect((await verifyEnvelope(readFileSync(filesIn(out, "signed")[0]))).trial).toMatchObject(expected);
});

test("a hub database with an agent's cohort opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub.sqlite", "v4"));
  const board = await hub.json("/v1/leaderboard");
  expect(board).toMatchObject({ cohort: { agent: true }, rows: [{ model: "two-tasks", score: 4 }] });
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 1, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});

test("a profile with a workspace and a URL opens whole", async () => {
  const path = stored("profile.json", "v4");
  expect(await readProfile(path)).toMatchObject(readJson(path));
});

test("a hub database with ranked rows and stored verdicts opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub.sqlite", "v5"));
  const board = await hub.json("/v1/leaderboard");
  expect(board).toMatchObject({
    rows: [
      { model: "slate:8b", score: 19, status: "reproduced" },
      { model: "pebble:4b", score: 18 },
    ],
    suspectScenarios: ["queue"],
  });
  expect(await hub.text("/badge.svg?model=slate:8b&owner=github:1")).toContain("18/20");
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 3, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});

test("a hub database with compared rows and the causes of failures opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub.sqlite", "v6"));
  const told = async () => textOf(await hub.text("/model?model=slate-8b@q4_k_m"));
  const before = await told();
  expect(before).toMatch(/1 × called no tool.*Against Q8_0: -2/);
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 2, changed: [], unreadable: [] });
  expect(await told()).toBe(before.replace(/^A rebuild is due.*?out of date\. /, ""));
});

test("a script that led a released hub's board comes last once that is migrated", async () => {
  const file = stored("hub.sqlite", "v6");
  const client = createClient({ url: pathToFileURL(file).href });
  await client.executeMultiple(`
    update submissions set model = json_set(model, '$.api', 'baseline') where name like '%q8_0%';
    update ranked set figures = json_set(figures, '$.model.api', 'baseline') where name like '%q8_0%'`);
  client.close();
  const hub = await openStore(file);
  expect((await hub.json("/v1/leaderboard?q=slate")).rows).toMatchObject([
    { model: "slate-8b@q4_k_m", rank: 1 },
    { model: "slate-8b@q8_0", rank: null },
  ]);
});

test("a hub database with a horizon and a script's row opens, before and after a rebuild", async () => {
  const hub = await openStore(stored("hub-horizon.sqlite", "v7"));
  const board = await hub.json("/v1/leaderboard");
  expect(board.rows).toMatchObject([{ model: "baseline:slipper", rank: null, score: 6, horizon: { size: 1 } }]);
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 1, changed: [], unreadable: [] });
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});

test("a folder of version 5 records opens, and its envelope verifies in the cohort that it always had", async () => {
  const out = stored("results", "v7");
  const expected = { total: 6, cohort: { key: "015e2dff34e55a55", surface: "direct" } };
  expect((await rebuildReports(out, expect.unreachable)).trials).toMatchObject([expected]);
  expect((await verifyEnvelope(readFileSync(filesIn(out, "signed")[0]))).trial).toMatchObject(expected);
});

// Recorded on a real ComfyUI, by a scripted agent whose last seed is one too low.

test("a record with clips, computations and tolerances opens whole, with its verdicts", async () => {
  const { record, trial } = await verifyEnvelope(readFileSync(stored("clips.json", "v7")));
  expect(trial.results.map(({ verdict }) => verdict)).toEqual(["PASS", "PASS", "FAIL"]);
  const [withSound, , animation] = record.attempts.map(({ evidence }) => evidence);
  expect(withSound.pictures).toMatchObject({
    given: [{ name: "in.mp4", frames: 8 }],
    asked: [[{ computation: expect.any(String), clip: { fps: 16, format: "mp4", sound: expect.any(String) } }]],
  });
  expect(animation.pictures.tolerances).toEqual([{ largest: 4, mean: 0.5 }]);
  expect(animation.jobs[0].images).toMatchObject([{ frames: 5, nearest: [{ frame: 1, share: 1 }] }]);
});

// Recorded on the sandbox, by a script that gets one thing wrong from a certain size on.

test("a record with the early stop opens whole, and merges only while it keeps the rule", async () => {
  const { record, trial } = await verifyEnvelope(readFileSync(stored("horizon.json", "v7")));
  expect(trial).toMatchObject({ complete: true, total: 6, max: 48, cohort: { key: "0e473f0d0f809c70" } });
  expect(trial.results.map(({ share }) => share)).toEqual([1, 0.5, 0.5, 1, 1, 0.75, 0.875, 0, 0]);

  const from = scratch();
  await saveRecord(from, record);
  await saveRecord(from, { ...record, revision: 2, attempts: record.attempts.toSpliced(1, 1) });
  const { output } = await cli(["merge", from, "--out", scratch()]);
  expect(output).toContain("build-4 was played out of turn");
  expect(output).toContain("baseline:slipper: 6/48 (horizon 1,");
});
