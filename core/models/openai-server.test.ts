import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, deadUrl, run, scratch } from "../../test/support/arena.ts";
import { failure, fakeProvider, queueReader } from "../../test/support/provider.ts";
import { play } from "../../test/support/provider-play.ts";
import { streamed } from "../../test/support/streams.ts";

const listing = (answer) => ({ route: (path) => path === "/v1/models" && answer() });

describe.each([
  ["401", failure(401, { error: { message: "Invalid bearer token" } })],
  ["404", failure(404, "no")],
  ["500", failure(500, "no")],
  ["a page", failure(200, "<html></html>")],
  ["a broken connection", () => streamed("{", { end: "break" })],
])("where /models answers with %s", (_name, answer) => {
  test("a run whose chat route works plays", async () => {
    expect((await play("openai", queueReader(), {}, listing(answer))).result.verdict).toBe("PASS");
  });

  test("a slow model is still told from a server that has gone", async () => {
    const slow = (body, dialect) => (body.tools ? new Promise(() => {}) : queueReader()(body, dialect));
    const { ending } = await play("openai", slow, { "scenario-timeout-ms": "200" }, listing(answer));
    expect(ending.cause).toBe("time_limit");
  });

  test("a wrong key is still a set-up error, with no attempt recorded", async () => {
    const provider = await fakeProvider(queueReader(), { key: "right-key", ...listing(answer) });
    const out = scratch();
    await expect(run({ ...provider.openai, out })).rejects.toThrow(/refused the key.*ARENA_API_KEY/);
    expect(existsSync(join(out, "runs"))).toBe(false);
  });
});

test("a server that is down is named", async () => {
  await expect(run({ api: "openai", models: "a", "base-url": await deadUrl() })).rejects.toThrow(
    /Cannot reach .*ECONNREFUSED.*--base-url/,
  );
});

describe("a base URL without its /v1", () => {
  const unexpected = (path, body) =>
    Response.json({ error: `Unexpected endpoint or method. (${body.model ? "POST" : "GET"} ${path})` });
  const lmStudio = (path, body) => !path.startsWith("/v1/") && unexpected(path, body);

  test.each([
    ["LM Studio, which answers 200", lmStudio],
    ["a server that answers 404", undefined],
    ["one that has a page there", (path) => !path.startsWith("/v1/") && failure(200, "<html></html>")()],
  ])("gets it, on %s", async (_name, route) => {
    const provider = await fakeProvider(queueReader(), { route });
    const { results, lines } = await run({ ...provider.openai, "base-url": provider.url, scenarios: "queue" });
    expect(results[0].verdict).toBe("PASS");
    expect(lines[0]).toContain(`so ${provider.url}/v1 is used`);
  });

  test("gets advice that keeps the clue, where that does not help", async () => {
    const provider = await fakeProvider(queueReader(), { route: unexpected });
    await expect(run({ ...provider.openai, "base-url": provider.url })).rejects.toThrow(
      "(POST /chat/completions)). Add /v1 to --base-url.",
    );
  });

  test.each(["run", "doctor"])("gets advice from %s, where the server lists nothing", async (command) => {
    const provider = await fakeProvider(queueReader(), listing(failure(404, "no")));
    const flags = ["--api", "openai", "--base-url", provider.url, "--models", "pebble:4b", "--scenarios", "queue"];
    const { code, output } = await cli([command, ...flags, "--comfyui", "sandbox", "--out", scratch()]);
    expect(code).toBe(2);
    expect(output).toMatch(/usually ends in \/v1/);
    expect(output).not.toContain("ERROR");
  });
});
