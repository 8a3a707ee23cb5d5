import type { ModelCause } from "../record/schema.ts";
import type { Api } from "./provider.ts";

/**
 * Not the model's doing:
 * - `outage`: worth retrying; ERROR when the retries run out.
 * - `rejected`: a retry would not help; ERROR.
 * - `no_tools`: this model is skipped.
 * - `bad_key`, `bad_setup`: this model cannot play, and the run ends with a set-up error once the others have.
 * - `no_credit`: the run stops.
 */
export type FailureKind = "outage" | "rejected" | "no_tools" | "no_credit" | "bad_key" | "bad_setup";

/**
 * The request's doing, so it is changed and sent again:
 * - `no_room`: the conversation and the room reserved for the reply together pass the window.
 * - `other_mode`: the model only streams, or never does.
 * - `bad_stream`: streaming this one reply broke, and the reply itself may be sound.
 */
type Mendable = "no_room" | "other_mode" | "bad_stream";

type ModelsDoing = Extract<ModelCause, "context_overflow" | "output_limit" | "unparsable_call" | "looping">;
type Meaning = ModelsDoing | FailureKind | Mendable;

/** It applies where all of its conditions hold. An error inside a 200 that gives no status counts as a 500. */
interface Rule {
  means: Meaning;
  statuses?: number[];
  /** Any one will do. For `no_room`, groups give the `window`, and the `prompt` or the `total` where those are exact. */
  words?: RegExp[];
  unless?: RegExp;
  /** The `type` of an error object. */
  type?: string;
  api?: Api;
  advice?: string;
}

const REFUSED = [400, 422];
const TRANSPORT = /runner|llama-server|upstream|connection|\bhttp:\/\//i;

