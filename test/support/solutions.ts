import { expect, test } from "vitest";
import { call } from "../../core/scenarios/moves.ts";
import { RIGHT } from "./right.ts";
import { rendered } from "./scripts.ts";
import { WRONG } from "./wrong.ts";

/** Declares a test for each, played through the whole loop by `playOf()`. */
export function testSolutions(playOf) {
  for (const [scenario, solutions] of Object.entries(RIGHT)) {
    test.each(solutions)(`${scenario} passes: %s`, async (_name, script) => {
      expect((await playOf()(scenario, script)).result).toMatchObject({ verdict: "PASS", reason: expect.any(String) });
    });
  }
  for (const [scenario, solutions] of Object.entries(WRONG)) {
    test.each(solutions)(`${scenario} does not pass: %s`, async (_name, script, reason) => {
      expect((await playOf()(scenario, script)).result).toMatchObject({
        verdict: "PARTIAL",
        reason: expect.stringMatching(reason),
      });
    });
  }
  test("somebody else's job does not count", async () => {
    const theirs = await playOf()(
      "generate",
      rendered((id) => id),
    );
    const ours = await playOf()("generate", function* () {
      yield* call("queue", "status", { prompt_id: theirs.finalAnswer });
      yield* call("get_image", "list_assets");
      return theirs.finalAnswer;
    });
    expect([theirs.result.verdict, ours.result.verdict]).toEqual(["PASS", "FAIL"]);
    expect(ours.transcript.at(-2).text).toContain('"count":0');
  });
}
