import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { envelopeOf, vary } from "../../../bench/synthetic.ts";
import { ODD_IDS } from "../../../test/suites/sprawl/index.ts";
import "../../../test/suites/starter/index.ts";
import { exec, filesIn, openArena, readJson, recordsIn, run, scratch } from "../../../test/support/arena.ts";
import { openHub, rebuild } from "../../../test/support/hub.ts";
import { fakeProvider, openAiReply, queueReader, wireCall } from "../../../test/support/provider.ts";
import { verifyEnvelope, verifyUpload } from "../../ranking/verify.ts";
import { MAX_ENVELOPE_BYTES } from "../../record/fit.ts";
import { parseSettings } from "../../run/settings.ts";
import { signFolder } from "../../store/results/signing.ts";
import { readProfile } from "../../tools/profile.ts";
import { profileFor } from "../../tools/roles.ts";
import { call, render } from "../moves.ts";
import { DEFAULT_SUITE, registerSuite, suiteCalled } from "./catalog.ts";

// Two suites that nothing outside their own folders knows.

const textOf = (...path) => readFileSync(join(...path), "utf8");

test.each([
  ["starter", "starter@1", 3],
  ["sprawl", "sprawl@7", 60],
])("%s runs, reports, draws, signs and ranks", async (suite, label, size) => {
  const { out } = await run({ suite, models: "baseline:oracle,baseline:bluffer" });
  const max = 2 * size;
  const results = readJson(out, "arena-results.json");
  expect(results.scenarios).toHaveLength(size);
  expect(results.leaderboard).toMatchObject([
    { total: max, max },
    { total: 0, max },
  ]);
  expect(textOf(out, "arena-report.md")).toContain(`**${max}/${max}**`);
  expect(textOf(out, "arena-report.md")).toContain(label);
  expect(textOf(out, "leaderboard-light.svg")).toContain(label);
  expect(filesIn(filesIn(out, "transcripts")[0])).toHaveLength(size);

  for (const { path } of (await signFolder(out, () => {})).signed)
    expect((await verifyEnvelope(readFileSync(path))).trial).toMatchObject({ complete: true, max });

  const hub = await openHub();
  for (const record of recordsIn(out)) expect((await hub.upload(record)).status).toBe(201);
  const board = await hub.json("/v1/leaderboard");
  expect(board.rows).toMatchObject([
    { score: max, best: max },
    { score: 0, best: 0 },
  ]);
  expect(board.rows[0].cells.map(({ passes }) => passes)).toEqual(Array(size).fill(1));
  expect(await hub.text("/leaderboard.svg")).toContain(`${max}/${max}`);
  await rebuild(hub);
  expect(await hub.json("/v1/leaderboard")).toEqual(board);
});

test("a suite brings its own prompt, reminders, limits and tools", async () => {
  const [record] = recordsIn((await run({ suite: "starter", models: "baseline:idle" })).out);
  const told = record.attempts[0].transcript.filter(({ role }) => ["system", "nudge"].includes(role));
  expect(record).toMatchObject({ limits: { maxRounds: 8, maxNudges: 1 }, surface: { name: "direct" } });
  expect(told.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Do the user's task/),
    "Call a tool first.",
    `Fill in all of this:\n{"prompt_id": "<the job's id>"}`,
  ]);
});

test("the CLI plays a suite that is imported before it", async () => {
  const args = ["--import", "./test/suites/starter/index.ts", "cli/main.ts", "doctor", "--suite", "starter"];
  const { stdout } = await exec(process.execPath, [...args, "--comfyui", "sandbox", "--models", "baseline:idle"]);
  expect(stdout).toContain("The oracle scored 6/6 on starter@1.");
});

test("a suite's own check gives its own reason", async () => {
  const { play, close } = await openArena({ suite: "starter" });
  onTestFinished(close);
  const { result } = await play("batch", function* ({ count: _count, ...params }) {
    return { prompt_id: yield* render(params) };
  });
  expect(result).toMatchObject({ verdict: "PARTIAL", reason: expect.stringContaining("saved 1 images") });
});

