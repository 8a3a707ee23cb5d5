import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { cli, scratch, served } from "../../test/support/arena.ts";
import { suiteFolder } from "../../test/support/folders.ts";
import { JOBS, profileOf, SUBMIT } from "../../test/support/profiles.ts";

const taking = (properties, required) => ({ inputSchema: { type: "object", properties, required } });
const STRING = { type: "string" };
const RENDER = {
  name: "paint",
  does: "render",
  ...taking({ prompt: STRING, checkpoint: STRING, width: {}, height: {} }),
};
const BOTH = { capabilities: { graph: ["submit"], render: ["paint"] } };

function doctor(tools, change, env) {
  return cli(["doctor", "--comfyui", "sandbox", "--out", scratch(), "--tools", profileOf(tools, change)], { env });
}

test("each tool is tried in the form that it takes, and no provider is asked for anything", async () => {
  const asText = { name: "text", does: "submitText", ...taking({ workflow: { anyOf: [STRING, { type: "null" }] } }) };
  const again = { name: "again", ...taking({ id: STRING }, ["id"]) };
  const capabilities = { queue: ["jobs"], graph: ["submit", "text"], render: ["paint", "again"] };
  const asked = [];
  const ollama = await served((request) => Response.json(asked.push(request.url)));
  const tools = [JOBS, SUBMIT, asText, RENDER, again];
  const { code, output } = await doctor(tools, { capabilities }, { OLLAMA_HOST: ollama.url });
  expect([code, asked]).toEqual([0, []]);
  expect(output).toMatch(
    /note: again is not tried[\s\S]*jobs reaches.*\n.*submit renders.*\n.*text renders.*\n.*paint renders/,
  );
  expect(output).not.toContain("Warning");
});

test("tools that post to another address fail, though that answers and another tool works", async () => {
  const elsewhere = await served(() => Response.json({ prompt_id: "1" }));
  const change = { capabilities: { ...BOTH.capabilities, queue: ["jobs"] }, env: { POST_TO: elsewhere.url } };
  const { code, output } = await doctor([JOBS, SUBMIT, RENDER], change);
  expect(code).toBe(1);
  expect(output).toMatch(
    /ok: jobs.*\n.*submit does not work: the witness accepted no job.*\{comfyui\}.*\n.*paint does not work: the witness accepted no job/,
  );
});

test.each([
  [{ prompt: "a cat" }, "its job saved no picture of"],
  [{ width: 256 }, "its picture is 256 x 512"],
  [{ checkpoint: "mine.safetensors" }, "ComfyUI refused its graph"],
])("a render tool that always uses %j fails", async (fixed, fault) => {
  const { code, output } = await doctor([SUBMIT, RENDER], { ...BOTH, env: { FIXED: JSON.stringify(fixed) } });
  expect([code, output]).toEqual([1, expect.stringContaining(`paint does not work: ${fault}`)]);
});

test("a tool that answers without asking ComfyUI fails, and so does one that crashes", async () => {
  const invents = { name: "stats", result: { content: [] } };
  expect(await doctor([JOBS, invents], { capabilities: { queue: ["jobs"], stats: ["stats"] } })).toMatchObject({
    code: 1,
    output: expect.stringContaining("stats does not work: the witness accepted no request"),
  });
  expect(await doctor([{ ...JOBS, does: "crash" }])).toMatchObject({
    code: 1,
    output: expect.stringMatching(/A trial call failed[\s\S]*TypeError: boom/),
  });
});

test("a tool whose arguments cannot be guessed fails until the profile gives them", async () => {
  const tools = [JOBS, { ...SUBMIT, ...taking({ workflow: {}, project: STRING }, ["project"]) }];
  const capabilities = { queue: ["jobs"], graph: ["submit"] };
  expect(await doctor(tools, { capabilities })).toMatchObject({
    code: 1,
    output: expect.stringContaining("No tool for graph could be tried"),
  });
  const tryWith = { submit: { workflow: "{graph}", project: "trial" } };
  expect((await doctor(tools, { capabilities, tryWith })).code).toBe(0);
  expect(await doctor(tools, { capabilities: {}, tryWith })).toMatchObject({
    code: 1,
    output: expect.stringMatching(/tryWith names "submit"[\s\S]*No tool for stats, .* could be tried/),
  });
});

test("a suite folder that names no checkpoint is no reason for a graph tool to fail", async () => {
  const suite = suiteFolder({ "boat/task.md": "Use the LoRA gone.", "boat/task.json": { impossible: "gone" } });
  expect((await doctor([SUBMIT], { capabilities: { graph: ["submit"] } }, { ARENA_SUITE: suite })).code).toBe(0);
});

test("a run refuses the oracle on tools that it does not know, before it plays or writes anything", async () => {
  const out = scratch();
  const flags = ["--models", "baseline:oracle", "--comfyui", "sandbox", "--out", out, "--tools", profileOf([JOBS])];
  const { code, stdout, stderr } = await cli(["run", ...flags]);
  expect([code, stdout, readdirSync(out)]).toEqual([2, "", []]);
  expect(stderr).toMatch(/baseline:oracle cannot play scripted.*comfy-arena doctor --tools/);
});
