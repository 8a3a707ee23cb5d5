import { expect, onTestFinished, test } from "vitest";
import { NEVER, openArena } from "../../../test/support/arena.ts";
import { boat } from "../../../test/support/folders.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { parseExactJson } from "../../record/json.ts";
import { openWitness } from "./witness.ts";

const SEED = "18446744073709551615";

test("only whole numbers past 2^53, outside strings, become their digits", () => {
  const text = `[${SEED}, 9007199254740991, 0.12345678901234567890, 1e30, "a \\" ${SEED}"]`;
  expect(parseExactJson(text)).toEqual([SEED, 2 ** 53 - 1, Number("0.12345678901234567890"), 1e30, `a " ${SEED}`]);
});

test("a large seed keeps its digits on the way to the server, and back from its history", async () => {
  // ComfyUI turns the string into a number, and writes all of its digits.
  const { url } = await tampered(async (path, _body, response) =>
    path.startsWith("/history")
      ? new Response((await response.text()).replace(/"seed":[^,]+/, `"seed":${SEED}`))
      : undefined,
  );
  const { target, close } = await openArena({ comfyui: url });
  onTestFinished(close);
  const { comfy } = target.services;
  const posted = [];
  const post = (path, body) => posted.push(body) && comfy.post(path, body);
  const witness = await openWitness({ ...target.services, comfy: { ...comfy, post } }, { trial: "t", attempt: "a" });
  const body = JSON.stringify({ prompt: boat({ seed: 12_345 }) }).replace("12345", SEED);
  await fetch(`${witness.url}/prompt`, { method: "POST", body });
  await witness.settle(NEVER);
  expect(posted[0].prompt[5].inputs.seed).toBe(SEED);
  expect((await witness.close()).jobs[0].graph[5].inputs.seed).toBe(SEED);
});
