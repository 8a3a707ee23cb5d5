import fs, { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cli, everythingIn, filesIn, readJson, recordsIn, run, scratch } from "../../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../../test/support/folders.ts";
import { COMPACT, FULL, TOTALS } from "../../../test/support/original.ts";
import { failure, fakeProvider, openAiReply, queueReader } from "../../../test/support/provider.ts";
import { startSandbox } from "../../comfy/sandbox/sandbox.ts";
import { importOriginal } from "./imports.ts";
import { rebuildReports } from "./reports.ts";
import { signFolder } from "./signing.ts";

const ORACLE = { models: "baseline:oracle", scenarios: "health,queue" };
const flags = (typed) => Object.entries(typed).flatMap(([name, value]) => [`--${name}`, value]);
/** How many times each task was begun. */
const starts = ({ chats }) =>
  Object.values(
    Object.groupBy(
      chats.filter(({ messages }) => messages.length === 2),
      ({ messages }) => messages[1].content,
    ),
  ).map((group) => group.length);

describe("the folder", () => {
  test("merges invocations: models share its seed, and new trials continue after a model's last", async () => {
    const { out } = await run({ ...ORACLE, trials: "2" });
    await run({ ...ORACLE, models: "baseline:idle,baseline:oracle", out });
    const { seed } = readJson(out, "folder.json");
    expect(
      recordsIn(out)
        .map((record) => `${record.model.name} ${record.seed - seed}`)
        .sort(),
    ).toEqual(["baseline:idle 0", "baseline:oracle 0", "baseline:oracle 1", "baseline:oracle 2"]);
  });

  test("counts a repeated seed once, and says so", async () => {
    const typed = { models: "baseline:idle", suite: suiteFolder(BOAT), seed: "3", out: scratch() };
    for (const _ of [1, 2, 3]) await run(typed);
    expect(readJson(typed.out, "arena-results.json").leaderboard).toMatchObject([
      { interval: null, runs: { seeds: [3] } },
    ]);
    expect(readFileSync(join(typed.out, "arena-report.md"), "utf8")).toContain("2 trials not counted");
  });

  test("a damaged file is named, left untouched, and holds nothing up", async () => {
    const { out } = await run({ ...ORACLE, trials: "2" });
    const damaged = [filesIn(out, "runs")[0], join(out, "arena-results.json"), join(out, "folder.json")];
    for (const path of damaged) writeFileSync(path, '{"cut sho');
    const { lines } = await run({ ...ORACLE, out });
    for (const path of damaged) {
      expect(readFileSync(path, "utf8")).toEqual('{"cut sho');
      expect(lines.join()).toContain(`${path} cannot be read`);
    }
    expect(readJson(out, "arena-results.new.json").leaderboard[0].runs.incomplete).toBe(2);
  });

  test("file names work on Windows, whatever the model is called", async () => {
    const provider = await fakeProvider(queueReader(), {
      models: ["CON", "con", "../../a:b*?<>|.", "模型", `hf.co/${"x".repeat(180)}`],
    });
    const { out } = await run({ ...provider.openai, scenarios: "queue" });
    expect(filesIn(out, "runs").map((path) => path.slice(out.length + 6))).toEqual(
      Array(5).fill(expect.stringMatching(/^[a-z0-9-]{1,48}-\d+-[0-9a-f]{8}\.json$/)),
    );
  });

  test("no key, URL credential or home path reaches a file or the log", async () => {
    const key = "sk-planted-0123456789";
    const leak = `${key} ${join(homedir(), "notes")} http://me:planted-password@host/`;
    const provider = await fakeProvider(
      [failure(500, { error: leak }, { "retry-after": "0" }), openAiReply({ content: leak })],
      { key },
    );
    const sandbox = await startSandbox();
    onTestFinished(sandbox.close);
    const out = scratch();
    const typed = {
      ...provider.openai,
      scenarios: "queue",
      out,
      comfyui: sandbox.url.replace("//", "//me:planted-password@"),
      extra: '{"api_token": "planted-extra"}',
    };
    const { output } = await cli(["run", ...flags(typed)], {
      env: { ARENA_API_KEY: key, OPENAI_ORG_ID: "planted-org" },
    });
    const payloads = (await signFolder(out, () => {})).signed.map(({ path }) => atob(readJson(path).payload));
    const everything = [output, everythingIn(out), ...payloads].join();
    expect(recordsIn(out)[0].attempts[0].finalAnswer).toContain("[redacted]");
    expect(everything).not.toContain("planted");
    expect(everything).not.toContain(join(homedir(), "notes"));
    expect(provider.headers[0].get("openai-organization")).toBeNull();
  });
});

