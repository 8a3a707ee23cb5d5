import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { until } from "../../../test/support/arena.ts";
import { testContract } from "../../../test/support/contract.ts";
import { viewPath } from "../client.ts";
import { pictureOf } from "../png.ts";
import { txt2img } from "../workflows.ts";
import { type Sandbox, startSandbox } from "./sandbox.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({ msPerStep: 1 });
});
afterAll(() => sandbox.close());

testContract(() => sandbox.url);

describe("a prompt is read as CLIP reads it", () => {
  const ask = (path, init) => fetch(sandbox.url + path, init);
  async function paint(prompt) {
    const graph = txt2img({ checkpoint: "sandbox.safetensors", prompt, width: 16, height: 16, steps: 1, seed: 1 });
    const { prompt_id } = await (
      await ask("/prompt", { method: "POST", body: JSON.stringify({ prompt: graph }) })
    ).json();
    const { outputs } = await until(async () => (await (await ask(`/history/${prompt_id}`)).json())[prompt_id]);
    return pictureOf(await (await ask(viewPath(outputs[7].images[0]))).bytes()).pixels;
  }

  test.each([
    ["a boat", "a boat "],
    ["a boat", "A Boat"],
    ["a boat", " a\n\tboat"],
    ["a boat, red", "a boat ,red"],
    ["a caf\u00e9", "a cafe\u0301"],
    ["", " "],
    ["a boat", "a (boat:1.0)"],
    ["a ((boat))", "a (boat: 1.21)"],
  ])("%j and %j give one picture", async (one, other) => {
    expect(await paint(one)).toBe(await paint(other));
  });

  test.each([
    ["a boat", "a boat."],
    ["a boat", "aboat"],
    ["a boat", "boat a"],
    ["a boat", "a (boat)"],
    ["a (boat)", "a \\(boat\\)"],
    ["a (boat:1.2)", "a (boat:1.3)"],
  ])("%j and %j give two", async (one, other) => {
    expect(await paint(one)).not.toBe(await paint(other));
  });
});
