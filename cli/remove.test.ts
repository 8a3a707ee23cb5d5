import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { hold } from "../core/store/results/files.ts";
import { findTrials } from "../core/store/results/find-trials.ts";
import { listStoredTrials } from "../core/store/results/holdings.ts";
import { mergeFolders } from "../core/store/results/merge.ts";
import { picturePath } from "../core/store/results/pictures.ts";
import { removeTrials } from "../core/store/results/remove.ts";
import { signFolder } from "../core/store/results/signing.ts";
import { cli, everythingIn, filesIn, ROOT, readJson, recordsIn, run, scratch } from "../test/support/arena.ts";
import { BOAT, boat, suiteFolder } from "../test/support/folders.ts";
import { openHub, TOKEN } from "../test/support/hub.ts";
import { failure, fakeProvider, queueReader } from "../test/support/provider.ts";

const ignore = () => {};
const listing = (out) => readdirSync(out, { recursive: true }).sort();

/** Two signed trials each of two models. */
async function signedFolder() {
  const { out } = await run({ models: "baseline:idle,baseline:oracle", scenarios: "queue", trials: "2", seed: "1" });
  await signFolder(out, ignore);
  return out;
}

const find = async (out, word, narrowing = {}) => findTrials(out, await listStoredTrials(out), word, narrowing);
async function remove(out, word, narrowing, warn = expect.unreachable) {
  const keys = (await find(out, word, narrowing)).map(({ key }) => key);
  return removeTrials(out, keys, warn);
}

function copyOf(version) {
  const out = scratch();
  cpSync(join(ROOT, "test/stored", version, "results"), out, { recursive: true });
  return out;
}

test("removing a model leaves no trace of it, whatever the environment names", async () => {
  const out = await signedFolder();
  const env = { ARENA_MODELS: "baseline:oracle", ARENA_SEED: "1" };
  const ran = await cli(["remove", "Baseline:Idle", "--yes", "--out", out], { env });
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining("Removed 2 trials") });
  expect(listing(out).filter((name) => name.includes("idle"))).toEqual([]);
  expect(readJson(out, "arena-results.json").leaderboard.map(({ model }) => model)).toEqual(["baseline:oracle"]);
  expect(filesIn(out, "signed")).toHaveLength(2);
});

test.each([
  ["one word is wrong", ["baseline:idle", "nobody", "--yes"], 2],
  ["a word is empty", ["", "--yes"], 2],
  ["a word is the folder's own", ["runs", "--yes"], 2],
  ["no trial has the seed", ["baseline:idle", "--seed", "3", "--yes"], 2],
  ["there is no terminal and no --yes", ["baseline:idle"], 2],
  ["it is a dry run", ["baseline:idle", "--dry-run", "--yes"], 0],
])("nothing changes where %s", async (_case, words, code) => {
  const out = await signedFolder();
  const before = everythingIn(out);
  expect((await cli(["remove", ...words, "--out", out])).code).toBe(code);
  expect(everythingIn(out)).toBe(before);
});

test("each trial is listed with its score, state and date", async () => {
  const { out } = await run({ models: "baseline:oracle", suite: suiteFolder(BOAT), seed: "1" });
  await run({ models: "baseline:oracle", suite: "ladder", scenarios: "queue", seed: "1", out });
  const { stdout } = await cli(["remove", "baseline:oracle", "--dry-run", "--out", out]);
  expect(stdout).toMatch(/seed 1, 2\/2, complete, started \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC.*studio/);
  expect(stdout).toMatch(/seed 1, 2\/2, incomplete, started .*ladder/);
});

test("one trial is named by its id, the start of that, a file, or its model and seed", async () => {
  const out = await signedFolder();
  const [path] = filesIn(out, "runs");
  const { id } = readJson(path);
  const name = basename(path);
  for (const word of [id, id.slice(0, 8).toUpperCase(), path, name, basename(name, ".json"), `signed/${name}`])
    expect(await find(out, word), word).toMatchObject([{ key: id }]);
  expect(await find(out, "baseline:idle", { seed: 1 })).toMatchObject([{ key: id }]);
});

test("a path into another folder names nothing in this one", async () => {
  const [out, other] = [copyOf("v4"), copyOf("v4")];
  await expect(find(out, filesIn(other, "runs")[0])).rejects.toThrow("has no trial");
});

