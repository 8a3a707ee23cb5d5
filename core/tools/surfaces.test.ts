import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isAlive, openArena, ROOT, recordsIn, run, scratch, until } from "../../test/support/arena.ts";
import { fakeInstall, linesOf } from "../../test/support/install.ts";
import { fakeProvider, openAiCall, openAiReply, queueAnswer } from "../../test/support/provider.ts";
import { call } from "../tasks/moves.ts";
import { DEFAULT_SUITE } from "../tasks/suites/catalog.ts";
import { builtinSurface } from "./builtin/router.ts";
import { readProfile } from "./profile.ts";

function profileFor(MODE, change = {}) {
  const folder = scratch();
  const [path, LOG] = [join(folder, "profile.json"), join(folder, "log")];
  const command = ["{node}", join(ROOT, "test/support/mcp-server.ts")];
  writeFileSync(
    path,
    JSON.stringify({
      profileVersion: 2,
      name: "small",
      command,
      env: { SERVER: "{comfyui}", MODE, LOG },
      allow: ["jobs"],
      capabilities: { queue: ["jobs"] },
      ...change,
    }),
  );
  return { path, logged: () => linesOf(LOG) };
}

const steps = [openAiCall({ name: "wipe", arguments: {} }), openAiCall({ name: "jobs", arguments: {} })];
const player = () =>
  fakeProvider(({ messages }) => steps[messages.length / 2 - 1] ?? openAiReply({ content: queueAnswer(messages) }));
const allGone = (logged) =>
  until(() =>
    logged()
      .flatMap(({ pids }) => pids)
      .every((pid) => !isAlive(pid)),
  );

describe("a profile", () => {
  test("runs any MCP server, isolated, and ranks on what it offers", async () => {
    vi.stubEnv("HF_TOKEN", "planted");
    onTestFinished(vi.unstubAllEnvs);
    const [{ path, logged }, provider] = [profileFor("well"), await player()];
    const { out, boards, trials } = await run({ ...provider.openai, tools: path, trials: "2" });
    expect(boards[0].rows).toMatchObject([{ score: 2, max: 2, trials: 2 }]);
    expect(trials[0].results.filter(({ verdict, score }) => verdict === "NOT_OFFERED" && score === null)).toHaveLength(
      9,
    );
    expect(trials[0].results[3].attemptedTools).toEqual(["wipe", "jobs"]);
    expect(provider.chats[0].tools.map(({ function: tool }) => tool.description.slice(-8))).toEqual([
      "The end.",
      "rything.",
    ]);
    for (const { surface, attempts } of recordsIn(out)) {
      expect(surface).toMatchObject({ name: "small", version: "3.1.4" });
      expect(attempts[3].transcript.filter(({ role }) => role === "tool").map(({ text }) => text)).toEqual([
        expect.stringMatching(/^Refused/),
        expect.stringContaining('"calls":1'),
      ]);
    }
    expect(logged().map(({ env, wiped }) => [env.HF_TOKEN, env.HOME === homedir(), wiped])).toEqual(
      Array(3).fill([undefined, false, undefined]),
    );
    await allGone(logged);
  });

  test.each([
    ["crash", "ERROR", /exit status 3/],
    ["hang", "ERROR", /did not answer a call/],
    ["invent", "FAIL", /never asked for its queue/],
  ])("a server that does this: %s, gives %s and leaves no process", async (mode, verdict, reason) => {
    const { path, logged } = profileFor(mode);
    const { results } = await run(
      { ...(await player()).openai, tools: path, scenarios: "queue" },
      { toolTimeoutMs: mode === "hang" ? 200 : undefined },
    );
    expect(results).toMatchObject([{ verdict, reason: expect.stringMatching(reason) }]);
    await allGone(logged);
  });

  test.each([
    [{ command: ["no-such-program"] }, /could not be started/],
    [{ capabilities: { queue: ["job"] } }, /names the tool "job"/],
    [{ env: {} }, /must pass \{comfyui\}/],
    [{ alow: [] }, /alow/],
    [{ router: true }, /"router": true/],
  ])("is refused before any model time: %j", async (change, message) => {
    await expect(run({ models: "baseline:idle", tools: profileFor("well", change).path })).rejects.toThrow(message);
  });

  test("for Comfy-Org's server keeps it on the witness, with tracking off", async () => {
    expect((await readProfile(join(ROOT, "profiles/comfy-mcp.json"))).env).toMatchObject({
      COMFYUI_URL: "{comfyui}",
      COMFY_LOCAL_URL: "{comfyui}",
      DO_NOT_TRACK: "1",
    });
  });
});

