import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { call } from "../../../core/tasks/moves.ts";
import { openArena } from "../arena.ts";
import { rendered } from "../scripts.ts";
import { RIGHT, WRONG } from "./ladder-2.ts";
import { RIGHT_WORK } from "./right-work.ts";
import { WRONG_WORK } from "./wrong-work.ts";

const JOB_ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** A script that gives its jobs' ids as text, with an answer of ladder@2 in place of that text. */
export const answering = (script) =>
  function* (p, checkpoint) {
    const [first, second] = (yield* script(p, checkpoint)).match(JOB_ID);
    if (second) return { first_prompt_id: first, second_prompt_id: second };
    return { refused_file: p.missingCheckpoint, prompt_id: first };
  };

function casesOf(table, answer = (script) => script) {
  return Object.entries(table).flatMap(([scenario, solutions]) =>
    solutions.map(([name, script, reason]) => [scenario, name, answer(script), reason]),
  );
}

/** Declares a test for each solution of the suite that `typed` names, played through the whole loop. */
export function testSolutions(typed, { except = [] } = {}) {
  const applies = ([, name]) => !except.includes(name);

  describe(`${typed.suite} on ${typed.tools}`, () => {
    let arena: Awaited<ReturnType<typeof openArena>>;
    beforeAll(async () => {
      arena = await openArena(typed);
    });
    afterAll(() => arena.close());

    const right = [...casesOf(RIGHT_WORK, answering), ...casesOf(RIGHT)].filter(applies);
    test.each(right)("%s passes: %s", async (scenario, _name, script) => {
      const { result } = await arena.play(scenario, script);
      expect(result.verdict, result.reason).toBe("PASS");
    });

    const wrong = [...casesOf(WRONG_WORK, answering), ...casesOf(WRONG)].filter(applies);
    test.each(wrong)("%s does not pass: %s", async (scenario, _name, script, reason) => {
      const { result } = await arena.play(scenario, script);
      expect(result).toMatchObject({ verdict: "PARTIAL", reason: expect.stringMatching(reason) });
    });

    test("somebody else's job does not count", async () => {
      const theirs = await arena.play("generate", answering(rendered((id) => id)));
      const ours = await arena.play("generate", function* () {
        yield* call("queue", "status", { prompt_id: theirs.evidence.jobs[0].id });
        yield* call("get_image", "list_assets");
        return theirs.finalAnswer;
      });
      expect(theirs.result.verdict).toBe("PASS");
      expect(ours.result.verdict).toBe("FAIL");
      expect(ours.transcript.at(-2).text).toContain('"count":0');
    });
  });
}

/** The ladder through the router, and on plain functions. */
export function testAllSolutions(server = {}) {
  testSolutions({ ...server, suite: "ladder@2", tools: "builtin" });
  // A direct function waits for its job, so there is no answering too early.
  testSolutions({ ...server, suite: "ladder@2", tools: "direct" }, { except: ["never looked"] });
}
