import { expect, test } from "vitest";
import { blankInfo } from "../record/model-info.ts";
import { distinctions, namesApart } from "./distinctions.ts";

function rowWith({ sampling, ...known }, index) {
  const model = blankInfo({ name: "m", api: "ollama", tier: "local", ...known });
  return { key: `key${index}`, loadedBytes: null, model: { ...model, sampling: { ...model.sampling, ...sampling } } };
}
const told = (...models) => [...distinctions(models.map(rowWith)).values()];

test("rows that their names or facts tell apart need no distinction", () => {
  expect(told({ quantization: "Q4_0" }, { quantization: "Q8_0" }, { name: "n", quantization: "Q8_0" })).toEqual([]);
});

test("only the rows that look alike get one, by their keys", () => {
  const rows = [{ sampling: { temperature: 0 } }, { name: "other" }, { name: "M:latest" }].map(rowWith);
  expect(Object.fromEntries(distinctions(rows))).toEqual({ key0: "temperature 0", key2: "default temperature" });
});

test("a setting is named, though the rows' sizes or quantizations differ too", () => {
  const context = (contextTokens, quantization) => ({ quantization, sampling: { contextTokens } });
  const rows = [context(4096, "Q4_0"), context(8192, "Q4_0"), context(8192, "Q8_0"), { name: "n" }]
    .map(rowWith)
    .map((row, index) => ({ ...row, loadedBytes: 2 ** (30 + index) }));
  expect(rows.map(namesApart(rows))).toEqual([
    "m (Q4_0, context 4096)",
    "m (Q4_0, context 8192)",
    "m (Q8_0, context 8192)",
    "n",
  ]);
});

test("what the rows share is left out", () => {
  const sampling = (contextTokens, maxOutputTokens) => ({
    sampling: { temperature: 1, contextTokens, maxOutputTokens },
  });
  expect(told(sampling(8192, 100), sampling(4096, 200))).toEqual([
    "context 8192, output limit 100",
    "context 4096, output limit 200",
  ]);
});

test("of nested extra settings, the one that differs is named", () => {
  const effort = (effort) => ({ sampling: { extra: { top_p: 1, reasoning: { effort, summary: "auto" } } } });
  expect(told(effort("low"), effort("high"))).toEqual(['reasoning.effort "low"', 'reasoning.effort "high"']);
});

test("other weights under one name are told by their digests", () => {
  expect(told({ digest: `sha256:${"a".repeat(64)}` }, {})).toEqual(["digest aaaaaaaaaaaa", "no digest"]);
});

test("one model on two APIs is told by the API", () => {
  expect(told({ api: "ollama" }, { api: "openai" })).toEqual(["ollama API", "openai API"]);
});

test("rows that differ only past what is shown are told by their keys", () => {
  const stop = (end) => ({ sampling: { extra: { stop: "x".repeat(500) + end } } });
  expect(told(stop("a"), stop("b"))).toEqual(["row key0", "row key1"]);
});

test("a distinction stays one short line, however many settings differ", () => {
  const extra = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`a\n\u202e${index}`, index]));
  expect(told({ sampling: { extra } }, {})[0]).toBe("a 0 0, a 1 1, a 10 10, a 11 11");
});