describe("comfyui-mcp", () => {
  test("the oracle passes through its router, in a cohort of its own", async () => {
    const typed = { models: "baseline:oracle", scenarios: "pipeline" };
    const builtin = await run({ ...typed, tools: "builtin" });
    const { results, trials } = await run({
      ...typed,
      tools: "comfyui-mcp",
      "mcp-path": fakeInstall("router-server.ts").folder,
    });
    expect(results).toMatchObject([{ verdict: "PASS" }]);
    expect(trials).toMatchObject([{ conditions: { surface: "0.0.7" } }]);
    expect(trials[0].cohort.key).not.toBe(builtin.trials[0].cohort.key);
  });

  test("a call that would download, delete or touch local paths is refused, and recorded", async () => {
    const { play, close } = await openArena({
      tools: "comfyui-mcp",
      "mcp-path": fakeInstall("router-server.ts").folder,
    });
    onTestFinished(close);
    const { transcript, evidence } = await play("queue", function* () {
      yield* call("download_model", "download");
      yield* call("list_local_models", "remove");
      yield* call("upload_image", "image", { source_path: "x" });
      return yield* call("get_image", "get", { filename: "x", save_dir: "." });
    });
    expect(transcript.filter(({ tool }) => tool).map(({ ok, text }) => [ok, text.slice(0, 8)])).toEqual(
      Array(4).fill([false, "Refused:"]),
    );
    expect(evidence.served).toEqual([]);
  });

  test("a missing install says how to get one", async () => {
    await expect(run({ models: "baseline:idle", tools: "comfyui-mcp", "mcp-path": scratch() })).rejects.toThrow(
      /npm install --prefix/,
    );
  });
});

describe("the built-in router", () => {
  test("has ten tools, whose text is at most 16,000 bytes", async () => {
    const { catalog, descriptions } = await builtinSurface(DEFAULT_SUITE);
    expect(Object.keys(descriptions)).toHaveLength(10);
    expect(Buffer.byteLength([catalog, ...Object.values(descriptions)].join(""))).toBeLessThanOrEqual(16_000);
  });

  test("no argument that a model can write ends the run", async () => {
    const { context, play, close } = await openArena({ tools: "builtin" });
    onTestFinished(close);
    const names = [
      "prompt_id",
      "model_type",
      "node_type",
      "query",
      "limit",
      "prompt",
      "width",
      "asset_id",
      "filename",
      "workflow",
      "template",
      "params",
      "overrides",
    ];
    const value = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom(
        "\ud83d",
        "..",
        "%",
        "__proto__",
        "img2img",
        { toString: 1 },
        { 1: { class_type: "constructor", inputs: {} } },
      ),
    );
    const move = fc.tuple(
      fc.constantFrom(...context.surface.info.profile.allow),
      fc.record(Object.fromEntries(names.map((name) => [name, value])), { requiredKeys: [] }),
    );
    const survives = async (moves) => {
      const { result } = await play("queue", function* () {
        for (const [pattern, args] of moves) yield* call(...pattern.split(":"), args);
        return "Done.";
      });
      expect(result.verdict, result.reason).not.toBe("ERROR");
    };
    await fc.assert(fc.asyncProperty(fc.array(move, { minLength: 1, size: "medium", maxLength: 8 }), survives), {
      seed: 1,
      numRuns: 80,
    });
  });

  test("answers a mistake with what to do instead", async () => {
    const { play, close } = await openArena({ tools: "builtin" });
    onTestFinished(close);
    const { transcript } = await play("generate", function* () {
      yield { tool: "queue", args: {} };
      yield* call("generate_image", "image", { width: "wide" });
      yield* call("make_picture", "now");
      yield* call("upload_image", "stage", { filename: "a_12345678" });
      return yield* call("create_workflow", "validate", {
        workflow: '{"1": {"class_type": "KSampler", "inputs": {}}}',
      });
    });
    const hints = [
      /without an action.*list, status/,
      /prompt: .*width: /,
      /one of these tools/,
      /list_assets/,
      /node 1: model is missing/,
    ];
    expect(transcript.filter(({ tool }) => tool).map(({ text }) => text)).toEqual(
      hints.map((hint) => expect.stringMatching(hint)),
    );
  });
});
