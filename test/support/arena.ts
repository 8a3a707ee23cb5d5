import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { main } from "../../cli/program.ts";
import { playAttempt } from "../../core/players/play.ts";
import { scriptedModel } from "../../core/players/scripted.ts";
import { resolveSettings } from "../../core/run/resume.ts";
import { createRunContext, runArena } from "../../core/run/run.ts";
import { parseSettings } from "../../core/run/settings.ts";
import { openComfyTarget } from "../../core/run/target.ts";
import { serve } from "../../core/system/serve.ts";
import { drawTask, scenarioOf } from "../../core/tasks/suite.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const NEVER = new AbortController().signal;

/** A folder that goes when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "arena-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** A server that closes when the test ends. */
export async function served(handler) {
  const server = await serve(handler);
  onTestFinished(server.close);
  return server;
}

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
export const filesIn = (...path) =>
  readdirSync(join(...path))
    .sort()
    .map((name) => join(...path, name));
export const recordsIn = (out) => filesIn(out, "runs").map((path) => readJson(path));

export function everythingIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join("\n");
}

export function quiet() {
  const lines = [];
  const note = (line) => lines.push(line);
  return { lines, say: note, warn: note, planned() {}, started() {}, ended() {} };
}

/** The scripts and the fake providers of most tests call `call_tool`. `tools: ""` asks for the product's own default. */
function preferRouter(settings, typed) {
  if (typed.tools === undefined && settings.suite.name === "ladder") settings.tools = "builtin";
}

/** `run`, in this process. Unless told otherwise it is on the sandbox, and a plain run of the ladder has the router. */
export async function run(typed, { env = {}, ...options } = {}) {
  const out = typed.out ?? scratch();
  const progress = quiet();
  const settings = await resolveSettings({ comfyui: "sandbox", ...typed, out }, env);
  if (!settings.resume && !settings.compare) preferRouter(settings, typed);
  const outcome = await runArena(settings, { progress, signal: NEVER, retryUnitMs: 1, ...options });
  return {
    ...outcome,
    out,
    lines: progress.lines,
    results: outcome.trials.flatMap((trial) => trial.results),
    boards: outcome.results.boards,
  };
}

/** An arena on which single scripted attempts can be played through the whole loop. */
export async function openArena(typed = {}, options = {}) {
  const settings = parseSettings({ comfyui: "sandbox", "registry-url": "sandbox", ...typed }, {});
  preferRouter(settings, typed);
  const target = await openComfyTarget(settings, { retryUnitMs: 1, ...options });
  const context = await createRunContext(target, settings, { signal: NEVER, retryUnitMs: 1, ...options });
  const play = (scenario, script, seed = 7) => {
    const model = scriptedModel("baseline:test", ({ task, checkpoint }) => script(task.params, checkpoint));
    const task = drawTask(context.suite, scenarioOf(context.suite, scenario), seed, context.checkpoint);
    return playAttempt(context, model, task, randomUUID());
  };
  return { context, target, play, close: target.close };
}

/** None of the developer's own ARENA_ or GITHUB_ variables. */
export function cleanEnv(extra = {}) {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(ARENA_|SMOKE_|COMFYUI_|OLLAMA_|GITHUB_|GH_|ACTIONS_|INPUT_|RUNNER_)/.test(name),
  );
  return { ...Object.fromEntries(kept), ...extra };
}

export function exec(command, args, { env, cwd = ROOT } = {}) {
  return new Promise((resolve) => {
    execFile(command, args, { cwd, env: cleanEnv(env), maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr, output: stdout + stderr }),
    );
  });
}

/** The CLI, in this process. What `process.env` itself decides, such as a proxy, needs `spawnCli`. */
export async function cli(args, { env, cwd = ROOT } = {}) {
  const written = { stdout: "", stderr: "" };
  const stream = (name) =>
    new Writable({
      write(chunk, _encoding, done) {
        written[name] += chunk;
        done();
      },
    });
  const io = { stdin: Readable.from([]), stdout: stream("stdout"), stderr: stream("stderr") };
  process.chdir(cwd);
  const code = await main(args, cleanEnv(env), io).finally(() => process.chdir(ROOT));
  return { code, ...written, output: written.stdout + written.stderr };
}

export const spawnCli = (args, options) => exec(process.execPath, [join(ROOT, "cli/main.ts"), ...args], options);

/** A Node process that a test watches, signals or kills. It is gone when the test ends. */
export function background(args, { env, cwd = ROOT, node = process.execPath } = {}) {
  const child = spawn(node, args, { cwd, env: cleanEnv(env) });
  const ended = once(child, "close").then(([code]) => code);
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
    });
  }
  const waitFor = (pattern) =>
    until(() => output.match(pattern) ?? (child.exitCode === null ? undefined : Promise.reject(new Error(output))));
  return { child, ended, waitFor, output: () => output };
}

/** Polls until `look` gives something. The test's own timeout bounds it. */
export async function until(look) {
  for (;;) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // A killed orphan stays listed until somebody collects it.
    return process.platform !== "linux" || !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A loopback address at which nothing listens. */
export async function deadUrl() {
  const server = await serve(() => new Response());
  await server.close();
  return server.url;
}
