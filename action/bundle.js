// Plain JavaScript with no dependencies: it runs before anything is installed.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** @returns {string[]} The files that the bundle is made from, relative to the root. */
function sources() {
  const code = ["action", "core", "scripts"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  return [
    "package.json",
    "package-lock.json",
    ...code.filter((path) => /\.[jt]s$/.test(path) && !/\.test\.ts$|\bdist\b/.test(path)).sort(),
  ];
}

/** @param {string} cwd */
function install(cwd) {
  const args = ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  // The runner's Node has npm beside it on some systems, and no npm on PATH.
  const beside = ["../lib/node_modules", "node_modules"]
    .map((folder) => join(dirname(process.execPath), folder, "npm/bin/npm-cli.js"))
    .find(existsSync);
  if (beside) execFileSync(process.execPath, [beside, ...args], { cwd, stdio: "inherit" });
  else execFileSync("npm", args, { cwd, stdio: "inherit", shell: process.platform === "win32" });
}

/**
 * Builds in a folder of its own, and moves the result into place in one step, so jobs that overlap do no harm.
 * @param {string[]} files
 * @param {string} target
 */
function build(files, target) {
  console.log("Building Comfy Arena. A runner does this once for each commit; a release tag comes built.");
  mkdirSync(dirname(target), { recursive: true });
  const work = mkdtempSync(`${target}-`);
  try {
    for (const file of files) cpSync(join(root, file), join(work, file));
    install(work);
    execFileSync(process.execPath, ["scripts/build.js", "action"], { cwd: work, stdio: "inherit" });
    if (!existsSync(target)) renameSync(join(work, "action", "dist"), target);
  } catch (error) {
    if (!existsSync(target))
      throw new Error("Comfy Arena could not be built. Put npm on the runner's PATH, or use a release tag.", {
        cause: error,
      });
  } finally {
    rmSync(work, { recursive: true, force: true, maxRetries: 5 });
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
