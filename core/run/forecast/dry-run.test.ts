import { existsSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentOf } from "../../../test/support/agents.ts";
import { cli, deadUrl, NEVER, quiet, recordsIn, run, scratch } from "../../../test/support/arena.ts";
import { JOBS, profileOf } from "../../../test/support/profiles.ts";
import { failure, fakeProvider, queueReader } from "../../../test/support/provider.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { startSandbox } from "../../comfy/sandbox/sandbox.ts";
import { money } from "../../report/words.ts";
import { Journal } from "../../store/results/journal.ts";
import { resolveSettings } from "../resume.ts";
import { forecastRun } from "./dry-run.ts";
import { forecastLines } from "./dry-run-text.ts";

async function dryRun(typed) {
  const settings = await resolveSettings({ comfyui: "sandbox", out: scratch(), ...typed }, {});
  const warnings = [];
  const forecast = await forecastRun(settings, { warn: (line) => warnings.push(line), signal: NEVER });
  const text = forecastLines(forecast, settings).join("\n");
  return { text, warnings: warnings.join("\n"), count: Number(text.match(/would play (\d+) attempt/)[1]) };
}

/** How many attempts a dry run foretells, and how many the same run then plays. */
async function counts(typed) {
  const out = typed.out ?? scratch();
  const { count } = await dryRun({ ...typed, out });
  let played = 0;
  await run({ ...typed, out }, { progress: { ...quiet(), ended: () => played++ } });
  return [count, played];
}

const snapshotOf = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);

const IDLE = { models: "baseline:idle", scenarios: "queue,models" };
/** `queueReader` spends 220 tokens on an attempt, so this stops a run after three. */
const THREE_ATTEMPTS = { scenarios: "queue,models", trials: "3", "max-tokens": "660" };
const NO_CAP = { resume: "true", "max-tokens": "1000000" };

/** A folder whose only trial is in the journal, with its first `kept` attempts, as a kill leaves it. */
async function killedAfter(kept, typed) {
  const { attempts, ...head } = recordsIn((await run(typed)).out)[0];
  const out = scratch();
  const journal = await Journal.open(out, head, undefined, () => {});
  for (const attempt of attempts.slice(0, kept)) await journal.add(attempt, head.model);
  return { out, journal };
}

describe("the count is what the run then plays", () => {
  test("for several models, trials and scenarios", async () => {
    expect(await counts({ ...IDLE, models: "baseline:idle,baseline:bluffer", trials: "3" })).toEqual([12, 12]);
  });

  test("in a folder that has trials already", async () => {
    expect(await counts({ ...IDLE, out: (await run(IDLE)).out, trials: "2" })).toEqual([4, 4]);
  });

  test.each(["ollama", "openai", "responses"])("when a run on %s is resumed", async (api) => {
    const provider = await fakeProvider([failure(400, "no")]);
    const { out } = await run({ ...provider[api], scenarios: "queue,models" });
    expect(await counts({ out, resume: "true" })).toEqual([2, 2]);
  });

  test("when a spent budget is resumed", async () => {
    const { out } = await run({ ...(await fakeProvider(queueReader())).openai, ...THREE_ATTEMPTS });
    expect(await counts({ out, ...NO_CAP })).toEqual([3, 3]);
  });

  test("when a resume asks for more trials", async () => {
    expect(await counts({ out: (await run(IDLE)).out, resume: "true", trials: "3" })).toEqual([4, 4]);
  });

  test("when nothing is left to resume", async () => {
    expect(await counts({ out: (await run(IDLE)).out, resume: "true" })).toEqual([0, 0]);
  });

  test("when a resume's limit is another", async () => {
    expect(await counts({ out: (await run(IDLE)).out, resume: "true", "max-rounds": "5" })).toEqual([2, 2]);
  });

  test("when a killed run's attempts are in the journal alone", async () => {
    const { out, journal } = await killedAfter(1, IDLE);
    await journal.release();
    expect(await counts({ ...IDLE, out, resume: "true" })).toEqual([1, 1]);
  });

  test("when another invocation is playing a trial", async () => {
    const { out, journal } = await killedAfter(1, IDLE);
    await journal.release();
    // A lock that stays fresh, however slowly the test runs.
    const lock = join(out, "journal", `${journal.head.id}.lock`);
    const tomorrow = new Date(Date.now() + 86_400_000);
    mkdirSync(lock);
    utimesSync(lock, tomorrow, tomorrow);
    expect(await counts({ ...IDLE, out, resume: "true" })).toEqual([0, 0]);
  });

  test("when a gate reuses one model's seeds, and has none for the other", async () => {
    const { out: compare } = await run({ ...IDLE, trials: "3" });
    expect(await counts({ ...IDLE, models: "baseline:idle,baseline:bluffer", compare })).toEqual([8, 8]);
  });

  test("when a model takes no tools", async () => {
    const show = (name) => (name === "mute:1b" ? { capabilities: ["completion"] } : {});
    const { ollama } = await fakeProvider(queueReader(), { models: ["mute:1b", "pebble:4b"], show });
    expect(await counts({ ...ollama, scenarios: "queue" })).toEqual([1, 1]);
  });

  test("when an agent's run is resumed", async () => {
    const typed = { agent: agentOf(({ counts }) => counts()), models: "a,b", scenarios: "queue" };
    const { out } = await run(typed);
    expect(await counts({ ...typed, out, resume: "true", trials: "2" })).toEqual([2, 2]);
  });

  test("when a tool server's run is resumed", async () => {
    const typed = { ...IDLE, tools: profileOf([JOBS]) };
    const { out } = await run(typed);
    expect(await counts({ ...typed, out, resume: "true", trials: "2" })).toEqual([2, 2]);
  });
});

