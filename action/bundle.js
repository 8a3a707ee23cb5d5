// Plain JavaScript with no dependencies: it runs before anything is installed.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** @returns {string[]} The files that the bundle is made from, relative to the root. */
function sources() {
  const code = ["action", "cli", "core", "scripts"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  return [
    "package.json",
    "package-lock.json",
    ...code.filter((path) => /\.[jt]s$/.test(path) && !/\.test\.ts$|\bdist\b/.test(path)).sort(),
  ];
}

/**
 * A runner's Node is externals/node24/bin/node. On Linux and macOS the rest of Node's archive lies around it, npm
 * included. On Windows there is only node.exe, so npm must be on PATH, where it is a .cmd file that needs a shell.
 * @param {string} args
 * @param {import("node:child_process").SpawnSyncOptions} options
 * @returns {boolean} Whether it succeeded.
 */
function npm(args, options) {
  const beside = ["../lib/node_modules", "node_modules"]
    .map((folder) => join(dirname(process.execPath), folder, "npm/bin/npm-cli.js"))
    .find(existsSync);
  const { status } = beside
    ? spawnSync(process.execPath, [beside, ...args.split(" ")], options)
    : spawnSync(`npm ${args}`, { ...options, shell: true });
  return status === 0;
}

/**
 * Builds in a folder of its own, and moves the result into place in one step, so jobs that overlap do no harm.
 * @param {string[]} files
 * @param {string} target
 */
function build(files, target) {
  if (!npm("--version", { stdio: "ignore" })) {
    throw new Error(
      "At a branch or a commit, Comfy Arena builds itself with npm, and this runner has none on its PATH. Put " +
        "`uses: actions/setup-node@v5` with `node-version: 24` before this step, or use a release tag, which comes built.",
    );
  }
  console.log("Building Comfy Arena. A runner does this once for each commit; a release tag comes built.");
  let work;
  try {
    mkdirSync(dirname(target), { recursive: true });
    work = mkdtempSync(`${target}-`);
    for (const file of files) cpSync(join(root, file), join(work, file));
    if (!npm("ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error", { cwd: work, stdio: "inherit" }))
      throw new Error("`npm ci` failed, and says why above");
    execFileSync(process.execPath, ["scripts/build.js", "action"], { cwd: work, stdio: "inherit" });
    if (!existsSync(target)) renameSync(join(work, "action", "dist"), target);
  } catch (error) {
    if (existsSync(target)) return;
    const why = error instanceof Error ? error.message : error;
    throw new Error(`Comfy Arena could not be built in ${dirname(target)}: ${why}. A release tag comes built.`);
  } finally {
    if (work) rmSync(work, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** @returns {Promise<typeof import("./main.ts")>} A release's own bundle, or one built from this commit. */
export function loadBundle() {
  let folder = join(root, "action", "dist");
  if (!existsSync(join(folder, "main.js"))) {
    const files = sources();
    const hash = files.reduce(
      (sum, file) => sum.update(file).update(readFileSync(join(root, file))),
      createHash("sha256"),
    );
    folder = join(process.env.RUNNER_TOOL_CACHE || folder, "comfy-arena", hash.digest("hex").slice(0, 16));
    if (!existsSync(folder)) build(files, folder);
  }
  return import(pathToFileURL(join(folder, "main.js")).href);
}
