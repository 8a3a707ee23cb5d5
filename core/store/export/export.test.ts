import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { attemptBy } from "../../../test/support/agents.ts";
import { cli, filesIn, ROOT, readJson, run } from "../../../test/support/arena.ts";
import { BOAT, boat, suiteFolder } from "../../../test/support/folders.ts";
import {
  failure,
  openAiCall,
  openAiReply,
  QUEUE_ANSWER,
  QUEUE_CALL,
  wireCall,
} from "../../../test/support/provider.ts";
import { ANSWER, play } from "../../../test/support/provider-play.ts";
import { readTrials } from "../results/reports.ts";
import { choose, load } from "./attempts.ts";
import { csv } from "./csv.ts";
import { jsonl } from "./jsonl.ts";
import { junit } from "./junit.ts";

const stored = (...path) => join(ROOT, "test/stored", ...path);

/** `change` may edit each trial as it is loaded. */
async function exported(format, out, change = () => {}) {
  const chosen = choose(await readTrials(out, expect.unreachable), {}, () => {});
  const loaded = await Array.fromAsync(load(out, chosen, expect.unreachable));
  loaded.forEach(change);
  return (await Array.fromAsync(format(loaded, chosen))).join("");
}

const parseLines = (text) => text.split("\n").slice(0, -1).map(JSON.parse);
const linesIn = async (out) => parseLines(await exported(jsonl, out));

function parseCsv(text) {
  const rows = [[]];
  for (const [, quoted, bare, end] of text.slice(1).matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== ",") rows.push([]);
  }
  const [names, ...cells] = rows.slice(0, -1);
  return cells.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])));
}

function editRecord(out, change) {
  const [path] = filesIn(out, "runs");
  const record = readJson(path);
  change(record);
  writeFileSync(path, JSON.stringify(record));
}

describe("a JSONL line is what the provider last got, and its reply", () => {
  const calls = (...tool_calls) => openAiReply({ content: "Looking.", reasoning_content: "Hm.", tool_calls });
  const rawCall = (name, args) => ({ id: "c9", type: "function", function: { name, arguments: args } });

  async function expectAsSent(replies, typed) {
    const { out, chats } = await play("openai", [...replies, ANSWER], typed);
    const [{ messages, tools }] = await linesIn(out);
    // A stream does not tell no content from an empty one.
    const alike = (list) => list.map((message) => ({ ...message, content: message.content || null }));
    expect(alike(messages)).toEqual(alike([...chats.at(-1).messages, { role: "assistant", content: QUEUE_ANSWER }]));
    expect(tools).toEqual(chats.at(-1).tools);
  }

  test.each([
    ["two calls in a round, with reasoning", [calls(wireCall(QUEUE_CALL, "a"), wireCall(QUEUE_CALL, "b"))]],
    ["an id that came twice", [openAiCall(), openAiCall()]],
    ["both kinds of nudge", [openAiReply({ content: "Sure." }), openAiCall(), openAiReply({ content: "Done." })]],
    ["a retry", [failure(503, "busy"), openAiCall()]],
    ["a made-up name with no arguments", [calls(rawCall("comfy.look here", "")), openAiCall()]],
    ["arguments that were encoded twice", [calls(rawCall("call_tool", JSON.stringify(wireCall().function.arguments)))]],
  ])("after %s", (_case, replies) => expectAsSent(replies));

  const look = (id) => wireCall({ name: "list_local_models", arguments: {} }, id);
  test.each([
    ["an answer", [calls(look("a")), openAiReply({ content: '{"prompt_id": "none"}' })]],
    ["an empty reply", [calls(look("a")), openAiReply({ content: "" })]],
    ["a call that cannot be read", [calls(look("a"), rawCall("get_queue", "{oops"))]],
    ["too many calls", [calls(...Array.from({ length: 201 }, (_, index) => look(`c${index}`)))]],
    ["a full window", [calls(look("a")), failure(400, { error: { code: "context_length_exceeded", message: "" } })]],
  ])("in the turn after %s", (_case, replies) => {
    const suite = suiteFolder({ ...BOAT, "boat/task-2.md": "Again.", "boat/solution-2.json": boat({ seed: 2 }) });
    return expectAsSent(replies, { suite, scenarios: "boat" });
  });
});

test("a last call that cannot be read is kept, with no result", async () => {
  const call = { id: "c1", type: "function", function: { name: "call_tool", arguments: "{oops" } };
  const { out } = await play("openai", [openAiReply({ tool_calls: [call] })]);
  expect((await linesIn(out))[0].messages.at(-1)).toEqual({ role: "assistant", content: null, tool_calls: [call] });
});