describe("a dry run", () => {
  test("makes no folder, and asks a hosted provider nothing", async () => {
    const asked = [];
    const { openai } = await fakeProvider(queueReader(), { route: (path) => void asked.push(path) });
    const out = join(scratch(), "results");
    const flags = Object.entries({ ...openai, comfyui: "sandbox", out }).flatMap(([name, value]) => [
      `--${name}`,
      value,
    ]);
    const { code, stdout } = await cli(["run", "--dry-run", ...flags]);
    expect(stdout).toContain("would play 10 attempts of ladder@2");
    expect({ code, asked, hasFolder: existsSync(out) }).toEqual({ code: 0, asked: [], hasFolder: false });
  });

  test("can be asked for by its variable", async () => {
    const out = join(scratch(), "new");
    const env = { ARENA_DRY_RUN: "True" };
    const { stdout } = await cli(["run", "--models", "baseline:idle", "--comfyui", "sandbox", "--out", out], { env });
    expect([stdout.includes("would play 10 attempts"), existsSync(out)]).toEqual([true, false]);
  });

  test("leaves a folder as it was", async () => {
    const { out } = await run({ ...(await fakeProvider(queueReader())).openai, ...THREE_ATTEMPTS });
    const before = snapshotOf(out);
    await dryRun({ out, resume: "true" });
    expect(snapshotOf(out)).toEqual(before);
  });

  test("neither loads nor asks an Ollama model", async () => {
    const provider = await fakeProvider(queueReader());
    await dryRun(provider.ollama);
    expect([provider.events, provider.chats]).toEqual([[], []]);
  });

  test("renders nothing", async () => {
    const sandbox = await startSandbox();
    onTestFinished(sandbox.close);
    await dryRun({ models: "baseline:oracle", comfyui: sandbox.url });
    expect(await (await fetch(`${sandbox.url}/history`)).json()).toEqual({});
  });

  test("runs no agent's command", async () => {
    const mark = join(scratch(), "ran");
    const { count } = await dryRun({ agent: agentOf(({ fs }, path) => fs.writeFileSync(path, ""), mark) });
    expect([count, existsSync(mark)]).toEqual([10, false]);
  });

  test("names the scenarios that a tool server does not offer, without starting it", async () => {
    const tools = profileOf([JOBS], { command: ["no-such-program"] });
    const { text } = await dryRun({ ...(await fakeProvider([])).openai, tools, scenarios: "queue,models,health" });
    expect(text).toContain("2 of them would end at once as NOT_OFFERED, and cost nothing: health, models.");
    expect(text).toContain("The limits allow at most 6 min.");
  });

  test("knows which of the workshop's tasks the sandbox cannot run", async () => {
    const typed = { models: "baseline:idle", suite: "workshop" };
    const { text } = await dryRun(typed);
    const withheld = (await run(typed)).results.filter(({ verdict }) => verdict === "NOT_OFFERED");
    expect(text).toContain(`cost nothing: ${withheld.map(({ scenario }) => scenario).join(", ")}.`);
  });

  test.each([
    ["a model that is not installed", { models: "absent" }, /ollama pull absent/],
    ["a cap on Ollama's cost", { "max-cost": "1" }, /--max-cost cannot be kept/],
    ["a checkpoint that is not there", { checkpoint: "absent" }, /no single checkpoint/],
  ])("stops, as the run would, at %s", async (_what, typed, message) => {
    await expect(dryRun({ ...(await fakeProvider([])).ollama, ...typed })).rejects.toThrow(message);
  });
});

