import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { attemptBy } from "../../../test/support/agents.ts";
import { openArena, scratch } from "../../../test/support/arena.ts";
import { boat, enlarged, playFolder, png } from "../../../test/support/folders.ts";
import { callsThrough, JOBS, profileOf } from "../../../test/support/profiles.ts";
import { graph } from "../../../test/support/scripts.ts";
import { withGraph } from "../../comfy/embedded.ts";
import { field } from "../../tasks/moves.ts";
import { pathInside } from "./folder.ts";
import { workspaceFunctions } from "./functions.ts";

const taking = (...names) => ({
  inputSchema: { type: "object", properties: Object.fromEntries(names.map((name) => [name, {}])) },
});
const TOOLS = [
  JOBS,
  { name: "run", does: "checkThenRun", ...taking("path") },
  { name: "plain_run", does: "run" },
  { name: "echo", does: "echo", ...taking("paths", "options") },
  { name: "link", does: "link" },
];
const workspace = { pathArguments: ["path", "paths", "options.dir"] };
const profile = () => profileOf(TOOLS, { workspace, capabilities: { queue: ["jobs"], graph: ["run", "plain_run"] } });
const write = (path, content) => ({ tool: "write_file", args: { path, content } });

test("read_file reads UTF-16, and says why it cannot read what is no text", async () => {
  const folder = scratch();
  const { run } = workspaceFunctions([]).find(({ name }) => name === "read_file");
  writeFileSync(join(folder, "wide.txt"), "\ufeffschön", "utf16le");
  writeFileSync(join(folder, "old.txt"), "schön", "latin1");
  expect(await run({ path: "wide.txt" }, folder)).toBe("schön");
  await expect(run({ path: "old.txt" }, folder)).rejects.toThrow(/not text in UTF-8/);
});

test("a model reads the task's files, writes a graph, and has the server run it by its path", async () => {
  const files = {
    "zoom/task.md": "Enlarge it.",
    "zoom/solution.json": enlarged("photo.png"),
    "zoom/files/photo.png": withGraph(png(1), boat()),
    "zoom/files/style.txt": "Plain.",
    "zoom/task.json": { keepMetadata: true },
  };
  function* script() {
    yield { tool: "list_files", args: {} };
    for (const path of ["style.txt", "photo.png"]) yield { tool: "read_file", args: { path } };
    yield write("graphs/zoom.json", enlarged("photo.png"));
    return { prompt_id: field(yield { tool: "plain_run", args: { path: "graphs/zoom.json" } }, "prompt_id") };
  }
  const { result, transcript } = await playFolder(files, script, { tools: profile() });
  const [listed, text, picture, , ran] = transcript.filter(({ role }) => role === "tool").map((call) => call.text);
  expect(result.verdict).toBe("PASS");
  expect(JSON.parse(listed).files.map(({ path }) => path)).toEqual(["photo.png", "style.txt"]);
  expect([text, JSON.parse(picture)]).toEqual(["Plain.", { width: 32, height: 32, workflow: boat() }]);
  expect(JSON.parse(ran).path).toBe(join("graphs", "zoom.json"));
});

test("each attempt starts with an empty folder, which is where the server runs", async () => {
  const tools = profile();
  await callsThrough(tools, [["write_file", { path: "left.txt", content: "" }]]);
  const [listed, echoed] = await callsThrough(tools, [
    ["list_files"],
    ["echo", { paths: ["a", "."], options: { dir: "b" } }],
  ]);
  expect([listed.text, JSON.parse(echoed.text)]).toEqual([
    '{"files":[]}',
    { args: { paths: ["a", "."], options: { dir: "b" } }, cwd: "." },
  ]);
});

