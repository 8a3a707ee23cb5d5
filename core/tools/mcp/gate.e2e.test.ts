import { describe, expect, test } from "vitest";
import { cli, run, scratch } from "../../../test/support/arena.ts";
import { JOBS, jobsReader, profileOf } from "../../../test/support/profiles.ts";
import { failure, fakeProvider } from "../../../test/support/provider.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { gateMarkdown } from "../../report/markdown.ts";

describe("a gate on a tool server", () => {
  const CRASHING = [{ ...JOBS, does: "crash" }];
  async function gated(before, after, more = {}) {
    const { openai } = await jobsReader();
    const { out: compare } = await run({ ...openai, tools: profileOf(before) });
    return { typed: { ...openai, tools: profileOf(after, more), compare }, compare };
  }

  test("fails when it crashes and the baseline's did not, and shows its standard error as text", async () => {
    const { typed, compare } = await gated([JOBS], CRASHING);
    const { gate, out } = await run(typed);
    expect(gate.verdict).toBe("fail");
    expect(gateMarkdown(gate)).toContain(
      "````text\nTypeError: boom ``` @everyone\n    at run ([path]/index.js:7:1)\n::error::forged\n````",
    );
    expect(await cli(["compare", compare, "--out", out])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("TypeError: boom"),
    });
  });

  test("is inconclusive where the baseline's crashed too", async () => {
    expect((await run((await gated(CRASHING, CRASHING)).typed)).gate.verdict).toBe("inconclusive");
  });

  test("is not excused by a crash from before the baseline was mended", async () => {
    const { typed, compare } = await gated(CRASHING, CRASHING);
    await run({ ...typed, compare: undefined, tools: profileOf([JOBS]), out: compare });
    expect((await run(typed)).gate.verdict).toBe("fail");
  });

  test("fails under a minimum score alone", async () => {
    expect(
      (await run({ ...(await jobsReader()).openai, tools: profileOf(CRASHING), "min-score": "2" })).gate.verdict,
    ).toBe("fail");
  });

  test("fails when it does not start", async () => {
    const flags = ["--models", "baseline:idle", "--comfyui", "sandbox", "--out", scratch(), "--min-score", "0"];
    const { code, stdout } = await cli(["run", ...flags, "--tools", profileOf([JOBS], { env: { DIES: "1" } })]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/Gate: fail[\s\S]*TypeError: boom/)]);
  });

  test("is inconclusive when it is the provider that is down", async () => {
    const { typed } = await gated([JOBS], [JOBS]);
    const { openai } = await fakeProvider([failure(503, "busy")]);
    expect((await run({ ...typed, ...openai })).gate.verdict).toBe("inconclusive");
  });

  test("is inconclusive when ComfyUI's outage is what crashes it", async () => {
    const { typed } = await gated([JOBS], [JOBS]);
    const { url } = await tampered((path) => (path === "/queue" ? new Response(null, { status: 500 }) : undefined));
    const { gate, results } = await run({ ...typed, comfyui: url });
    expect([gate.verdict, results[3].reason]).toEqual(["inconclusive", expect.stringContaining("ComfyUI answered")]);
  });
});