/** Whose fault a provider's error is, with who says so. The first rule that applies decides. */
const RULES: Rule[] = [
  // These quote a name that the model made up, which may hold any word that a later rule looks for.
  {
    means: "unparsable_call",
    statuses: [500],
    words: [
      // Ollama, model/parsers/ministral.go, glm46.go, qwen3.go, laguna.go and glimmer.go; llm/llama_server.go
      /^tool '.*' not found/s,
      /^(empty function name|incomplete GLM tool call|mismatched arg_key|failed to parse XML)/,
      /^(empty|undeclared|(failed to )?parse) (Laguna|Glimmer) (JSON )?(tool call|function|call)|^Glimmer recipient "/,
      /^llama-server returned invalid tool call arguments/,
    ],
  },
  // What gpt-oss wrote, as vLLM refuses it: openai/harmony, src/encoding.rs, and vLLM's own reader of its messages
  {
    means: "unparsable_call",
    statuses: [400, 500],
    words: [
      /unexpected tokens remaining in message header|Unexpected token \d+ while expecting start token/,
      /Unexpected EOS while waiting for message header|no channel value found in header/,
      /message header did not contain a role|^could not decode header|^Unknown channel: /,
      // A role that the arena sent is the request's fault, and no recipient is a sound preamble (vllm#29972).
      /^Unknown role: (?!\W*(system|developer|user|tool)\b)|^Unknown recipient: (?!None\b)/,
    ],
  },

  // OpenRouter's documentation, Errors
  { means: "no_credit", statuses: [402] },
  // OpenAI's insufficient_quota, which is a 429; Anthropic's low credit balance, which is a 400
  { means: "no_credit", words: [/insufficient[ _](quota|credit|balance)|credit balance|billing[ _]hard/i] },
  { means: "no_credit", type: "insufficient_quota" },
  // OpenAI and Gemini, of a prepaid account
  { means: "no_credit", words: [/credit_balance_exhausted|credits are depleted/i] },
  // A limit on tokens a minute is worded like a full window.
  { means: "outage", statuses: [429] },
  // llama.cpp, tools/server/server-context.cpp, to every request under way when together they fill the cache that its
  // slots share. A conversation that is too long by itself gets exceed_context_size_error, or is cut at a length.
  {
    means: "outage",
    words: [/context size has been exceeded/i],
    advice: "The server's requests share one cache. Lower --concurrency, or give the server a larger context.",
  },
  // OpenAI, where the limit falls inside a reply that it will not send in part
  { means: "output_limit", words: [/max_tokens or model output limit was reached/i] },

  {
    means: "no_room",
    words: [
      // vLLM, vllm/renderers/params.py. A count that is "at least", or of characters, is not the prompt's size.
      /maximum context length is (?<window>\d+) tokens.{0,30}requested [1-9]\d* output tokens and your prompt contains ((?<prompt>\d+) input tokens)?/i,
      /cannot be greater than max_model_len=(max_total_tokens=)?(?<window>\d+)/,
      // vllm-project/vllm#20409; OpenAI, OpenRouter and SGLang word it alike
      /maximum context length (is|of) (?<window>\d+) tokens.{0,40}requested (about |a total of )?(?<total>\d+)\b.{0,200}(in|for) the (completion|output)/i,
      // vLLM, in the versions between those two
      /is too large.{0,40}maximum context length is (?<window>\d+) tokens and your request has (?<prompt>\d+) input/i,
      // vLLM 0.16 and NVIDIA NIM, as their clients' tests quote them. The count of input is a least count.
      /requested [1-9]\d* output tokens\. However, the model's context length is only (?<window>\d+) tokens/,
      // Text Generation Inference's validation
      /`max_new_tokens` must be <= (?<window>\d+)\. Given: (?<prompt>\d+) `inputs` tokens/,
      // Anthropic's Messages API
      /max_tokens`? exceed context limit: (?<prompt>\d+) \+ \d+ > (?<window>\d+)/,
      // Groq, which gives no figures, and does not say which of the two is too long
      /^please reduce the length of the messages or completion/i,
    ],
    advice: "Lower --max-output-tokens.",
  },
  // OpenAI and Groq, for a limit above what the model can write
  {
    means: "rejected",
    words: [/max_(completion_|output_)?tokens['`]?( or '?max_completion_tokens'?)? (is too large|must be less than)/i],
    advice: "Lower --max-output-tokens.",
  },
  {
    means: "context_overflow",
    words: [
      // Ollama 0.24 and llama.cpp's server, both tried
      /exceeds? (the )?(\w+ ){0,2}context|exceed_context_size/i,
      // OpenAI's context_length_exceeded; vLLM, vllm/renderers/params.py
      /context[ _](length|window|size)[ _](has been |was |is )?exceeded|maximum (context|prompt) length/i,
      // Ollama, llm/llama_server.go
      /prompt is longer than the context length/i,
      // Anthropic, Gemini and SGLang
      /(prompt|input) is too long|input token count.*exceeds|longer than the (max|model's context)/i,
      // lmstudio-ai/lmstudio-bug-tracker#546, #1024 and #2256
      /when (the )?context (the )?overflows|reached context length|not fit in (the )?context|greater than the context length/i,
      // Ollama's cloud, vLLM 0.16, Z.ai and Alibaba, as their clients' tests quote them
      /prompt too long|model's context length is only|prompt exceeds max length|range of input length should be/i,
    ],
  },
  // ollama/ollama#18374
  { means: "looping", words: [/token repeat limit/i] },

  // llama.cpp, common/chat.cpp, when its parser changes its mind about what it has sent
  { means: "bad_stream", words: [/^invalid diff/i] },
  // Alibaba's QwQ models only stream. Some of OpenAI's do not, or not for every organisation.
  {
    means: "other_mode",
    statuses: REFUSED,
    words: [
      /(support|require|only|must|verified).{0,40}\bstream(ing)?\b|\bstream(ing)?\b.{0,50}(support|must|require)/i,
    ],
    // A validator may quote the whole request.
    unless: /stream_options|['"]messages['"]/,
  },
  // Older builds of llama.cpp's server
  { means: "other_mode", words: [/cannot use tools with stream/i] },
  // pipecat-ai/pipecat#4043 and GoogleChromeLabs/webmcp-tools#417, of OpenAI's reasoning models
  {
    means: "bad_setup",
    statuses: [400, 404],
    words: [/(use|only supported in) (the )?\/?v1\/responses/i],
    advice: "Run it with --api responses.",
  },

  // llama.cpp and Ollama, of the tools that were sent. The first is a 500, in words that are nearly a parser's.
  {
    means: "rejected",
    words: [/failed to parse tools\b|JSON schema conversion failed|cannot unmarshal.{0,200}\.tools\./i],
  },
  {
    means: "unparsable_call",
    words: [
      // Ollama, harmony/harmonyparser.go
      /pars(e|ing) (\w+ )?(tool|function)|tool[ _-]?call pars/i,
      // Groq and Gemini
      /tool_use_failed|failed to call a function|malformed_function_call/i,
    ],
    unless: TRANSPORT,
  },
  {
    means: "unparsable_call",
    statuses: [500],
    words: [
      // llama.cpp's server, and LM Studio through it
      /failed to parse input at pos|output that does not match the expected/i,
      // Ollama, model/parsers/qwen3coder.go; ollama/ollama#16383
      /xml syntax error|expected element type/i,
    ],
    unless: TRANSPORT,
  },
  // Ollama, model/parsers/qwen3.go and qwen3vl.go. From a gateway, these words tell of a broken upstream.
  {
    means: "unparsable_call",
    statuses: [500],
    api: "ollama",
    words: [
      /invalid character '[^<]+' (looking for|after|in )|unexpected end of json|^(unexpected )?eof$/i,
      /^failed to parse JSON|^json: cannot unmarshal .{0,100}(ToolCall|map\[string\])/i,
    ],
    unless: TRANSPORT,
  },

  // Ollama 0.24, tried; OpenRouter, when no host of a model takes tools
  {
    means: "no_tools",
    words: [
      /not support (tools|tool[ _](use|call)|function[ _]call)|no endpoints found that support tool/i,
      /(tools|tool use|function calling) (is|are) not (supported|enabled)/i,
    ],
  },
  // vLLM and llama.cpp's server, with tools switched off
  {
    means: "bad_setup",
    words: [/--enable-auto-tool-choice|--tool-call-parser|--jinja/],
    advice: "Start the server with the flags that it names.",
  },
  // LM Studio, inside a 200, for any path outside /v1
  { means: "bad_setup", words: [/^unexpected endpoint or method/i], advice: "Add /v1 to --base-url." },
  { means: "bad_key", statuses: [401] },
  // Gemini and xAI, which say so with a 400
  {
    means: "bad_key",
    words: [/api[ _-]?key.{0,20}(not valid|invalid|incorrect)|(invalid|incorrect).{0,10}api[ _-]?key/i],
  },
  // What OpenAI's own clients retry, and RFC 8470
  { means: "outage", statuses: [408, 409, 425] },
  { means: "bad_setup", statuses: [404, 405] },
  // OpenRouter and others, which say so with a 400. A 403 costs only its own attempt, as it may be of one request.
  {
    means: "bad_setup",
    statuses: REFUSED,
    words: [/model.{0,120}(not found|does not exist)|not a valid model|model_not_found|unknown model/i],
  },
];

export interface Blame {
  means: Meaning;
  advice?: string;
  /** The rule's named groups. */
  figures: { window?: number; prompt?: number; total?: number };
}

/** No provider puts its reason further in, and the rules' cost is bounded by it. */
const READ_LENGTH = 4_000;

/** Ollama and LM Studio run llama.cpp's server, and pass its errors on inside their own. */
const WRAPPED = /^(?:llama-server chat error: map\[|Engine protocol [^{]*\{)"?code"?:(\d{3})[ ,]"?message"?:"?(.*)/s;

/** What no rule knows is never the model's doing. */
export function assignBlame(api: Api, status: number, text: string, type?: unknown): Blame {
  // A parser quotes the model's own text, which may hold any word.
  const own = (text.slice(0, READ_LENGTH).split("raw=")[0] ?? "").trim();
  const [, innerStatus, inner] = WRAPPED.exec(own) ?? [];
  if (inner) return assignBlame("openai", Number(innerStatus), inner);
  for (const rule of RULES) {
    if ((rule.api ?? api) !== api || (rule.type ?? type) !== type) continue;
    if (rule.statuses?.includes(status) === false || rule.unless?.test(own)) continue;
    const match = rule.words?.map((pattern) => pattern.exec(own)).find(Boolean);
    if (rule.words && !match) continue;
    const groups = Object.entries(match?.groups ?? {}).filter(([, digits]) => digits);
    const figures = Object.fromEntries(groups.map(([name, digits]) => [name, Number(digits)]));
    return { means: rule.means, advice: rule.advice, figures };
  }
  return { means: status >= 500 ? "outage" : "rejected", figures: {} };
}