test("the start of two ids is refused", async () => {
  const out = await signedFolder();
  for (const path of filesIn(out, "runs")) {
    const record = readJson(path);
    writeFileSync(path, JSON.stringify({ ...record, id: `abcd${record.id.slice(4)}` }));
  }
  await expect(find(out, "abcd")).rejects.toThrow("more than one trial");
});

test("a name with two rows is refused, and a row's key takes only its own", async () => {
  const { ollama } = await fakeProvider(queueReader());
  const { out } = await run({ ...ollama, scenarios: "queue" });
  await run({ ...ollama, scenarios: "queue", temperature: "0.7", out });
  const { choices } = await find(out, "pebble:4b").catch((error) => error);
  await remove(out, choices.find((line) => line.includes("temperature 0.7")).slice(0, 16));
  expect(recordsIn(out).map(({ model }) => model.sampling.temperature)).toEqual([0]);
});

test("weights that were played under two names go whole, by either name", async () => {
  const tags = () => Response.json({ models: ["short", "long"].map((name) => ({ name, digest: "abc" })) });
  const route = (path) => (path === "/api/tags" ? tags() : undefined);
  const { ollama } = await fakeProvider(queueReader(), { models: ["short", "long"], route, ps: { digest: "abc" } });
  const { out } = await run({ ...ollama, models: "short", scenarios: "queue", seed: "1" });
  await run({ ...ollama, models: "long", scenarios: "queue", seed: "2", out });
  expect(await find(out, "long")).toHaveLength(2);
});

test("every revision goes, and a damaged file that is named after the trial", async () => {
  let isDown = true;
  const { ollama } = await fakeProvider((...asked) => (isDown ? failure(500, "down")() : queueReader()(...asked)));
  const { out } = await run({ ...ollama, scenarios: "queue" });
  await signFolder(out, ignore);
  isDown = false;
  await run({ out, resume: "true" });
  await signFolder(out, ignore);
  expect(filesIn(out, "signed")).toHaveLength(2);
  writeFileSync(filesIn(out, "signed")[0], "{");
  await remove(out, basename(filesIn(out, "runs")[0]));
  expect(["runs", "signed", "transcripts"].flatMap((name) => filesIn(out, name))).toEqual([]);
});

test("a record that cannot be read goes by its file's name, with its transcripts", async () => {
  const { out } = await run({ models: "baseline:idle", scenarios: "queue" });
  const [path] = filesIn(out, "runs");
  writeFileSync(path, "{");
  await remove(out, path);
  expect([...filesIn(out, "runs"), ...filesIn(out, "transcripts")]).toEqual([]);
});

test("a model's unfinished trial goes from the journal, and imported results stay", async () => {
  const out = copyOf("v1");
  await remove(out, "baseline:oracle");
  expect([...filesIn(out, "journal"), ...filesIn(out, "runs")]).toEqual([]);
  await expect(find(out, "acme/slate")).rejects.toThrow("only imported results");
});

