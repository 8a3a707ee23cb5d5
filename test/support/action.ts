import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { summary } from "@actions/core";
import { context } from "@actions/github";
import { afterAll, beforeAll, vi } from "vitest";
import { parse } from "yaml";
import { main } from "../../action/main.ts";
import { background, cleanEnv, ROOT, scratch } from "./arena.ts";

export const MANIFEST = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));

/** What a clone of the working tree would hold. */
export function copyCheckout(to) {
  const ignored = ["node_modules", "dist", ".git", ".wrangler", "arena-results"];
  cpSync(ROOT, to, { recursive: true, filter: (path) => !ignored.includes(basename(path)) });
}

function commandFile(path) {
  const entries = readFileSync(path, "utf8").matchAll(/^(.+)<<(.+)\r?\n([\s\S]*?)\r?\n\2$/gm);
  return Object.fromEntries([...entries].map(([, name, , value]) => [name, value]));
}

/** The variables that a runner gives a step, and a way to read what the step left in their files. */
function prepareStep(inputs, event) {
  const temp = scratch();
  const files = Object.fromEntries(
    ["OUTPUT", "STATE", "STEP_SUMMARY", "EVENT_PATH"].map((name) => [`GITHUB_${name}`, join(temp, name)]),
  );
  for (const path of Object.values(files)) writeFileSync(path, "");
  writeFileSync(files.GITHUB_EVENT_PATH, JSON.stringify(event));
  const given = Object.entries(MANIFEST.inputs).map(([name, spec]) => [
    `INPUT_${name.toUpperCase()}`,
    { "github-token": "job-token", ...inputs }[name] ?? spec.default ?? "",
  ]);
  return {
    variables: { ...files, ...Object.fromEntries(given) },
    readFiles: () => ({
      outputs: commandFile(files.GITHUB_OUTPUT),
      state: commandFile(files.GITHUB_STATE),
      summary: readFileSync(files.GITHUB_STEP_SUMMARY, "utf8"),
    }),
  };
}

/** Runs a step in this process, so only one at a time. */
export async function step(inputs, { env, event = {}, cwd = scratch(), entry = main } = {}) {
  const { variables, readFiles } = prepareStep(inputs, event);
  const before = process.env;
  let log = "";
  const stdout = vi.spyOn(process.stdout, "write").mockImplementation((text) => {
    log += text;
    return true;
  });
  process.env = cleanEnv({ ...variables, ...env });
  process.chdir(cwd);
  // The toolkit reads each of these once in a process.
  context.payload = event;
  summary.emptyBuffer()._filePath = undefined;
  try {
    await entry();
    return { code: process.exitCode ?? 0, cwd, log, ...readFiles() };
  } finally {
    stdout.mockRestore();
    process.env = before;
    process.chdir(ROOT);
    process.exitCode = undefined;
  }
}

/** Until the test ends, a request that is tried again does not pause first. */
export function skipRetryPauses() {
  const { setTimeout } = globalThis;
  vi.stubGlobal("setTimeout", (wake, ms, ...rest) =>
    setTimeout(wake, [500, 1_500, 4_500].includes(ms) ? 0 : ms, ...rest),
  );
}

/** Starts one of the Action's scripts as a runner does. */
export function startStep(
  folder,
  inputs,
  { env, event = {}, cwd = scratch(), script = MANIFEST.runs.main, node } = {},
) {
  const { variables, readFiles } = prepareStep(inputs, event);
  const started = background([join(folder, script)], { cwd, node, env: { ...variables, ...env } });
  const done = started.ended.then((code) => ({ code, cwd, log: started.output(), ...readFiles() }));
  return { ...started, done };
}

/** The Action as a release tag holds it, away from this checkout's node_modules. */
export function releasedAction() {
  const folder = mkdtempSync(join(tmpdir(), "arena-action-"));
  beforeAll(() => {
    for (const path of ["action/launch.js", "action/post.js", "action/bundle.js", "package.json"])
      cpSync(join(ROOT, path), join(folder, path));
    execFileSync(process.execPath, ["scripts/build.js", "action", join(folder, "action", "dist")], { cwd: ROOT });
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return { start: (...args) => startStep(folder, ...args), step: (...args) => startStep(folder, ...args).done };
}