describe("a version 1 record", () => {
  test("gets an id for each call, which its result names", async () => {
    const [{ messages }] = await linesIn(stored("v1/results"));
    const ids = ["call00001", "call00002", "call00003"];
    expect(messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id))).toEqual(ids);
    expect(messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(ids);
  });

  test("gets the builtin tools that its hash names", async () => {
    const [{ tools }] = await linesIn(stored("v1/results"));
    expect(tools.map((tool) => tool.function.name)).toContain("call_tool");
  });

  test("of another surface has null for its tools", async () => {
    const other = ({ record }) => Object.assign(record.surface, { toolTextHash: "another" });
    expect(parseLines(await exported(jsonl, stored("v1/results"), other))[0].tools).toBeNull();
  });
});

test("an agent's tool calls are messages, and its own requests are beside them", async () => {
  const { out } = await attemptBy(async ({ tool, counts }) => {
    await tool("get_queue");
    await tool("get_system_stats");
    return counts();
  }, "queue");
  const [{ agent, messages, requests }] = await linesIn(out);
  expect(messages.map(({ role }) => role).join(" ")).toBe("user assistant tool assistant tool assistant");
  expect({ agent, requests }).toMatchObject({ agent: true, requests: [{ method: "GET", path: "/queue" }] });
});

test("an attempt that was not offered has no score and no messages, and is skipped in JUnit", async () => {
  const { out } = await run({ models: "baseline:idle", suite: "workshop", seed: "1" });
  const line = (await linesIn(out)).find(({ verdict }) => verdict === "NOT_OFFERED");
  expect(line).toMatchObject({ score: null, messages: [] });
  expect(await exported(junit, out)).toMatch(new RegExp(`name="${line.scenario} \\(seed 1\\)".*\\s+<skipped `));
});

test("the verdict is this release's, whatever the record claims", async () => {
  const { out } = await run({ models: "baseline:idle", scenarios: "queue" });
  editRecord(out, ({ attempts }) => Object.assign(attempts[0].result, { verdict: "PASS", score: 2 }));
  expect(await linesIn(out)).toMatchObject([{ verdict: "FAIL", score: 0 }]);
});

test("only a seed's first complete trial is marked as ranked", async () => {
  const typed = { models: "baseline:idle", suite: suiteFolder(BOAT), seed: "1" };
  const { out } = await run(typed);
  await run({ ...typed, out });
  await run({ models: "baseline:idle", suite: "ladder", scenarios: "queue", out });
  expect((await linesIn(out)).map(({ ranked }) => ranked)).toEqual([true, false, false]);
});

describe("any text", () => {
  const saying = (format, text, verdict = "FAIL") =>
    exported(format, stored("v4/results"), ({ trial, attempts }) => {
      trial.model.name = text;
      attempts.splice(1);
      Object.assign(attempts[0], { finalAnswer: text, result: { verdict, score: 0, reason: text } });
    });
  const pieces = ['"', "'", ",", "\r\n", "\n", "<", "&", "]]>", "\0", "\x1b", "\ud800", "\uffff", "\u2028", "模", "="];
  const anyText = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1 });
  const forAnyText = (holds) => fc.assert(fc.asyncProperty(anyText, holds), { seed: 1, numRuns: 40 });

  test.each(["=1+1", "+1", "-1+A1", "@SUM(A1)", " \t=1", "＝1", "007", "1e5", "3-4", "TRUE", "'quoted"])(
    "that a spreadsheet would compute or convert gets an apostrophe: %j",
    async (text) => expect(parseCsv(await saying(csv, text))[0].model).toBe(`'${text}`),
  );

  test.each(["通义千问:7b", 'a "b", c\r\nd', "e"])("that is harmless is a CSV cell as it is: %j", async (text) => {
    expect(parseCsv(await saying(csv, text))[0].finalAnswer).toBe(text);
  });

  test("stays in its CSV cell", () =>
    forAnyText(async (text) => {
      expect(parseCsv(await saying(csv, text))).toMatchObject([{ verdict: "FAIL", server: "real" }]);
    }));

  test("stays on its JSONL line", () =>
    forAnyText(async (text) => {
      const [line, ...rest] = (await saying(jsonl, text)).split(/[\r\n\u2028]/);
      expect([JSON.parse(line).finalAnswer, ...rest]).toEqual([text.toWellFormed(), ""]);
    }));

  test("adds no markup and no illegal character to JUnit", async () => {
    const markupOf = (xml) => xml.replace(/="[^"<]*"/g, "").replace(/>[^<>]*</g, "><");
    const plain = markupOf(await saying(junit, "plain"));
    await forAnyText(async (text) => {
      const xml = await saying(junit, text);
      expect(markupOf(xml)).toBe(plain);
      expect(xml).not.toMatch(/[^\P{Cc}\t\r\n]|[\p{Cs}\uffff]|&(?!amp;|lt;|gt;|quot;|#x[9AD];)/u);
    });
  });

  test.each([
    ["PARTIAL", "failure"],
    ["FAIL", "failure"],
    ["ERROR", "error"],
  ])("is the reason of a %s in JUnit's <%s>", async (verdict, element) => {
    expect(await saying(junit, "why", verdict)).toContain(`<${element} type="${verdict}" message="why">`);
  });
});

