import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, everythingIn, isAlive, readJson, scratch, served } from "../../test/support/arena.ts";
import { fakeInstall } from "../../test/support/install.ts";
import { failure, fakeProvider, openAiReply } from "../../test/support/provider.ts";

const KEY = "sk-planted-key";
const EXPECTED = {
  good: ["PASS", /answer is true/],
  late: ["PASS", /answer is true/],
  fails: ["CHOKED", /provider failed: HTTP 500: overloaded/],
  bluffs: ["CHOKED", /no tool call asked ComfyUI/],
  lies: ["CHOKED", /names no checkpoint/],
  unstreamed: ["CHOKED", /not streamed/],
  ungated: ["CHOKED", /not held/],
  degraded: ["NO-START", /degraded/],
  crashes: ["NO-START", /exit status 1/],
  absent: ["NO-START", /has no model "absent"/],
};

async function smoke(models, env = {}) {
  const reply = ({ model }) =>
    model === "fails" ? failure(500, { error: "overloaded" })() : openAiReply({ content: "ok" });
  const provider = await fakeProvider(reply, { key: KEY, models: models.filter((name) => name !== "absent") });
  const [install, out] = [fakeInstall("orchestrator.ts"), scratch()];
  const variables = {
    SMOKE_MODELS: models.join(", "),
    SMOKE_BASE_URL: `${provider.url}/v1`,
    ARENA_API_KEY: KEY,
    ...env,
  };
  const ran = await cli(["smoke-panel", "--comfyui", "sandbox", "--mcp-path", install.folder, "--out", out], {
    env: variables,
  });
  return { ...ran, ...install, out, results: readJson(out, "panel-smoke.json") };
}

test("PASS needs a streamed, true answer and a call that reached ComfyUI", async () => {
  const { code, output, results, out, logged } = await smoke(Object.keys(EXPECTED));
  expect(results).toMatchObject(
    Object.entries(EXPECTED).map(([model, [verdict, reason]]) => ({
      model,
      verdict,
      reason: expect.stringMatching(reason),
    })),
  );
  expect(code).toBe(1);
  expect(results[0].tools).toEqual(["call_tool"]);
  expect(readFileSync(join(out, "arena-report.md"), "utf8")).toContain("| good | PASS |");
  expect(output + everythingIn(out) + JSON.stringify(logged())).not.toContain("planted");
  expect(logged().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("all passing is exit status 0", async () => {
  expect((await smoke(["good"])).code).toBe(0);
});

test("a turn that never ends is CHOKED, and a port in use is never dialled", async () => {
  expect((await smoke(["hangs"], { SMOKE_TURN_TIMEOUT_MS: "300" })).results).toMatchObject([
    { verdict: "CHOKED", reason: "the turn did not end in 300 ms" },
  ]);
  const { port } = new URL((await served(() => new Response())).url);
  expect((await smoke(["good"], { SMOKE_BRIDGE_PORT: port })).results).toMatchObject([
    { verdict: "NO-START", reason: expect.stringContaining("in use") },
  ]);
});
