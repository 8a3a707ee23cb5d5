import * as fc from "fast-check";
import { expect, test } from "vitest";
import { simulatedTrial } from "../../bench/simulations.ts";
import { blankInfo } from "../record/model-info.ts";
import { renderReport } from "../report/report.ts";
import { modelFacts } from "../report/words.ts";
import { localBoards } from "./board.ts";
import { precisionOf } from "./precision.ts";
import { finerSiblings, MAX_FINER, quantizationOf } from "./quantization.ts";

const served = (name, more) => blankInfo({ name, api: "openai", tier: "local", provider: "self-hosted", ...more });
const pulled = (name, quantization, more) =>
  blankInfo({ name, api: "ollama", tier: "local", quantization, parameterSize: "4.0B", ...more });

function boardOf(models) {
  const trials = models.map((model, index) => ({ ...simulatedTrial(`${index}`, 1, () => ({ pass: true })), model }));
  return localBoards(trials)[0];
}

/** What the first model is compared with. */
function finerThan(...models) {
  const finer = finerSiblings(boardOf(models).rows).get("0") ?? [];
  return finer.map(({ model }) => quantizationOf(model));
}

test.each([
  ["qwen3-4b@q4_k_m", "Q4_K_M"],
  ["qwen/qwen3-4b@8bit", "8bit"],
  ["Qwen3-4B-Q4_K_M.gguf", "Q4_K_M"],
  ["mistral-7b-instruct-v0.2.Q5_K_S.gguf", "Q5_K_S"],
  ["~/models/q8_0/Qwen3-4B-Q6_K.gguf", "Q6_K"],
  ["C:\\llm\\Qwen3_4B_IQ4_XS.gguf", "IQ4_XS"],
  ["/data/Qwen3-235B/Q4_K_M/Qwen3-235B-00001-of-00003.gguf", "Q4_K_M"],
  ["unsloth/Qwen3-4B-GGUF:UD-Q4_K_XL", "UD-Q4_K_XL"],
  ["hf.co/bartowski/Qwen_Qwen3-4B-GGUF:IQ2_XXS", "IQ2_XXS"],
  ["acme/Qwen3-4B-BF16-GGUF:Q8_0", "Q8_0"],
  ["mlx-community/Qwen3-4B-4bit-DWQ", "4bit"],
  ["mlx-community/GLM-4-9B-4.5bit", "4.5bit"],
  ["Qwen/Qwen3-4B-AWQ", "AWQ"],
  ["Qwen/Qwen2.5-7B-Instruct-GPTQ-Int8", "GPTQ-INT8"],
  ["Qwen/Qwen3-4B-FP8", "FP8"],
  ["Qwen3-8B-exl2-6.5bpw", "6.5bpw"],
  ["smollm3-3b-q4-0", "Q4_0"],
  ["qwen3:4b-fp16", "FP16"],
  ["qwen3:4b", null],
  ["gemma-3-4b-it", null],
  ["qwq-32b", null],
  ["sales-2025-q3", null],
  ["int8/qwen3-4b", null],
  ["gpt-oss-20b-MXFP4-Q8", null],
  ["google/gemma-3-4b-it-qat-q4_0-unquantized", null],
])("the name %s says %s", (name, quantization) => {
  expect(quantizationOf(served(name))).toBe(quantization);
});

test("the server's word comes before the name's", () => {
  expect(quantizationOf(pulled("mine-q8_0", "Q4_K_M"))).toBe("Q4_K_M");
});

test("a model's facts have the quantization that its name says", () => {
  expect(modelFacts({ model: served("qwen3-4b@q4_k_m"), loadedBytes: null })).toEqual(["Q4_K_M", "self-hosted"]);
});

test("quantizations are ordered by their bits, then by their kind", () => {
  const order = "IQ1_S IQ2_XXS Q2_K IQ3_M Q3_K_L IQ4_XS Q4_0 Q4_K_S Q4_K_M UD-Q4_K_XL Q5_0 Q6_K Q8_0 F16 F32".split(
    " ",
  );
  expect(order.toReversed().sort((a, b) => precisionOf(a) - precisionOf(b))).toEqual(order);
});

test.each(["GPTQ", "Q99", "visit example.com", "", null])("%j has no known precision", (text) => {
  expect(precisionOf(text)).toBeNull();
});

test.each([
  ["qwen3-4b@q4_k_m", "qwen3-4b@q8_0"],
  ["qwen/qwen3-4b@q4_k_m", "Qwen3-4B-Q8_0.gguf"],
  ["/models/Qwen3-4B-Q4_K_M.gguf", "lmstudio-community/Qwen3-4B-GGUF/Qwen3-4B-Q8_0.gguf"],
  ["unsloth/Qwen3-4B-GGUF:UD-Q4_K_XL", "hf.co/bartowski/Qwen_Qwen3-4B-GGUF:Q8_0"],
  ["Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf", "llama-3.1-8b-instruct@q8_0"],
  ["mlx-community/Qwen3-4B-4bit", "mlx-community/Qwen3-4B-8bit"],
  ["Qwen/Qwen3-4B-AWQ", "Qwen/Qwen3-4B-FP8"],
  ["~/tuned/unsloth.Q4_K_M.gguf", "~/tuned/unsloth.Q8_0.gguf"],
  ["qwen3:4b-q4_K_M", "qwen3:4b-q8_0"],
])("%s is compared with %s", (coarse, fine) => {
  expect(finerThan(served(coarse), served(fine))).toEqual([quantizationOf(served(fine))]);
});