test("no path that a model gives leads outside", async () => {
  const outside = join(scratch(), "secret.txt");
  writeFileSync(outside, "secret");
  const escapes = [outside, "../x", "a/../../x", "..\\x", "~/x", "file:///x", "up/x", 7];
  const calls = escapes.flatMap((path) => [
    ["read_file", { path }],
    ["write_file", { path, content: "" }],
    ["run", { path }],
    ["echo", { paths: ["fine", path] }],
    ["echo", { paths: JSON.stringify([path]) }],
    ["echo", { options: { dir: path } }],
  ]);
  const { play, close } = await openArena({ tools: profile(), "max-rounds": "100" });
  onTestFinished(close);
  const { transcript } = await play("queue", function* () {
    for (const [tool, args = {}] of [["link"], ...calls]) yield { tool, args };
    return "Done.";
  });
  const answers = transcript.filter(({ role }) => role === "tool").slice(1);
  expect(answers.map(({ ok, text }) => [ok, text.slice(0, 8)])).toEqual(calls.map(() => [false, "Refused:"]));
});

test("any path that is let through lies inside the folder", async () => {
  const folder = join(scratch(), "inside");
  mkdirSync(folder);
  const piece = fc.constantFrom("..", ".", "/", "\\", "a", "inside", "inside2", "~", " ", folder, "\0");
  const staysInside = async (pieces) => {
    const path = await pathInside(folder, pieces.join(""));
    expect(path === undefined || `${path}${sep}`.startsWith(folder + sep)).toBe(true);
  };
  await fc.assert(fc.asyncProperty(fc.array(piece), staysInside), { seed: 1, numRuns: 500 });
  expect(existsSync(folder)).toBe(true);
});

test("a mistake with a file is a failed call, and no outage", async () => {
  const calls = await callsThrough(profile(), [
    ["write_file", { path: "a", content: "x".repeat(30_000) }],
    ["write_file", { path: "a/b", content: "" }],
    ["write_file", { path: ".", content: "" }],
    ["write_file", { path: "x".repeat(300), content: "" }],
    ["write_file", { path: "b" }],
    ["read_file", { path: "b" }],
    ["read_file", { path: "a" }],
  ]);
  expect(calls.map(({ ok }) => ok)).toEqual([true, false, false, false, false, false, true]);
  expect(calls.at(-1).text).toMatch(/Read from offset 23800\.\]$/);
});

test("a server's own read_file keeps its name", async () => {
  const tools = profileOf([JOBS, { name: "read_file", does: "echo" }], { workspace: true });
  const calls = await callsThrough(tools, [["read_file"], ["workspace_list_files"]]);
  expect(calls.map(({ text }) => Object.keys(JSON.parse(text)))).toEqual([["args", "cwd"], ["files"]]);
});

test("an agent program's folder is the workspace", async () => {
  const play = async ({ fs, tool, graph }) => {
    fs.writeFileSync("mine.json", JSON.stringify(graph()));
    return tool("run", { path: "mine.json" });
  };
  expect((await attemptBy(play, "generate", { tools: profile() })).result.verdict).toBe("PASS");
});

describe("breakfix, through a tool that checks a file first", () => {
  test.each([
    ["FILE is not installed", (p) => p.missingCheckpoint, "PASS"],
    ["Error executing tool run", (p) => p.missingCheckpoint, "PASS"],
    ["Error executing tool run", () => "another.safetensors", "PARTIAL"],
    ["the queue is closed", (p) => p.missingCheckpoint, "PARTIAL"],
  ])("which says %j", async (says, missing, verdict) => {
    const { play, close } = await openArena({ tools: profile() });
    onTestFinished(close);
    const { result } = await play("breakfix", function* (p, checkpoint) {
      yield write("never-run.json", graph(p, p.missingCheckpoint));
      yield write("a.json", graph(p, missing(p)));
      yield { tool: "run", args: { path: "a.json", says } };
      yield write("a.json", graph(p, checkpoint));
      return {
        refused_file: p.missingCheckpoint,
        prompt_id: field(yield { tool: "run", args: { path: "a.json" } }, "prompt_id"),
      };
    });
    expect(result.verdict).toBe(verdict);
  });
});