describe("--resume", () => {
  test("retries ERRORs alone, in a record that supersedes the incomplete one", async () => {
    let isDown = true;
    const provider = await fakeProvider((body, dialect) =>
      isDown && body.messages[1].content.includes("registry") ? failure(400, "no")() : queueReader()(body, dialect),
    );
    const { out, trials } = await run(provider.openai);
    const [sealed] = recordsIn(out);
    isDown = false;
    const resumed = await run({ out, resume: "true" });
    expect(trials).toMatchObject([{ complete: false, max: 18 }]);
    expect(resumed.trials).toMatchObject([{ complete: true, max: 20, id: sealed.id }]);
    expect(starts(provider)).toEqual([1, 1, 2, 1, 1, 1, 1, 1, 1, 1]);
    expect(recordsIn(out)).toContainEqual(sealed);
    expect((await signFolder(out, () => {})).signed).toMatchObject([{ path: expect.stringContaining("-r2.json") }]);
  });

  test("names another run's unfinished trials, and gives them none of the last run's extent", async () => {
    const provider = await fakeProvider(queueReader(), { models: ["a", "b"] });
    const typed = { ...provider.openai, scenarios: "health,queue", out: scratch() };
    await run({ ...typed, models: "a", "max-tokens": "200" });
    await run({ ...typed, models: "b", trials: "3" });
    expect((await run({ out: typed.out, resume: "true" })).lines.join()).toContain("a has unfinished trials");
    expect((await run({ out: typed.out, resume: "true", models: "a" })).trials).toMatchObject([{ owed: 0 }]);
  });

  test("after a full disk", async () => {
    const provider = await fakeProvider(queueReader());
    const out = scratch();
    const { rename } = fs;
    let writesLeft = 5;
    const full = vi.spyOn(fs, "rename").mockImplementation((from, to, done) => {
      if (writesLeft-- > 0) rename(from, to, done);
      else done(Object.assign(new Error("full"), { code: "ENOSPC" }));
    });
    await expect(run({ ...provider.openai, out })).rejects.toThrow(/disk is full.*--resume/);
    full.mockRestore();
    expect((await run({ out, resume: "true" })).trials).toMatchObject([{ complete: true }]);
    // Only the attempt that could not be written is played again.
    expect(starts(provider).toSorted()).toEqual([...Array(9).fill(1), 2]);
  });

  test("takes no program, and no address for a key, from a folder", async () => {
    const out = scratch();
    const lastRun = { tools: "./theirs.json", "base-url": "http://127.0.0.1:1" };
    writeFileSync(join(out, "folder.json"), JSON.stringify({ folderVersion: 1, seed: 1, lastRun }));
    await expect(run({ out, resume: "true" }, { env: { ARENA_API_KEY: "k" } })).rejects.toThrow(
      /pass --tools .* and --base-url/,
    );
  });
});

describe("the original arena's results", () => {
  const bytes = (file) => Buffer.from(JSON.stringify(file));

  test("each shape is its own unverified cohort, and importing twice changes nothing", async () => {
    const out = scratch();
    for (const file of [COMPACT, FULL, TOTALS, COMPACT]) await importOriginal(out, bytes(file));
    await rebuildReports(out, () => {});
    const entries = readJson(out, "arena-results.json").leaderboard.map(({ model, kind, total, max, rank, runs }) =>
      [model, kind, total, max, rank, runs.totals].join(),
    );
    // An endpoint's failure is not held against flint.
    expect(entries.sort()).toEqual([
      "acme/slate,imported,19,20,1,19",
      "acme/slate,imported,20,20,1,20",
      "flint:2b,imported,18,18,,",
      "slate:8b,imported,19,20,1,19,17,18",
    ]);
    expect(readFileSync(join(out, "arena-report.md"), "utf8")).toMatch(/not directly comparable[\s\S]*unverified/);
  });

  test("a file that has gained a run adds only that run", async () => {
    const out = scratch();
    const grown = { ...COMPACT, leaderboard: [{ ...COMPACT.leaderboard[0], runs: { totals: [17, 19, 18, 17] } }] };
    for (const file of [COMPACT, grown]) await importOriginal(out, bytes(file));
    expect((await rebuildReports(out, () => {})).trials.map(({ total }) => total).sort()).toEqual([17, 17, 18, 19]);
  });

  test("a file in UTF-16 is imported, and one in another encoding is refused", async () => {
    const [out, text] = [scratch(), JSON.stringify(COMPACT).replace("slate", "slaté")];
    const path = join(scratch(), "arena-results.json");
    writeFileSync(path, text, "latin1");
    expect((await cli(["import", path, "--out", out])).stderr).toContain("not text in UTF-8");
    writeFileSync(path, `\ufeff${text}`, "utf16le");
    await cli(["import", path, "--out", out]);
    expect(readJson(out, "arena-results.json").leaderboard).toMatchObject([{ model: "slaté:8b" }]);
  });

  test("a file that an earlier release kept with invalid bytes still opens", async () => {
    const out = scratch();
    mkdirSync(join(out, "imported"));
    writeFileSync(join(out, "imported", "a.json"), JSON.stringify(COMPACT).replace("slate", "slaté"), "latin1");
    expect((await rebuildReports(out, expect.unreachable)).trials).toHaveLength(3);
  });

  test("a run in the original's folder keeps its data", async () => {
    const out = scratch();
    writeFileSync(join(out, "arena-results.json"), bytes(COMPACT));
    writeFileSync(join(out, "arena-report.md"), "the old report");
    await run({ ...ORACLE, out });
    expect(filesIn(out, "imported").map((path) => readFileSync(path, "utf8"))).toEqual([
      JSON.stringify(COMPACT),
      "the old report",
    ]);
    expect(readJson(out, "arena-results.json").leaderboard.map(({ model }) => model)).toEqual([
      "baseline:oracle",
      "slate:8b",
    ]);
  });

  test.each([
    [{ leaderboard: [] }, /scenarios/],
    [{ ...TOTALS, leaderboard: [{ model: "a", total: 21, max: 20 }] }, /above its maximum/],
    [{ resultsVersion: 1 }, /Comfy Arena wrote this file/],
  ])("anything else is refused, and nothing is kept (%#)", async (file, message) => {
    const out = scratch();
    await expect(importOriginal(out, bytes(file))).rejects.toThrow(message);
    expect(existsSync(join(out, "imported"))).toBe(false);
  });
});
