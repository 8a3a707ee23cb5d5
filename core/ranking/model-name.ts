import { QUANTIZATION_IN_NAME, spelled } from "./precision.ts";
import { normalName } from "./trial.ts";

// What a model's name says, as Ollama, LM Studio, llama.cpp, vLLM and the gateways write it.

/** Words for how weights are packed, which say nothing of whose they are. */
const PACKAGING = new Set(["gguf", "mlx", "bnb", "exl2", "exl3", "dwq", "qat", "i1", "imatrix", "latest"]);
const SHARD = /-\d{5}-of-\d{5}/;
const MAKERS = [
  "qwen",
  "google",
  "meta",
  "meta-llama",
  "microsoft",
  "mistralai",
  "openai",
  "ibm-granite",
  "deepseek-ai",
];
export const REPACKERS = [
  "unsloth",
  "bartowski",
  "lmstudio-community",
  "mlx-community",
  "ggml-org",
  "thebloke",
  "mradermacher",
];
const COMMON_FOLDERS = ["library", "models", "model", "llm", "llms", "weights", "downloads", "~"];
/** Under these, a name means the model that its maker gave that name. Anybody else may have tuned it. */
const NEUTRAL_SOURCES = new Set([...MAKERS, ...REPACKERS, ...COMMON_FOLDERS]);

export interface ModelName {
  /** The model's own name, less its quantization and packaging. */
  words: string[];
  /** The same for what follows a colon, as in Ollama's `qwen3:4b-instruct`. */
  tag: string[];
  /** The publisher or the folders, where they may tell two models of one name apart. Otherwise empty. */
  source: string;
  quantization: string | null;
}

function wordsOf(text: string): string[] {
  const rest = text.replace(SHARD, "").replace(QUANTIZATION_IN_NAME, " ");
  // A point between digits is part of a version or a size.
  const words = rest.split(/[-_:@\s]|(?<!\d)\.|\.(?!\d)/);
  return words.filter((word) => word && !PACKAGING.has(word));
}

/** `Meta-Llama-3.1` is `Llama-3.1`, and `Qwen_Qwen3` is `Qwen3`. */
function withoutMaker(words: string[]): string[] {
  const [first = "", second = ""] = words;
  const isPrefix = first === "qwen" ? second.startsWith(first) : MAKERS.includes(first) && /^[a-z]/.test(second);
  return isPrefix ? words.slice(1) : words;
}

/** One spelling for `llama-3.1-8b` and `llama3.1:8b`. */
export function joined(words: string[]): string {
  return words.join("-").replace(/(?<=[a-z])-(?=\d)/g, "");
}

/** The first of these parts that names a quantization decides. One that names two leaves a doubt. */
function quantizationIn(parts: string[]): string | null {
  for (const part of parts) {
    const [found, ...others] = new Set(part.match(QUANTIZATION_IN_NAME));
    if (found) return others.length > 0 || part.includes("unquantized") ? null : spelled(found);
  }
  return null;
}

function sourceOf(folders: string[], words: string[]): string {
  const own = joined(words);
  const telling = folders.map(wordsOf).filter((folder) => folder.length > 0 && joined(withoutMaker(folder)) !== own);
  const names = telling.map((folder) => folder.join("-"));
  // A file such as model.gguf is known by its folders alone.
  if (!/\d/.test(own)) return names.join("/");
  const nearest = names.at(-1) ?? "";
  return NEUTRAL_SOURCES.has(nearest) ? "" : nearest;
}

export function readName(name: string): ModelName {
  const folders = normalName(name).split(/[/\\]/).filter(Boolean);
  const last = folders.pop() ?? "";
  const [head = "", ...tags] = last.split(/[:@]/);
  const tag = tags.join("-");
  const ownFolder = head.endsWith(".gguf") ? folders.slice(-1) : [];
  const words = withoutMaker(wordsOf(head));
  return {
    words,
    tag: wordsOf(tag),
    source: sourceOf(folders, words),
    quantization: quantizationIn([tag, head, ...ownFolder]),
  };
}

/** `4b`, `0.6b`, `135m`, `8x7b`, Gemma's `e4b`, or the active part of a mixture, `a3b`. */
export function isSize(word: string): boolean {
  return /^(?:[ae]|\d{1,3}x)?\d{1,4}(?:\.\d{1,2})?[bm]$/.test(word);
}

/** Says that a model was tuned to follow instructions, which a short name often leaves out. */
export function isInstruct(word: string): boolean {
  return ["instruct", "it", "chat"].includes(word);
}
