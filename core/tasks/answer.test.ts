import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_ANSWER } from "../record/schema.ts";
import { fileNamedBy, numberIn, readAnswer, shortenReply } from "./answer.ts";
import { PICTURE_ANSWER } from "./picture-checks/scenario.ts";
import { withoutReasoning } from "./reasoning.ts";

const formOf = (...fields) => ({ answer: Object.fromEntries(fields.map((field) => [field, "a number"])) });
const SEEDED = { seed: 20_261_226, numRuns: 500 };
const ID = { answer: { id: "the job's id" } };
const idIn = (reply) => readAnswer(reply, ID).answer.id;

describe("the answer", () => {
  test.each([
    ["bare", '{"id": "A"}'],
    ["fenced", 'Done.\n```json\n{\n  "id": "A"\n}\n```\nAnything else?'],
    ["in a sentence", 'So it is {"id":"A"}, I think.'],
    ["after a draft", '{"id": "B"} No: {"id": "A"}'],
    ["before an object of other fields", '{"id": "A"} I used {"steps": 20}.'],
    ["after stray brackets and quotes", 'A 5" {print {"of} it: {"id": "A"}'],
    ["with brackets in its strings", '{"note": "} \\" {", "id": "A"}'],
    ["inside a wrapper", '{"answer": {"id": "A"}}'],
    ["inside a list", '[{"id": "A"}]'],
    ["around a part with the same field", '{"id": "A", "earlier": {"id": "B"}}'],
    ["with space around its value", '{"id": " A\\n"}'],
    ["between the form's angle brackets", '{"id": "<A>"}'],
    ["under headings in square brackets", '[Reasoning] I looked.\n[Answer] {"id": "A"}'],
    ["after reasoning that another tag closes", '<think>{"id": "B"}</thinking>{"id": "A"}'],
    ["before the form, repeated as it was shown", `{"id": "A"} in the form {"id": "<the job's id>"}`],
    ["before reasoning", '{"id": "A"}<think>{"id": "B"}</think>'],
  ])("is found %s", (_name, reply) => {
    expect(idIn(reply)).toBe("A");
  });

  test.each(["id: A", "{id: 'A'}", '{"id": "A"', '{"id": null}', '{"id": ""}', '{"id": ["A"]}', '{"id": true}'])(
    "lacks its field in %s",
    (reply) => {
      expect(readAnswer(reply, ID).missing).toEqual(["id"]);
    },
  );

  test.each(["<the job's id>", "The job's id", "<id>"])("lacks its field with the placeholder %s", (id) => {
    expect(readAnswer(JSON.stringify({ id }), ID).missing).toEqual(["id"]);
  });

  test.each(["none", "N/A", "None.", "not applicable", "nothing is missing", "N/A (it worked)", "-", "", null, false])(
    "is not hidden by the other form, filled in with %j",
    (blank) => {
      const read = (...objects) =>
        readAnswer(objects.map((item) => JSON.stringify(item)).join("\n"), PICTURE_ANSWER).answer;
      expect(read({ prompt_id: "A" }, { impossible: blank })).toEqual({ prompt_id: "A", impossible: "" });
      expect(read({ impossible: "x" }, { prompt_id: blank })).toEqual({ prompt_id: "", impossible: "x" });
    },
  );

  test.each(["none.safetensors", "no-blur", "Nothing Special"])("may name %s as missing", (impossible) => {
    expect(readAnswer(JSON.stringify({ impossible }), PICTURE_ANSWER).answer.impossible).toBe(impossible);
  });

  test("keeps the single backslash of a Windows path", () => {
    expect(idIn(String.raw`{"id": "SDXL1.0\Cinematic \"A\".ckpt"}`)).toBe(String.raw`SDXL1.0\Cinematic "A".ckpt`);
  });

  test.each([
    '[TOOL_CALLS]get_job[ARGS]{"id": "A"}',
    'get_job({"id": "A"})',
    '{"name": "get_job", "arguments": {"id": "A"}',
  ])("does not stand alone as the arguments in %s", (reply) => {
    expect(readAnswer(reply, ID).standsAlone).toBe(false);
  });

  test("takes no field from an earlier object", () => {
    expect(readAnswer('{"a": 1} {"b": 2}', formOf("a", "b")).missing).toEqual(["a"]);
  });

  test("keeps a number's digits", () => {
    expect(readAnswer('{"a": 6.0, "b": "x 1.50", "c": -1e3}', formOf("a", "b", "c")).answer).toEqual({
      a: "6.0",
      b: "x 1.50",
      c: "-1e3",
    });
  });

  test("is the same whatever words stand around it", () => {
    const words = fc.string({ unit: fc.constantFrom(..."{}[]\"'\\`:, \nab1") });
    const isFound = (before, value, after) =>
      expect(idIn(`${before}${JSON.stringify({ id: `x${value}x` })}${after}`)).toBe(`x${value}x`);
    fc.assert(
      fc.property(words, words, words, (...parts) => void isFound(...parts)),
      SEEDED,
    );
  });

  test.each(['{"a":', '{"', '{"a":"\\', '{"a":[', "{ ", '"', "<think>"])("is found after %s without end", (piece) => {
    expect(idIn(`${piece.repeat(20_000)}</think> {"id": "A"}`)).toBe("A");
    expect(readAnswer(piece.repeat(20_000), ID).missing).toEqual(["id"]);
  });
});