test.each([
  ["Qwen3-4B-Instruct-2507-Q4_K_M.gguf", "Qwen3-4B-Thinking-2507-Q8_0.gguf"],
  ["Qwen2.5-7B-Q4_K_M.gguf", "Qwen2.5-7B-Instruct-Q8_0.gguf"],
  ["qwen3-4b@q4_k_m", "qwen3-8b@q8_0"],
  ["alice/Qwen3-4B-GGUF:Q4_K_M", "bob/Qwen3-4B-GGUF:Q8_0"],
  ["~/roleplay/Qwen3-4B.Q4_K_M.gguf", "~/models/Qwen3-4B.Q8_0.gguf"],
  ["~/first/models/model-q4_0.gguf", "~/second/models/model-q8_0.gguf"],
  ["command-r-q4_0", "command-r+-q8_0"],
  ["通义-4b-q4_0", "文心-4b-q8_0"],
  ["Qwen3-4B-F16.gguf", "Qwen3-4B-BF16.gguf"],
  ["Qwen3-4B-GPTQ", "Qwen3-4B-FP8"],
])("%s is not compared with %s", (one, other) => {
  expect(finerThan(served(one), served(other))).toEqual([]);
});

test.each([
  ["qwen3:4b-instruct-2507-q4_K_M", "qwen3:4b-instruct-2507-q8_0", true],
  ["qwen3:8b", "qwen3:8b-q8_0", true],
  ["qwen3:latest", "qwen3:8b-q8_0", true],
  ["llama3.1:8b", "llama3.1:8b-instruct-q8_0", true],
  ["gemma4:e4b", "gemma4:e4b-it-q8_0", true],
  ["qwen3:4b-instruct-2507-q4_K_M", "qwen3:4b-thinking-2507-q8_0", false],
  ["qwen3-vl:8b", "qwen3-vl:8b-instruct-q8_0", false],
  ["llama3.1:8b", "llama3.1:8b-text-q8_0", false],
  ["qwen2.5:7b", "qwen2.5-coder:7b-instruct-q8_0", false],
  ["mistral-small:24b-instruct-2501-q4_K_M", "mistral-small:24b-instruct-2506-q8_0", false],
  ["qwen3:8b", "qwen3:8b-studio-q8_0", false],
  ["alice/qwen3:8b", "qwen3:8b-q8_0", false],
  ["qwen3:8b", "qwen3:8b-q8_0", true],
  ["qwen3:4b", "qwen3:4b-q8_0", false],
])("in Ollama, %s against %s: %s", (coarse, fine, isCompared) => {
  expect(finerThan(pulled(coarse, "Q4_K_M"), pulled(fine, "Q8_0"))).toEqual(isCompared ? ["Q8_0"] : []);
});

test.each([
  ["host", { provider: "api.example.com" }],
  ["temperature", { sampling: { ...served("m").sampling, temperature: 1 } }],
])("another %s is no matter of quantization", (_what, change) => {
  expect(finerThan(served("m-4b@q4_0"), served("m-4b@q8_0", change))).toEqual([]);
});

test("a row is compared with each finer quantization, nearest first", () => {
  const models = ["q4_k_m", "f16", "q2_k", "q8_0"].map((kind) => served(`m-4b@${kind}`));
  expect(finerThan(...models)).toEqual(["Q8_0", "F16"]);
  const lines = renderReport([boardOf(models)], { smoke: [] }).match(/^- .* against .*/gm);
  expect(lines).toHaveLength(6);
});

test("a row is compared with only so many", () => {
  const kinds = [2, 3, 4, 5].flatMap((bits) => ["s", "m", "l"].map((size) => `q${bits}_k_${size}`));
  const finer = finerThan(...kinds.map((kind) => served(`m-4b@${kind}`)));
  expect(finer).toEqual(kinds.slice(1, 1 + MAX_FINER).map((kind) => kind.toUpperCase()));
});

test("whatever a name holds, what is read from it is a quantization's name or nothing", async () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary", maxLength: 3 }),
    fc.constantFrom(..."q4 _k _m - / : @ awq 8 bit ud- .gguf".split(" ")),
  );
  const check = (pieces) => {
    expect(quantizationOf(served(pieces.join(""))) ?? "none").toMatch(/^[\w.-]{2,20}$/);
  };
  await fc.assert(fc.property(fc.array(piece, { maxLength: 12 }), check), { seed: 15, numRuns: 2_000 });
});