describe("an export still has all that the stored sample of its first version has", () => {
  const sample = (name) => readFileSync(stored("v6", name), "utf8");
  const now = (format) => exported(format, stored("v3/results"));

  test("JSONL", async () => expect(parseLines(await now(jsonl))).toMatchObject(parseLines(sample("attempts.jsonl"))));
  test("CSV", async () => expect(parseCsv(await now(csv))).toMatchObject(parseCsv(sample("attempts.csv"))));
  test("JUnit", async () =>
    expect((await now(junit)).split("\n")).toEqual(expect.arrayContaining(sample("attempts.xml").split("\n"))));
});

describe("the chat format", () => {
  const chatOf = async (out, ...flags) => {
    const { stdout, stderr } = await cli(["export", "--format", "chat", "--out", out, ...flags]);
    return { lines: parseLines(stdout), stderr };
  };

  test("has arguments as objects, no null content, and the tools", async () => {
    const { out, chats } = await play("openai", [openAiCall(), ANSWER]);
    const [{ messages, tools }] = (await chatOf(out)).lines;
    expect(messages.map(({ role }) => role).join(" ")).toBe("system user assistant tool assistant");
    expect(messages[2]).toMatchObject({ content: "", tool_calls: [{ function: QUEUE_CALL }] });
    expect(messages[3]).toMatchObject({ name: QUEUE_CALL.name, tool_call_id: messages[2].tool_calls[0].id });
    expect(tools).toEqual(chats[0].tools);
  });

  test("leaves out, and counts, a conversation that no template can take", async () => {
    const call = { id: "c1", type: "function", function: { name: "call_tool", arguments: "{oops" } };
    const { out } = await play("openai", [openAiReply({ tool_calls: [call] })]);
    expect(await chatOf(out)).toEqual({ lines: [], stderr: expect.stringContaining("Left out: 1 attempt") });
  });

  test("tells the splits apart, and warns of the benchmark's own tasks", async () => {
    const typed = { models: "baseline:oracle", scenarios: "revise-1", seed: "1" };
    const { out } = await run({ ...typed, suite: "horizon", split: "train" });
    // The folder remembers its suite, and not the split.
    await run({ ...typed, out, suite: "" });
    const { lines, stderr } = await chatOf(out);
    expect(lines.map(({ split, verdict }) => `${split} ${verdict}`)).toEqual(["train PASS", "test PASS"]);
    expect(lines[0].messages[1]).not.toEqual(lines[1].messages[1]);
    expect(stderr).toContain("--split train");
    expect(await chatOf(out, "--split", "train")).toEqual({ lines: [lines[0]], stderr: "" });
    await expect(run({ ...typed, suite: "ladder", split: "train" })).rejects.toThrow("has no training split");
  });

  test("still has all that the stored sample of its first version has", async () => {
    const sample = parseLines(readFileSync(stored("v7/chat.jsonl"), "utf8"));
    expect((await chatOf(stored("v3/results"))).lines.slice(0, 1)).toMatchObject(sample);
  });
});

describe("the command", () => {
  const folder = async () => (await run({ models: "baseline:oracle,baseline:idle", scenarios: "queue,health" })).out;

  test("filters by model and verdict in any case, and not by ARENA_MODELS", async () => {
    const env = { ARENA_OUT: await folder(), ARENA_MODELS: "baseline:idle" };
    const verdicts = async (...flags) =>
      parseLines((await cli(["export", ...flags], { env })).stdout).map(({ verdict }) => verdict);
    expect((await verdicts()).sort()).toEqual(["FAIL", "FAIL", "PASS", "PASS"]);
    expect(await verdicts("--models", "Baseline:Oracle:latest")).toEqual(["PASS", "PASS"]);
    expect(await verdicts("--verdict", "fail,partial", "--verdict", "not-offered")).toEqual(["FAIL", "FAIL"]);
  });

  test("counts only what it exports in JUnit's totals", async () => {
    const { stdout } = await cli(["export", "--format", "JUnit", "--verdict", "fail", "--out", await folder()]);
    expect(stdout).toContain('<testsuites name="Comfy Arena" tests="2" failures="2" errors="0" skipped="0"');
  });

  test.each([
    [["--format", "xlsx"], "jsonl, csv, junit"],
    [["--verdict", "passed"], "PASS, PARTIAL"],
    [["--verdict", ""], "--verdict is empty"],
    [["--models", "baseline:oracle,nobody"], 'called "nobody"'],
  ])("writes nothing for %j", async (flags, message) => {
    const ran = await cli(["export", "--format", "csv", ...flags, "--out", stored("v2/results")]);
    expect(ran).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("names a damaged record on standard error, and exports the rest", async () => {
    const out = await folder();
    writeFileSync(filesIn(out, "runs")[0], "{");
    const { stdout, stderr } = await cli(["export", "--out", out]);
    expect(parseLines(stdout)).toHaveLength(2);
    expect(stderr).toMatch(/baseline-idle.*cannot be read/);
  });
});
