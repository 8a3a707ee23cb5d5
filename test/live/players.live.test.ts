import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ladder } from "../../core/tasks/suites/ladder/index.ts";
import { workshop } from "../../core/tasks/suites/workshop/index.ts";
import { KIT } from "../../core/tasks/suites/workshop/kit.ts";
import { openArena, ROOT, run, scratch } from "../support/arena.ts";
import { oraclePolicy, repliesOf } from "../support/player.ts";
import { fakeProvider } from "../support/provider.ts";
import { MCP, SERVER } from "./setup.ts";

const SEED = 1;
const COMFY_MCP = { tools: join(ROOT, "profiles/comfy-mcp.json") };
const AGENT = {
  agent: `"${process.execPath}" "${join(ROOT, "examples/agents/minimal.mjs")}"`,
  "agent-env": "OPENAI_BASE_URL",
  tools: "direct",
};

/** Plays a suite with the oracle's solutions, as the model "script" behind a provider. */
async function scripted(suite, checkpoint) {
  const provider = await fakeProvider(repliesOf(await oraclePolicy(suite, SEED, checkpoint)), { models: ["script"] });
  const out = process.env.LIVE_OUT ?? scratch();
  const env = { OPENAI_BASE_URL: provider.openai["base-url"] };
  const play = async (typed) => {
    const settings = { ...SERVER, ...provider.openai, suite: suite.name, seed: String(SEED), out, ...typed };
    const { results } = await run(settings, { env });
    return results.flatMap(({ scenario, verdict, reason }) =>
      verdict === "PASS" ? [] : `${scenario} ${verdict}: ${reason}`,
    );
  };
  return { play, out };
}

describe.skipIf(!MCP || !process.env.LIVE_COMFY_MCP)(
  "the same scripted work (ARENA_MCP_PATH, LIVE_COMFY_MCP=1)",
  () => {
    test("passes the ladder through four surfaces and an agent program, in one report", async () => {
      const { context, close } = await openArena(SERVER);
      onTestFinished(close);
      const { play, out } = await scripted(ladder, context.checkpoint);
      for (const typed of [{ tools: "builtin" }, { tools: "direct" }, MCP, AGENT])
        expect(await play(typed)).toEqual([]);
      expect(await play(COMFY_MCP)).toEqual([expect.stringMatching(/^registry NOT_OFFERED/)]);
      const sideBySide = readFileSync(join(out, "arena-report.md"), "utf8").split("## Tool surfaces side by side")[1];
      for (const surface of ["builtin", "direct", "comfyui-mcp", "comfy-mcp", "agent program, direct"])
        expect(sideBySide).toContain(`| script | ${surface} (`);
    }, 1_800_000);

    test.each([
      ["comfy-mcp", COMFY_MCP],
      ["an agent program", AGENT],
    ])(
      "passes the workshop through %s",
      async (_name, typed) => {
        const { play } = await scripted(workshop, KIT.checkpoint);
        expect(await play(typed)).toEqual([]);
      },
      3_600_000,
    );
  },
);
