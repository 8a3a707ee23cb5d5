import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { Outage } from "../core/system/errors.ts";
import { Terminal } from "./terminal.ts";

const openTty = () => Object.assign(new PassThrough(), { isTTY: true });

test.each([
  ["y", "y\r", true],
  ["Enter", "\r", false],
  ["Ctrl-C", "\x03", false],
  ["Ctrl-D", "\x04", false],
])("a question takes %s for an answer", async (_name, keys, isYes) => {
  const io = { stdin: openTty(), stdout: openTty(), stderr: openTty() };
  const answer = new Terminal({}, io).confirm("Delete it?");
  io.stdin.write(keys);
  expect(await answer).toBe(isYes);
});

test("a server's outage is exit status 2, with no stack trace", () => {
  const io = { stdin: openTty(), stdout: openTty(), stderr: openTty() };
  const terminal = new Terminal({}, io);
  terminal.failWith(new Outage("ComfyUI did not answer"));
  expect([terminal.exitCode, String(io.stderr.read())]).toEqual([2, "Error: ComfyUI did not answer\n"]);
});
