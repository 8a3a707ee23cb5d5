import { describe, expect, test } from "vitest";
import { helperFalseAlarms, helperRecall } from "../../bench/helpers.ts";
import { COHORT, simulatedTrial } from "../../bench/simulations.ts";
import { oracleRecords, vary } from "../../bench/synthetic.ts";
import { renderReport } from "../report/report.ts";
import { DEFAULT_SUITE } from "../tasks/suites/catalog.ts";
import { directSurface } from "../tools/builtin/direct.ts";
import { builtinSurface } from "../tools/builtin/router.ts";
import { dispatch } from "../tools/dispatch.ts";
import { ROUTER } from "../tools/surface.ts";
import { localBoards } from "./board.ts";
import { hasTwoModels } from "./same-model.ts";
import { describeTool, isBehind } from "./suspects.ts";
import { trialOf } from "./trial.ts";

const [oracle] = await oracleRecords(1);
const named = (text) => ({ name: text.split(" ")[0], parameterSize: text.split(" ")[1] ?? null });
const boardOf = async (records) => localBoards(await Promise.all(records.map(trialOf)))[0];
const failing = (fails, names = ["a", "b", "c"]) => names.map((name) => vary(oracle, { model: named(name), fails }));

describe("one model counts once", () => {
  test.each([
    ["qwen3:4b 4.0B", "qwen3:4b"],
    ["qwen3:4b 4.0B", "qwen/qwen3-4b:free"],
    ["qwen3:latest 8.2B", "Qwen3-8B-Q4_K_M.gguf"],
    ["qwen3:4b 4.0B", "qwen3:4b-thinking-2507-q8_0 4.0B"],
    ["llama3.1:8b 8.0B", "meta-llama/Meta-Llama-3.1-8B-Instruct"],
    ["llama3.1:8b-instruct-q4_K_M 8.0B", "llama-3.1-8b-instant"],
    ["llama3.1:8b 8.0B", "accounts/fireworks/models/llama-v3p1-8b-instruct"],
    ["gpt-oss:120b-cloud", "openai/gpt-oss-120b:free"],
    ["qwen3:4b-instruct 4.0B", "qwen/qwen3-4b-2507"],
    ["qwen3:4b 4.0B", "unsloth_Qwen3-4B-GGUF_Qwen3-4B-Q4_K_M.gguf"],
    ["deepseek-r1:7b 7.6B", "deepseek-r1-distill-qwen-7b"],
    ["gemma3n:e4b 6.9B", "google/gemma-3n-e4b-it"],
    ["claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-4.5"],
  ])("%s is %s", (one, other) => {
    expect(hasTwoModels([named(one), named(other)])).toBe(false);
  });

  test.each([
    ["qwen3:4b 4.0B", "qwen/qwen3-8b"],
    ["qwen3:latest 8.2B", "qwen3:4b"],
    ["qwen3:4b-instruct-2507 4.0B", "qwen3:4b-thinking-2507 4.0B"],
    ["qwen2.5:7b", "qwen2.5-coder:7b"],
    ["gpt-5", "gpt-5-mini"],
    ["mistral-small-2503", "mistral-small-2506"],
    ["mine:first", "mine:second"],
  ])("%s is not %s", (one, other) => {
    expect(hasTwoModels([named(one), named(other)])).toBe(true);
  });

  const ON_THREE_APIS = ["qwen3:4b 4.0B", "qwen3:4b", "qwen/qwen3-4b"];

  test("towards a suspect", async () => {
    expect((await boardOf(failing({ queue: "batch" }, ON_THREE_APIS))).suspects).toEqual([]);
  });

  test("towards a scenario that is too hard", () => {
    const play = (name, seed) => ({
      ...simulatedTrial(name, seed, (id) => ({ pass: id !== "queue" })),
      model: { ...oracle.model, api: "openai", ...named(name) },
    });
    const tooHard = (names) =>
      localBoards(names.flatMap((name) => [1, 2, 3].map((seed) => play(name, seed))))[0].tooHard;
    expect(tooHard(ON_THREE_APIS)).toEqual([]);
    expect(tooHard([...ON_THREE_APIS, "slate:8b"])).toMatchObject([{ scenario: "queue", models: { length: 2 } }]);
  });
});

