import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, deadUrl, filesIn, ROOT, recordsIn, run, scratch } from "../test/support/arena.ts";
import { openHub, TOKEN } from "../test/support/hub.ts";
import { TOTALS } from "../test/support/original.ts";
import { failure, fakeProvider, queueReader } from "../test/support/provider.ts";

test("tasks prints what a run sends, and trial k has the tasks of seed s + k - 1", async () => {
  const { out } = await run({ models: "baseline:idle", seed: "5", trials: "2" });
  const tasks = JSON.parse((await cli(["tasks", "--seed", "6", "--json", "--comfyui", "sandbox"])).stdout);
  expect(tasks.map(({ prompt }) => prompt)).toEqual(
    recordsIn(out)[1].attempts.map(({ transcript }) => transcript[1].text),
  );
  expect(Object.keys(tasks[0])).toEqual(["id", "band", "prompt", "params", "answer"]);
  expect(tasks[0].answer).toEqual(["device", "free_vram_gb"]);
  expect((await cli(["tasks", "--seed", "6", "--checkpoint", "mine.safetensors"])).stdout).toContain(
    "mine.safetensors",
  );
});

test("sign, verify, submit, import, merge, compare and graphic", async () => {
  const [{ out }, hub, other] = [await run({ models: "baseline:idle" }), await openHub(), scratch()];
  const env = { ARENA_OUT: out, ARENA_HUB_TOKEN: TOKEN };
  const [signed, altered, original] = [
    (await cli(["sign"], { env })).stdout.trim(),
    join(other, "altered.json"),
    join(other, "original.json"),
  ];
  writeFileSync(altered, readFileSync(signed, "utf8").replace(/"sig":"..../, '"sig":"AAAA'));
  writeFileSync(original, JSON.stringify(TOTALS));
  const steps = [
    [["verify", signed], 0, /intact/],
    [["verify", altered], 1, /FAILED: the signature/],
    [["verify", filesIn(out, "runs")[0]], 1, /unsigned record/],
    [["submit", "--hub", hub.url], 0, /: stored at/],
    [["submit", "--hub", hub.url], 0, /already stored/],
    [["import", original, "--hub", hub.url], 0, /Imported 1 new run/],
    [["import", original], 0, /acme\/slate: 19\/20/],
    [["merge", out, "--out", join(other, "all")], 0, /Not directly comparable/],
    [["compare", join(other, "all")], 0, /Gate: pass/],
    [["graphic", "--cohort", "nope"], 2, /has no cohort nope/],
  ];
  for (const [args, code, output] of steps)
    expect(await cli(args, { env }), args.join(" ")).toMatchObject({ code, output: expect.stringMatching(output) });
});

test("doctor runs the oracle, and fails on what would cost it points", async () => {
  expect(await cli(["doctor", "--comfyui", "sandbox", "--models", "baseline:idle", "--out", scratch()])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("scored 20/20"),
  });
  const args = [
    "doctor",
    "--out",
    scratch(),
    "--comfyui",
    "sandbox",
    "--scenarios",
    "registry",
    "--registry-url",
    await deadUrl(),
    "--base-url",
    await deadUrl(),
  ];
  expect(await cli(args)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Cannot reach Ollama[\s\S]*ERROR.*node registry/),
  });
});

test("checkpoint writes the same safetensors file every time, and over no other", async () => {
  const file = join(scratch(), "tiny.safetensors");
  for (const _ of [1, 2]) expect((await cli(["checkpoint", file])).code).toBe(0);
  const bytes = readFileSync(file);
  const size = Number(bytes.readBigUInt64LE());
  const tensors = Object.values(JSON.parse(bytes.subarray(8, 8 + size))).filter(({ dtype }) => dtype === "F16");
  expect(tensors).toHaveLength(168);
  expect(Math.max(...tensors.map(({ data_offsets }) => data_offsets[1]))).toEqual(bytes.length - 8 - size);
  writeFileSync(file, "a real model");
  expect((await cli(["checkpoint", file])).code).toBe(2);
  expect(readFileSync(file, "utf8")).toBe("a real model");
});

test.each([
  ["run --nope", /unknown option/],
  ["run --trials x", /whole number/],
  ["run --comfyui sandbox --models baseline:nope", /The baselines are/],
  ["report --out nowhere", /no results folder/],
  ["verify nowhere.json", /no such file/],
  ["submit", /--hub URL, or --pr/],
  ["submit --hub 127.0.0.1:1", /Set ARENA_HUB_TOKEN/],
  ["hub --port x", /--port must be/],
])("bad usage is exit status 2, with no stack trace: %s", async (line, message) => {
  const { code, stderr } = await cli(line.split(" "), { cwd: scratch() });
  expect(code).toBe(2);
  expect(stderr).toMatch(message);
  expect(stderr.includes("    at ")).toBe(false);
});

test("where one model is refused, the other's gate and the reason for a stop are still given", async () => {
  const reply = (body, dialect) =>
    body.model === "barred" ? failure(401, { error: "no" })() : queueReader()(body, dialect);
  const { openai } = await fakeProvider(reply, { models: ["barred", "open"] });
  const typed = {
    ...openai,
    comfyui: "sandbox",
    out: scratch(),
    tools: "builtin",
    "min-score": "1",
    "max-tokens": "300",
  };
  const { code, output } = await cli([
    "run",
    ...Object.entries(typed).flatMap(([name, value]) => [`--${name}`, value]),
  ]);
  expect(code).toBe(2);
  expect(output).toMatch(/--max-tokens 300 is spent[\s\S]*Gate: inconclusive[\s\S]*refused the key for barred/);
});

test("verify says that a retired suite's verdicts stand as recorded", async () => {
  expect(await cli(["verify", ...filesIn(ROOT, "test/stored/v1/results/signed")])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/intact\. Only its signature was checked.*stand as recorded/),
  });
});
