import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { copyCheckout, startStep } from "../test/support/action.ts";
import { scratch } from "../test/support/arena.ts";

/** An npm that starts, says what it was asked, and installs nothing. */
const FAILING_NPM = 'console.log("npm got", process.argv[2]); process.exitCode = process.argv[2] === "ci" ? 1 : 0;';

function put(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/** A runner's own Node as on Windows, with nothing beside it, and an empty PATH. */
function bareRunner() {
  const [checkout, externals, path, cache] = [scratch(), scratch(), scratch(), scratch()];
  copyCheckout(checkout);
  const node = join(externals, "bin", basename(process.execPath));
  mkdirSync(dirname(node));
  copyFileSync(process.execPath, node);
  const step = (env) => startStep(checkout, {}, { node, env: { PATH: path, RUNNER_TOOL_CACHE: cache, ...env } }).done;
  return { externals, path, cache, step };
}

describe.skipIf(process.platform === "win32")("at a commit, the launcher", () => {
  test("says how to get npm where the runner has none", async () => {
    const { cache, step } = bareRunner();
    expect(await step()).toMatchObject({
      code: 1,
      log: expect.stringMatching(/^::error::.*has none on its PATH.*actions\/setup-node.*release tag.*\n$/),
    });
    expect(readdirSync(cache)).toEqual([]);
  });

  test.each([
    ["beside the runner's Node", ({ externals }) => join(externals, "lib/node_modules/npm/bin/npm-cli.js")],
    ["on PATH", ({ path }) => join(path, "npm")],
  ])("uses the npm %s, and does not take its failure for its absence", async (_where, place) => {
    const runner = bareRunner();
    put(place(runner), `#!${process.execPath}\n${FAILING_NPM}`);
    expect(await runner.step()).toMatchObject({
      code: 1,
      log: expect.stringMatching(/npm got ci\n::error::.*`npm ci` failed/),
    });
    expect(readdirSync(join(runner.cache, "comfy-arena"))).toEqual([]);
  });

  test("names a tool cache that cannot be written, and the cause", async () => {
    const { path, cache, step } = bareRunner();
    put(join(path, "npm"), `#!${process.execPath}\n${FAILING_NPM}`);
    put(join(cache, "file"), "");
    const { log } = await step({ RUNNER_TOOL_CACHE: join(cache, "file") });
    expect(log).toContain(`::error::Comfy Arena could not be built in ${join(cache, "file", "comfy-arena")}: ENOTDIR`);
  });
});
