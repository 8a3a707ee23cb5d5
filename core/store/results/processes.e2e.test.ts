import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  background,
  cli,
  filesIn,
  readJson,
  recordsIn,
  run,
  scratch,
  served,
  spawnCli,
  until,
} from "../../../test/support/arena.ts";
import { fakeProvider, queueReader } from "../../../test/support/provider.ts";
import { startSandbox } from "../../comfy/sandbox/sandbox.ts";

const flags = (typed) => Object.entries(typed).flatMap(([name, value]) => [`--${name}`, value]);

test("two invocations at once lose nothing, and play no seed twice", async () => {
  const out = scratch();
  const both = await Promise.all(
    [1, 2].map(() => spawnCli(["run", ...flags({ models: "baseline:idle", comfyui: "sandbox", trials: "3", out })])),
  );
  expect(both.map(({ code }) => code)).toEqual([0, 0]);
  expect(new Set(readJson(out, "arena-results.json").leaderboard[0].runs.seeds).size).toBe(6);
});

describe("--resume", () => {
  test.each(["SIGKILL", "SIGINT"])(
    "after %s finishes the rest, and pays for no finished attempt again",
    async (signal) => {
      const reader = queueReader();
      const provider = await fakeProvider((...request) =>
        provider.chats.length === 7 ? new Promise(() => {}) : reader(...request),
      );
      const out = scratch();
      const first = background([
        "cli/main.ts",
        "run",
        ...flags({ ...provider.openai, comfyui: "sandbox", tools: "builtin", trials: "2", out }),
      ]);
      await until(() => provider.chats.length === 7);
      first.child.kill(signal);
      expect(await first.ended).toBe(signal === "SIGINT" ? 1 : null);

      expect((await cli(["run", "--resume", "--out", out])).code).toBe(0);
      expect(provider.chats).toHaveLength(2 * 10 * 2 + 1);
      expect(readJson(out, "arena-results.json").leaderboard).toMatchObject([
        { runs: { totals: [2, 2], incomplete: 0 } },
      ]);
      expect(filesIn(out, "journal")).toEqual([]);
      await run({ out, resume: "true" });
      expect(provider.chats).toHaveLength(41);
    },
  );

  test("a suspended run that wakes after its trial was finished spoils nothing", async () => {
    const [reader, woken] = [queueReader(), Promise.withResolvers()];
    const provider = await fakeProvider(async (...request) => {
      if (provider.chats.length === 3) await woken.promise;
      return reader(...request);
    });
    const out = scratch();
    const first = background([
      "cli/main.ts",
      "run",
      ...flags({ ...provider.openai, comfyui: "sandbox", tools: "builtin", out }),
    ]);
    await until(() => provider.chats.length === 3);
    first.child.kill("SIGSTOP");
    await run({ out, resume: "true" });
    first.child.kill("SIGCONT");
    woken.resolve();
    await first.ended;
    expect(recordsIn(out).map(({ attempts }) => attempts.length)).toEqual([10]);
  });

  test("after ComfyUI has restarted", async () => {
    let sandbox = await startSandbox();
    onTestFinished(() => sandbox.close());
    let jobs = 0;
    const { url } = await served(async (request) => {
      const path = request.url.replace(/^http:..[^/]+/, "");
      if (path === "/prompt" && ++jobs === 3) await sandbox.close();
      const init = {
        method: request.method,
        body: request.method === "POST" ? await request.blob() : undefined,
        headers: { "content-type": request.headers.get("content-type") ?? "" },
      };
      return fetch(sandbox.url + path, init).catch(() => new Response("", { status: 502 }));
    });
    const { out, results, shortfall } = await run({ models: "baseline:oracle", comfyui: url });
    expect(results.map(({ verdict }) => verdict).slice(4)).toEqual(["PASS", "ERROR"]);
    expect(shortfall).toContain("ComfyUI");
    sandbox = await startSandbox();
    expect((await run({ out, comfyui: url, resume: "true" })).trials).toMatchObject([{ total: 20 }]);
  });
});

test("`export` ends quietly when its reader has had enough", async () => {
  const { out } = await run({ models: "baseline:oracle", trials: "4", tools: "direct" });
  const { child, ended, output } = background(["cli/main.ts", "export", "--out", out]);
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await ended).toBe(0);
  expect(output()).not.toContain("EPIPE");
});
