import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { copyCheckout, startStep } from "./support/action.ts";
import { background, exec, readJson, scratch } from "./support/arena.ts";

const SLOW = { timeout: 900_000 };
const QUIET = ["--no-audit", "--no-fund", "--prefer-offline"];

const boardIn = (cwd) => readFileSync(join(cwd, "arena-results", "leaderboard-dark.svg"), "utf8");

async function must(command, args, options) {
  const ran = await exec(command, args, options);
  expect(ran.code, ran.output).toBe(0);
  return ran.stdout;
}

async function gitUrl() {
  const cwd = scratch();
  copyCheckout(cwd);
  for (const line of ["init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"])
    await must("git", line.split(" "), { cwd });
  return `git+${pathToFileURL(cwd)}`;
}

// npm packs what it clones, so this covers a tarball too.
test("installed from a git URL, the CLI runs the ladder, draws and serves the hub", SLOW, async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, "package.json"), "{}");
  await must("npm", ["install", await gitUrl(), ...QUIET], { cwd });
  const options = { cwd, env: { ARENA_HUB_TOKEN: "token" } };
  const arena = (...args) => must("npx", ["--no-install", "comfy-arena", ...args], options);
  await arena("run", "--models", "baseline:oracle", "--comfyui", "sandbox");
  expect(readJson(cwd, "arena-results", "arena-results.json").leaderboard[0].total).toBe(20);
  expect(boardIn(cwd)).toContain(">baseline:oracle</text>");

  const [url] = await background(["node_modules/comfy-arena/dist/cli.js", "hub", "--port", "0"], options).waitFor(
    /http:\S+/,
  );
  await arena("submit", "--hub", url);
  expect(await (await fetch(`${url}/leaderboard.svg`)).text()).toContain(">baseline:oracle</text>");
  expect(await (await fetch(url)).text()).toContain(">baseline:oracle</a>");
  const png = Buffer.from(await (await fetch(`${url}/leaderboard.png`)).arrayBuffer());
  expect(PNG.sync.read(png).width).toBe(1500);
  const [viewer] = await background(["node_modules/comfy-arena/dist/cli.js", "view", "--port", "0"], options).waitFor(
    /http:\S+/,
  );
  expect(await (await fetch(viewer)).text()).toContain(">baseline:oracle</a>");
  for (const name of ["comfy-arena", "comfy-arena/dist/cli.js"]) {
    expect((await exec(process.execPath, ["-e", `import("${name}")`], { cwd })).stderr).toContain(
      "ERR_PACKAGE_PATH_NOT_EXPORTED",
    );
  }
});

test("at a commit, the Action builds itself once, outside the checkout, and draws", SLOW, async () => {
  const [folder, env] = [scratch(), { RUNNER_TOOL_CACHE: scratch() }];
  copyCheckout(folder);
  const step = () => startStep(folder, { models: "baseline:idle", comfyui: "sandbox" }, { env }).done;
  const [first, second] = [await step(), await step()];
  expect(
    [first, second].map(({ code, log }) => [code, log.includes("Building")]),
    first.log,
  ).toEqual([
    [0, true],
    [0, false],
  ]);
  expect(boardIn(second.cwd)).toContain(">baseline:idle</text>");
  expect(["node_modules", "action/dist"].filter((path) => existsSync(join(folder, path)))).toEqual([]);
});
