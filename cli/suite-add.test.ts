import { join } from "node:path";
import { expect, test } from "vitest";
import { withGraph } from "../core/comfy/embedded.ts";
import { cli, deadUrl, recordsIn, scratch } from "../test/support/arena.ts";
import { editorBoat } from "../test/support/editor-files.ts";
import { boat, enlarged, png, suiteFolder } from "../test/support/folders.ts";
import { node } from "../test/support/scripts.ts";

const SANDBOX = ["--comfyui", "sandbox"];

const fileWith = (content) => join(suiteFolder({ a: content }), "a");

test("suite add gets from a PNG to a scored task in two commands", async () => {
  const cwd = scratch();
  const graph = boat({ prompt: 'a "{{best}}" bøat 船', seed: 77 });
  const from = fileWith(withGraph(png(1), graph));
  const added = await cli(["suite", "add", "studio", "my boat", "--from", from, ...SANDBOX], { cwd });
  expect(added).toMatchObject({ code: 0, stdout: expect.stringContaining("run --suite studio") });
  const played = await cli(["run", "--suite", "studio", "--models", "baseline:oracle", ...SANDBOX], { cwd });
  expect(played).toMatchObject({ code: 0, stdout: expect.stringContaining("baseline:oracle: 2/2") });
  const [{ task }] = recordsIn(join(cwd, "arena-results"))[0].attempts;
  const values = Object.values(graph).flatMap(({ inputs }) => Object.entries(inputs));
  for (const [name, value] of values.filter(([name, value]) => name !== "filename_prefix" && !Array.isArray(value)))
    expect(task.prompt).toContain(`${name}: ${JSON.stringify(value)}`);
});

test("suite add needs no ComfyUI for the API's format, and names what is still needed", async () => {
  const graph = { ...enlarged("clipspace/my photo.png [input]"), 2: node("Fancy Blur", { image: ["1", 0] }) };
  const from = fileWith(`\ufeff${JSON.stringify(graph)}`);
  const added = await cli(["suite", "add", scratch(), "a", "--from", from, "--comfyui", await deadUrl()]);
  expect(added).toMatchObject({ code: 0, stderr: expect.stringContaining("Cannot ask ComfyUI") });
  expect(added.stdout).toMatch(/Still needed in .*files, .*: my photo\.png\n.*--allow-nodes "Fancy Blur"/);
});

test("suite add makes of a folder a suite that passes its check", async () => {
  const suite = scratch();
  const from = suiteFolder({ "boat.json": editorBoat(), "bad.json": "[]" });
  const added = await cli(["suite", "add", suite, "--from", from, ...SANDBOX]);
  expect(added).toMatchObject({ code: 1, stdout: expect.stringMatching(/bad.json {3}refused .*\nboat.json {2}added/) });
  const checked = await cli(["suite", "check", suite, ...SANDBOX]);
  expect(checked).toMatchObject({ code: 0, stdout: expect.stringContaining("and 3 wrong") });
});

test.each([
  [["--from", "a.json"], /name its task/],
  [["a", "--from", "a.json", "--changes", "2"], /--changes goes with a folder/],
  [["a", "--from", "."], /Leave out "a"/],
  [["--from", ".", "--changes", "0"], /from 1 to 30/],
])("suite add refuses %s", async (args, message) => {
  const refused = await cli(["suite", "add", "studio", ...args, ...SANDBOX], { cwd: scratch() });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