describe("odd ids", () => {
  test("stay text and stay apart, in files, the report and the hub's pages", async () => {
    const { out } = await run({ suite: "sprawl", models: "baseline:oracle" });
    const names = filesIn(filesIn(out, "transcripts")[0]).map((path) => path.replace(/^.*[\\/]/, ""));
    expect(names.filter((name) => !/^[a-z0-9_-]+\.json$/.test(name) || name === "con.json")).toEqual([]);
    expect(textOf(out, "arena-report.md")).toContain(String.raw`| a\|b &lt;i&gt;\*c\*&lt;/i&gt; | PASS |`);

    const hub = await openHub();
    const fails = Object.fromEntries(ODD_IDS.map((id) => [id, "lure"]));
    for (const [index, name] of ["a", "b"].entries())
      await hub.upload(vary(recordsIn(out)[0], { model: { name }, fails }), index + 1);
    const { suspectScenarios } = await hub.json("/v1/leaderboard");
    expect(suspectScenarios.toSorted()).toEqual(ODD_IDS.toSorted());
    for (const page of ["/", "/suspects", "/model?model=a"]) expect(await hub.text(page)).not.toContain("<i>");
  });

  test.each([
    ["two words, Case", ["Case", "two words"]],
    ["a,b", ["a,b"]],
    ["TASK-2 task-1", ["task-1", "task-2"]],
  ])("--scenarios %s", (scenarios, ids) => {
    expect(parseSettings({ suite: "sprawl", scenarios }, {}).scenarios.map(({ id }) => id)).toEqual(ids);
  });
});

describe("a large suite", () => {
  test("resumes", async () => {
    const provider = await fakeProvider(queueReader());
    const { out, trials } = await run({ ...provider.openai, suite: "sprawl", "max-tokens": "1000" });
    expect(trials).toMatchObject([{ complete: false }]);
    expect((await run({ out, resume: "true", "max-tokens": "1000000" })).trials).toMatchObject([{ total: 114 }]);
  });

  test("fits an envelope, however much a model writes", async () => {
    const huge = "\u0001界".repeat(1_500);
    const calls = Array.from({ length: 30 }, (_, index) =>
      wireCall({ name: huge, arguments: { huge } }, `${index}${huge}`),
    );
    const provider = await fakeProvider(({ messages }) =>
      openAiReply({ content: huge.repeat(6), tool_calls: messages.length === 2 ? calls : undefined }),
    );
    const [record] = recordsIn((await run({ ...provider.openai, suite: "sprawl", "max-rounds": "2" })).out);
    expect(record.attempts).toHaveLength(60);
    expect(record.attempts[0].transcript[2].text).toContain("[cut from 18000 characters]");
    const envelope = await envelopeOf(record);
    expect(envelope.length).toBeLessThan(MAX_ENVELOPE_BYTES);
    expect((await verifyUpload(Buffer.from(envelope))).trial.results).toHaveLength(60);
  });

  test("refuses a job that its record could not hold, and cuts no evidence", async () => {
    const { play, close, context } = await openArena({ suite: "sprawl" });
    onTestFinished(close);
    const attempt = await play("task-2", function* () {
      for (let job = 0; job < 24; job++)
        yield* call("generate_image", "image", { prompt: "word ".repeat(1_000), width: 64, height: 64, steps: 1 });
      return "Done.";
    });
    expect(JSON.stringify(attempt.transcript)).toContain("used up its jobs");
    expect(attempt.evidence.jobs[0].graph[2].inputs.text).toHaveLength(5_000);
    expect(JSON.stringify(attempt).length).toBeLessThan(context.share.bytes + 4_000);
  });

  test("takes a min-score up to its own maximum", () => {
    expect(parseSettings({ suite: "sprawl", "min-score": "110" }, {}).minScore).toBe(110);
    expect(() => parseSettings({ suite: "starter", "min-score": "7" }, {})).toThrow(/from 0 to 6/);
  });
});

describe("a profile serves a suite that it never heard of", () => {
  async function familiesOf(file, suite) {
    const path = join(scratch(), "profile.json");
    writeFileSync(path, JSON.stringify({ name: "p", command: ["p", "{comfyui}"], allow: [], ...file }));
    return profileFor(await readProfile(path), suiteCalled(suite)).families;
  }

  test("by its capabilities, where a tool that runs graphs also renders", async () => {
    const file = { profileVersion: 2, capabilities: { graph: ["run"], models: ["ls"] } };
    expect(await familiesOf(file, "starter")).toEqual({ batch: ["run"], "any-checkpoint": ["ls"] });
  });

  test("a version 1 profile too, and on the ladder it offers just what it lists", async () => {
    const file = { profileVersion: 1, families: { generate: ["draw"], registry: ["find"] } };
    expect(await familiesOf(file, "starter")).toEqual({ batch: ["draw"], "any-pack": ["find"] });
    expect(await familiesOf(file, "ladder@2")).toEqual(file.families);
  });
});

test.each([
  [{}, /already is a suite ladder@2/],
  [{ name: "twins", scenarios: Array(2).fill(DEFAULT_SUITE.scenarios[0]) }, /same id/],
  [{ name: "empty", scenarios: [] }, /1 to 100 scenarios/],
])("a suite that cannot work is not registered (%#)", (change, message) => {
  expect(() => registerSuite({ ...DEFAULT_SUITE, ...change })).toThrow(message);
});