describe("a helper", () => {
  test("that models choose in place of the scenario's tool is named, with its attempts", async () => {
    const board = await boardOf(failing({ queue: "get_system_stats" }, ["a", "b"]));
    expect(board.suspects).toMatchObject([{ scenario: "queue", tool: "get_system_stats", helper: true, marked: true }]);
    const behind = board.trials.flatMap(({ results }) =>
      results.filter((result) => isBehind(board.suspects[0], result)),
    );
    expect(behind).toMatchObject([{ scenario: "queue" }, { scenario: "queue" }]);
    expect(renderReport([board], { smoke: [] })).toContain(
      "a helper, chosen in place of the scenario's own tools in 2 of 2",
    );
  });

  test("that failing models call at every scenario is not", async () => {
    const everywhere = Object.fromEntries(COHORT.scenarios.slice(2).map((id) => [id, "get_system_stats"]));
    expect((await boardOf(failing(everywhere))).suspects).toEqual([]);
  });

  test("that follows a failure of the scenario's own tool is not", async () => {
    const records = failing({ queue: "get_system_stats" });
    for (const { attempts } of records) {
      const { transcript } = attempts.find(({ scenario }) => scenario === "queue");
      transcript.splice(2, 0, { ...transcript.at(-1), tool: oracle.surface.profile.families.queue[0] });
    }
    expect((await boardOf(records)).suspects).toEqual([]);
  });

  test.each(
    [2, 8, 50].flatMap((trials) =>
      [
        [0.4, 0.95],
        [0.05, 0.4],
      ].map((skill) => ({ trials, skill })),
    ),
  )("that all models use raises at most 5% false alarms: %j", (field) =>
    expect(helperFalseAlarms(field, 100)).toBeLessThanOrEqual(0.05),
  );

  test("that lures a third of the attempts is found in most fields of 200 trials", () => {
    expect(helperRecall({ trials: 200, skill: [0.4, 0.95] }, 30)).toBeGreaterThanOrEqual(0.75);
  });
});

describe("a suspect's tool", () => {
  const descriptionsOf = async (surface) => (await surface(DEFAULT_SUITE)).descriptions;

  test.each(Object.values(ROUTER))("%s exists behind any router", async (tool) => {
    expect(describeTool(tool, await descriptionsOf(builtinSurface), COHORT)).toContain("router's own");
    expect(describeTool(tool, { queue: "Shows the queue." }, COHORT)).toContain("router's own");
    expect(describeTool(tool, {}, { ...COHORT, surface: "comfyui-mcp" })).toContain("router's own");
  });

  test("call_tool is made up where tools are plain functions", async () => {
    expect(describeTool("call_tool", await descriptionsOf(directSurface), COHORT)).toBeNull();
  });

  test.each(["batch", "constructor", "__proto__"])("%s is made up", (tool) => {
    expect(describeTool(tool, { queue: "Shows the queue." }, COHORT)).toBeNull();
  });

  test("has its description, though a record keeps only the start of a long name", async () => {
    const name = "very_".repeat(20);
    const { tool } = dispatch(await directSurface(DEFAULT_SUITE), name, {});
    expect(tool).not.toBe(name);
    expect(describeTool(tool, { [name]: "Long." }, COHORT)).toBe("Long.");
  });

  test("is not called made-up for an imported result, which has no descriptions", () => {
    expect(describeTool("queue", {}, { ...COHORT, kind: "imported" })).toContain("imported");
  });

  test.each([
    ["batch", "No tool has that name."],
    ["call_tool", "The tool's description is the likelier fault."],
  ])("%s in a report: %s", async (tool, words) => {
    const routed = failing({ queue: tool }).map((record) => ({
      ...record,
      surface: { ...record.surface, name: "builtin" },
    }));
    expect(renderReport([await boardOf(routed)], { smoke: [] })).toContain(words);
  });
});
