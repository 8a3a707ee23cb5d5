import { isObject, tryJson } from "../record/json.ts";
import { hidePaths } from "../record/redact.ts";
import { cut } from "../record/text.ts";
import { type Fault, NO_USAGE, type Reply } from "./model.ts";

/**
 * - `outage`: worth retrying; ERROR when the retries run out.
 * - `rejected`: not the model's doing, and a retry would not help; ERROR.
 * - `no_tools`: this model is skipped.
 * - `no_credit`, `bad_key`, `bad_setup`: the run stops.
 */
export type FailureKind = "outage" | "rejected" | "no_tools" | "no_credit" | "bad_key" | "bad_setup";

type Api = "ollama" | "openai";

export class ProviderError extends Error {
  readonly kind: FailureKind;
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(kind: FailureKind, message: string, details: { status?: number; retryAfterMs?: number } = {}) {
    super(message);
    this.kind = kind;
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
  }
}

const OVERFLOW =
  /exceeds? (the )?(\w+ ){0,2}context|context[ _](length|window|size)[ _](has been |was |is )?exceeded|maximum (context|prompt) length|(prompt|input) is too long|input token count.*exceeds|greater than the context length|exceed_context_size|longer than the (max|model's context)/i;
const OUTPUT_TOO_LARGE = /max_(completion_)?tokens'?( or '?max_completion_tokens'?)? is too large/i;
/** Each model family's parser has its own words. */
const PARSER =
  /pars(e|ing) (\w+ )?(tool|function)|tool[ _-]?call pars|tool_use_failed|failed to call a function|malformed_function_call|failed to parse input at pos|xml syntax error|expected element type|output that does not match the expected/i;
/** From Ollama these are a parser's too. From a gateway, they tell of a broken upstream. */
const TERSE_PARSER = /invalid character '[^<]+' (looking for|after|in )|unexpected end of json|^(unexpected )?eof$/i;
/** The tools that were sent are at fault. llama.cpp says so with a 500, and in words that are nearly a parser's. */
const BAD_TOOLS = /failed to parse tools\b|JSON schema conversion failed|cannot unmarshal.{0,200}\.tools\./i;
const TRANSPORT = /runner|upstream|connection|\bhttp:\/\//i;
const NO_TOOLS =
  /not support (tools|tool[ _](use|call)|function[ _]call)|no endpoints found that support tool|(tools|tool use|function calling) (is|are) not (supported|enabled)/i;
const TOOLS_OFF = /--enable-auto-tool-choice|--tool-call-parser|--jinja/;
const NO_CREDIT = /insufficient[ _](quota|credit|balance)|credit balance|billing[ _]hard/i;
const BAD_KEY = /api[ _-]?key.{0,20}(not valid|invalid|incorrect)|(invalid|incorrect).{0,10}api[ _-]?key/i;
const NO_MODEL = /model.{0,120}(not found|does not exist)|not a valid model|model_not_found|unknown model/i;

/** The words of an error body, in any of the shapes that providers use. */
export function errorText(body: unknown): string {
  const value = typeof body === "string" ? (tryJson(body) ?? body) : body;
  if (Array.isArray(value)) return errorText(value[0]);
  if (!isObject(value)) return String(value ?? "");
  if (value.error) return errorText(value.error);
  const raw = isObject(value.metadata) ? value.metadata.raw : undefined;
  const parts = [value.message ?? value.detail, raw, typeof value.code === "string" ? `(${value.code})` : undefined];
  return parts.flatMap((part) => (part ? [typeof part === "string" ? part : JSON.stringify(part)] : [])).join(" ");
}

function retryAfterMs(headers: Pick<Headers, "get"> | undefined): number | undefined {
  const exact = Number(headers?.get("retry-after-ms") ?? Number.NaN);
  const header = headers?.get("retry-after") ?? "";
  const wait = [exact, header ? Number(header) * 1000 : Number.NaN, Date.parse(header) - Date.now()].find(
    Number.isFinite,
  );
  return wait === undefined ? undefined : Math.max(0, wait);
}

function faultIn(status: number, text: string, api: Api): Fault["cause"] | undefined {
  if (status === 429 || OUTPUT_TOO_LARGE.test(text)) return undefined;
  if (OVERFLOW.test(text)) return "context_overflow";
  if (/token repeat limit/i.test(text)) return "looping";
  // A parser quotes the model's own text, which may hold any word.
  const own = text.split("raw=")[0] ?? "";
  if (BAD_TOOLS.test(own)) return undefined;
  const parserStatus = status === 500 || /tool|function/i.test(own);
  const isParser = PARSER.test(own) || (api === "ollama" && TERSE_PARSER.test(own.trim()));
  return parserStatus && isParser && !TRANSPORT.test(own) ? "unparsable_call" : undefined;
}

function kindOf(status: number, text: string, waits: boolean): FailureKind {
  if (NO_TOOLS.test(text)) return "no_tools";
  if (TOOLS_OFF.test(text)) return "bad_setup";
  if (BAD_TOOLS.test(text)) return "rejected";
  if (status === 402 || NO_CREDIT.test(text)) return waits ? "outage" : "no_credit";
  if (status === 403 && /moderation|flagged/i.test(text)) return "rejected";
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return "bad_key";
  if (status >= 500 || [408, 409, 425, 429].includes(status)) return "outage";
  return status === 404 || status === 405 || NO_MODEL.test(text) ? "bad_setup" : "rejected";
}

/** A failed request, as the model's own fault where it is one. Anything else, or anything unknown, is thrown. */
export function replyToFailure(api: Api, status: number, body: unknown, headers?: Pick<Headers, "get">): Reply {
  const text = cut(hidePaths(errorText(body)), 600);
  const cause = faultIn(status, text, api);
  if (cause) return { text: "", calls: [], usage: NO_USAGE, fault: { cause, detail: text } };
  const wait = retryAfterMs(headers);
  const hint = OUTPUT_TOO_LARGE.test(text) ? " Lower --max-output-tokens." : "";
  throw new ProviderError(kindOf(status, text, wait !== undefined), `HTTP ${status}: ${text}${hint}`, {
    status,
    retryAfterMs: wait,
  });
}

export function isUnknownModel(text: string): boolean {
  return NO_MODEL.test(text);
}
