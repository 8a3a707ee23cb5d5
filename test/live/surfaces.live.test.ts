import { describe, expect, onTestFinished, test } from "vitest";
import { call } from "../../core/tasks/moves.ts";
import { cli, openArena, readJson, run, scratch } from "../support/arena.ts";
import { failure, fakeProvider, openAiReply, wireCall } from "../support/provider.ts";
import { MCP, MODELS, SERVER } from "./setup.ts";

/** One reply as a stream of server-sent events. */
function streamed(delta, finish_reason) {
  const events = [{ choices: [{ index: 0, delta }] }, { choices: [{ index: 0, delta: {}, finish_reason }] }];
  const text = [...events.map((event) => JSON.stringify(event)), "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
  return new Response(text, { headers: { "content-type": "text/event-stream" } });
}

describe.skipIf(!MCP)("the real comfyui-mcp (ARENA_MCP_PATH)", () => {
  test("the oracle scores 20 through it, in the same cohort each time", async () => {
    const { out } = await run({ ...MCP, models: "baseline:idle", scenarios: "queue" });
    const { trials, boards } = await run({ ...MCP, models: "baseline:oracle", out });
    expect(trials).toMatchObject([{ total: 20, conditions: { surface: "0.52.203" } }]);
    expect(boards).toHaveLength(1);
  });

  test("its whole catalog is shown, and what is dangerous is refused", async () => {
    const { context, play, close } = await openArena(MCP);
    onTestFinished(close);
    const { transcript } = await play("queue", function* () {
      yield* call("restart_comfyui", "restart");
      return yield* call("queue", "clear");
    });
    expect(Object.keys(context.surface.descriptions)).toHaveLength(38);
    expect(transcript.filter(({ tool }) => tool).map(({ text }) => text.slice(0, 8))).toEqual(["Refused:", "Refused:"]);
  });

  test("the panel smoke test passes and fails for the right reasons", async () => {
    const [checkpoint] = await (await fetch(`${SERVER.comfyui}/models/checkpoints`)).json();
    const list = {
      name: "call_tool",
      arguments: { name: "list_local_models", args: { action: "list", model_type: "checkpoints" } },
    };
    const reply = ({ model, messages, stream }) => {
      if (!stream) return openAiReply({ content: "ok" });
      if (model === "fails") return failure(500, { error: { message: "overloaded" } })();
      const tool = model === "pretends" ? { name: "list_tools", arguments: {} } : list;
      if (model !== "bluffs" && !messages.some(({ role }) => role === "tool"))
        return streamed({ tool_calls: [{ index: 0, ...wireCall(tool) }] }, "tool_calls");
      return streamed({ content: model === "lies" ? "dreamy.safetensors" : checkpoint }, "stop");
    };
    const provider = await fakeProvider(reply, { models: ["good", "fails", "bluffs", "pretends", "lies"] });
    const out = scratch();
    const env = { SMOKE_MODELS: provider.openai.models, SMOKE_BASE_URL: provider.openai["base-url"] };
    await cli(["smoke-panel", "--comfyui", SERVER.comfyui, "--mcp-path", MCP["mcp-path"], "--out", out], { env });
    const results = readJson(out, "panel-smoke.json");
    expect(results.map(({ verdict, reason }) => `${verdict}: ${reason}`)).toEqual(
      [
        /^PASS/,
        /^CHOKED.*HTTP 500/,
        /^CHOKED.*called no tool/,
        /^CHOKED.*no tool call asked/,
        /^CHOKED.*did not list/,
      ].map((line) => expect.stringMatching(line)),
    );
    expect(results[0].tools).toHaveLength(6);
  });

  test.skipIf(!MODELS)("a real model (ARENA_MODELS) plays the ladder through it, with no ERROR", async () => {
    const out = scratch();
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => /^(ARENA|COMFYUI|OLLAMA)_/.test(name)),
    );
    const { code, output } = await cli(["run", "--tools", "comfyui-mcp", "--registry-url", "sandbox", "--out", out], {
      env,
    });
    expect([code, readJson(out, "arena-results.json").leaderboard[0].complete], output).toEqual([0, true]);
  });
});