describe("reasoning", () => {
  const TAGS = [
    ["<think>", "</think>"],
    ["<thinking>", "</thinking>"],
    ["<thought>", "</thought>"],
    ["[THINK]", "[/THINK]"],
    ["<seed:think>", "</seed:think>"],
    ["<|channel>thought\n", "<channel|>"],
    ["<|START_THINKING|>", "<|END_THINKING|>"],
  ];
  test.each(TAGS)("in %s is left out", (open, close) => {
    expect(withoutReasoning(`${open}maybe B${close}A`)).toBe("A");
  });
  test.each(TAGS)("that %s never closes runs to the end", (open) => {
    expect(withoutReasoning(`${open}I should say A`)).toBe("");
  });
  test.each(TAGS)("that %s never opens runs from the start", (_open, close) => {
    expect(withoutReasoning(`maybe B${close}A`)).toBe("A");
  });
});

describe("a reply that is too long", () => {
  const talk = "and so on. ".repeat(3_000);
  test.each([
    ["talk before the answer", `${talk}{"id": "A"}`, "A"],
    ["talk after the answer", `{"id": "B"} {"id": "A"}${talk}`, "A"],
    ["the empty form at the end", `{"id": "A"}${talk}{"id": "<the job's id>"}`, "A"],
    ["reasoning that never closes", `<think>${talk}{"id": "B"}`, ""],
  ])("gives the same answer when cut: %s", (_name, reply, id) => {
    const short = shortenReply(reply, ID, 5_000);
    expect(short.length).toBeLessThanOrEqual(5_000);
    expect(idIn(short)).toBe(id);
  });

  test("keeps its end, and says that it was cut", () => {
    const short = shortenReply(`${talk}The end.`, {}, Number.POSITIVE_INFINITY);
    expect(short).toMatch(/^\[cut from \d+ characters\] .*The end\.$/);
    expect(short).toHaveLength(MAX_ANSWER);
  });
});

test.each([
  ["12", 12],
  ["1,024", 1024],
  ["7,3", 7.3],
  ["", Number.NaN],
  ["1 or 2", Number.NaN],
  ["0x10", Number.NaN],
])("the number in %j is %d", (text, value) => {
  expect(numberIn(text)).toBe(value);
});

test.each([
  ["麦橘写实_v7.safetensors", "麦橘写实_v7.safetensors", true],
  ["_v7.safetensors", "麦橘写实_v7.safetensors", false],
  ["不存在.safetensors", "动漫模型.safetensors", false],
  ["室内现代风格大模型(精)_V4.0", "室内现代风格大模型（精）_V4.0.safetensors", true],
  ["SDXL1.0/Cinematic Model - v1.0.safetensors", "SDXL1.0\\Cinematic Model - v1.0.safetensors", true],
  ["cinematic model - v1.0", "SDXL1.0\\Cinematic Model - v1.0.safetensors", true],
  ["sd\new.ckpt", "sd\\new.ckpt", true],
  ["models/checkpoints/a.ckpt", "a.ckpt", true],
  ["caf\u00e9.ckpt", "cafe\u0301.ckpt", true],
  ["other/a.ckpt", "sd/a.ckpt", false],
  ["a.safetensors", "a.ckpt", false],
  ["sd", "sd/a.ckpt", false],
  ["", "a.ckpt", false],
])("%j names the file %j: %s", (given, file, expected) => {
  expect(fileNamedBy(given, "checkpoints")(file)).toBe(expected);
});