describe("with ComfyUI and Ollama down", () => {
  const down = async () => ({ comfyui: await deadUrl(), "base-url": await deadUrl() });

  /** A sandbox that passes for a real server. */
  async function realComfyUi() {
    const { url } = await tampered(
      (path, body) => path === "/system_stats" && { ...body, system: { ...body.system, comfyui_version: "0.33.0" } },
    );
    return { comfyui: url, "registry-url": "sandbox" };
  }

  test("it counts, and says what it could not reach", async () => {
    const { count, warnings } = await dryRun({ ...(await down()), models: "a,A:latest,b", trials: "2" });
    expect(count).toBe(40);
    expect(warnings).toMatch(/Cannot use ComfyUI[\s\S]*Cannot reach Ollama/);
  });

  test("it asks for the models' names", async () => {
    await expect(dryRun(await down())).rejects.toThrow("if --models names the models");
  });

  test("a resume goes by the folder's trials", async () => {
    const { ollama } = await fakeProvider(queueReader());
    const { out } = await run({ ...ollama, ...(await realComfyUi()), ...THREE_ATTEMPTS });
    const { count, warnings } = await dryRun({ out, ...NO_CAP, ...(await down()) });
    expect(count).toBe(3);
    expect(warnings).toContain("assumes that the models, the checkpoint and the tools are as they were");
  });

  test("a resume with another checkpoint starts again", async () => {
    const { out } = await run({ ...IDLE, ...(await realComfyUi()) });
    const countWith = async (checkpoint) =>
      (await dryRun({ out, resume: "true", checkpoint, ...(await down()) })).count;
    expect([await countWith("Sandbox"), await countWith("other")]).toEqual([0, 2]);
  });
});

describe("the estimate", () => {
  const usage = { prompt_tokens: 100, completion_tokens: 10, cost: 0.01 };

  /** A folder in which a hosted model has spent 120 s, 220 tokens and 0.02 on each of two scenarios. */
  async function earlier() {
    const { openai } = await fakeProvider(queueReader({ usage }));
    const typed = { ...openai, scenarios: "queue,models" };
    const { attempts, ...head } = recordsIn((await run(typed)).out)[0];
    const out = scratch();
    const journal = await Journal.open(out, head, undefined, () => {});
    for (const attempt of attempts) await journal.add({ ...attempt, seconds: 120 }, head.model);
    await journal.seal();
    await journal.release();
    return { ...typed, out };
  }

  test("follows the folder's trials", async () => {
    const { text } = await dryRun({ ...(await earlier()), trials: "5" });
    expect(text).toContain(`Time: about 20 min.\n  Tokens: about 2,200.\n  Cost: about ${money(0.2)}.`);
  });

  test("follows a baseline's trials", async () => {
    const typed = await earlier();
    expect((await dryRun({ ...typed, compare: typed.out, out: scratch() })).text).toContain("Time: about 4 min.");
  });

  test("counts trials that go side by side once", async () => {
    expect((await dryRun({ ...(await earlier()), trials: "5", concurrency: "4" })).text).toContain(
      "Time: about 8 min.",
    );
  });

  test("gives the limits' bound for scenarios that were never played", async () => {
    expect((await dryRun({ ...(await earlier()), scenarios: "all" })).text).toContain(
      "Time: about 4 min for 2 attempts. No earlier trial tells of the other 8, for which the limits allow at most 48 min.",
    );
  });

  test("stays within a lower limit, and says that the limits were others", async () => {
    const { text } = await dryRun({ ...(await earlier()), "scenario-timeout-ms": "30000" });
    expect(text).toMatch(/Time: about 60 s\.[\s\S]*2 earlier attempts, played with other limits/);
  });

  test.each([
    ["another model", { models: "boulder" }],
    ["other tools", { tools: "direct" }],
    ["another suite", { suite: "ladder@1" }],
    ["other fields in --extra", { extra: '{"reasoning_effort": "high"}' }],
  ])("takes nothing from trials with %s", async (_what, change) => {
    const { text } = await dryRun({ ...(await earlier()), ...change });
    expect(text).toContain("Time: no earlier trial tells. The limits allow at most 12 min.");
  });

  test("takes nothing from attempts that ended in ERROR", async () => {
    const typed = { ...(await fakeProvider([failure(400, "no")])).openai, scenarios: "queue" };
    expect((await dryRun({ ...typed, out: (await run(typed)).out })).text).toContain("Time: no earlier trial tells.");
  });

  test("does not take unreported usage for none", async () => {
    const typed = { ...(await fakeProvider(queueReader({ usage: null }))).openai, scenarios: "queue" };
    const { text } = await dryRun({ ...typed, out: (await run(typed)).out, "max-rounds": "2" });
    expect(text).toContain("Tokens: no earlier trial tells. The limits allow at most 8,192 written.");
    expect(text).toContain("Cost: no earlier trial tells.");
  });

  test("adds Ollama's models up, whatever the concurrency", async () => {
    const { ollama } = await fakeProvider([], { models: ["a:1b", "b:1b"] });
    expect((await dryRun({ ...ollama, concurrency: "8" })).text).toMatch(/In all:\n {2}Time: .* at most 2 h\./);
  });

  test("says where a cap would stop the run, which is where it then stops", async () => {
    const typed = { ...(await earlier()), ...THREE_ATTEMPTS };
    expect((await dryRun(typed)).text).toContain("--max-tokens 660 would stop the run after about 3 attempts");
    expect((await run(typed)).results).toHaveLength(3);
  });

  test("says that a cap is enough", async () => {
    expect((await dryRun({ ...(await earlier()), "max-cost": "1" })).text).toContain("--max-cost 1 should be enough.");
  });
});