describe("pictures", () => {
  /** Two trials of the oracle, each with its own picture, and a model that was asked for the first. */
  async function pictured() {
    const { out } = await run({ models: "baseline:oracle,baseline:idle", suite: suiteFolder(BOAT), seed: "1" });
    const other = suiteFolder({ ...BOAT, "boat/solution.json": boat({ seed: 2 }) });
    await run({ models: "baseline:oracle", suite: other, seed: "2", out });
    return out;
  }

  test("go with the last trial that names them", async () => {
    const out = await pictured();
    await remove(out, "baseline:oracle");
    const [{ pixels }] = recordsIn(out)[0].attempts[0].evidence.pictures.asked[0];
    expect(readdirSync(join(out, "pictures"))).toEqual([`${pixels.slice(0, 20)}.png`]);
    await remove(out, "baseline:idle");
    expect(filesIn(out, "pictures")).toEqual([]);
  });

  test("of a clip go with its list", async () => {
    const { out } = await run({ models: "baseline:oracle", suite: suiteFolder(BOAT) });
    const [path] = filesIn(out, "runs");
    const record = readJson(path);
    const clip = { name: "clip.mp4", width: 8, height: 8, pixels: "c".repeat(64), frames: 1 };
    record.attempts[0].evidence.pictures.given.push(clip);
    writeFileSync(path, JSON.stringify(record));
    writeFileSync(join(out, picturePath(clip)), JSON.stringify(["f".repeat(64)]));
    writeFileSync(join(out, picturePath({ pixels: "f".repeat(64) })), "");
    await remove(out, "baseline:oracle");
    expect(filesIn(out, "pictures")).toEqual([]);
  });

  test("stay while a record that cannot be read may name them", async () => {
    const [out, warnings] = [await pictured(), []];
    writeFileSync(filesIn(out, "runs")[0], "{");
    await remove(out, "baseline:oracle", {}, (line) => warnings.push(line));
    expect(filesIn(out, "pictures")).toHaveLength(2);
    expect(warnings).toEqual([expect.stringContaining("pictures are kept")]);
  });

  test("are never looked for outside pictures/", async () => {
    const out = copyOf("v3");
    const [path] = filesIn(out, "runs");
    const record = readJson(path);
    record.attempts[0].evidence.pictures.given.push({ name: "x", width: 1, height: 1, pixels: "../mine" });
    writeFileSync(path, JSON.stringify(record));
    writeFileSync(join(out, "mine.png"), "");
    await remove(out, record.id);
    expect(existsSync(join(out, "mine.png"))).toBe(true);
  });
});

describe("a trial's lock", () => {
  const lockOf = (out) => join(out, "journal", basename(filesIn(out, "journal")[0]));

  test("that a run holds stops the removal", async () => {
    const out = copyOf("v2");
    const release = await hold(lockOf(out), 0);
    const before = listing(out);
    await expect(remove(out, "baseline:oracle", { seed: 1 })).rejects.toThrow("A run is under way");
    expect(listing(out)).toEqual(before);
    await release();
  });

  test("that a killed run left does not", async () => {
    const out = copyOf("v2");
    const lock = `${lockOf(out)}.lock`;
    mkdirSync(lock);
    utimesSync(lock, 1, 1);
    await remove(out, "baseline:oracle");
    expect(filesIn(out, "journal")).toEqual([]);
  });
});

describe("an envelope", () => {
  const signedIds = async (out) => (await signFolder(out, ignore)).signed.map(({ id }) => id);

  function envelopesAlone() {
    const out = scratch();
    cpSync(join(ROOT, "test/stored/v1/results/signed"), join(out, "signed"), { recursive: true });
    return out;
  }

  test("whose record was deleted by hand is named, and not sent", async () => {
    const [out, hub] = [await signedFolder(), await openHub()];
    const [path] = filesIn(out, "runs");
    rmSync(path);
    const ran = await cli(["submit", "--hub", hub.url, "--out", out], { env: { ARENA_HUB_TOKEN: TOKEN } });
    expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining("3 records on the hub") });
    expect(ran.stdout).not.toContain(basename(path));
    expect(ran.stderr).toContain(`${basename(path)} is left out`);
  });

  test("is not sent once all of runs/ and transcripts/ was deleted", async () => {
    const out = await signedFolder();
    for (const name of ["runs", "transcripts"]) rmSync(join(out, name), { recursive: true });
    expect(await signedIds(out)).toEqual([]);
  });

  test("whose record was deleted does not come back through a merge", async () => {
    const [source, out] = [await signedFolder(), scratch()];
    rmSync(filesIn(source, "runs")[0]);
    await mergeFolders(out, [source], expect.unreachable);
    expect(await signedIds(out)).toHaveLength(3);
  });

  test("in a folder of envelopes alone is sent", async () => {
    expect(await signedIds(envelopesAlone())).toHaveLength(1);
  });

  test.each([
    ["from", (alone, full) => [full, alone]],
    ["into", (alone, full) => [alone, full]],
  ])("is still sent, unchanged, after a merge %s such a folder", async (_way, order) => {
    const alone = envelopesAlone();
    const [{ digest }] = (await signFolder(alone, expect.unreachable)).signed;
    const [out, source] = order(alone, await signedFolder());
    await mergeFolders(out, [source, source], expect.unreachable);
    expect(filesIn(out, "runs")).toHaveLength(5);
    expect((await signFolder(out, expect.unreachable)).signed.map((item) => item.digest)).toContain(digest);
  });
});
