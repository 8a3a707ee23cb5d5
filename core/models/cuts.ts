import type { Usage } from "../record/schema.ts";
import { ProviderError } from "./failures.ts";
import type { Fault, Reply } from "./model.ts";
import type { Room } from "./room.ts";

// Why a server cut a reply or a conversation short. The same signs mean the same on every server.

/** A server's counts may leave out a few tokens of its template. */
const SLACK_TOKENS = 16;

/** The fault of a reply that was cut at a length. Throws where the length was the arena's guess. */
export function explainCut({ inputTokens, outputTokens }: Usage, runLimit: number | null, room?: Room): Fault {
  const used = inputTokens && outputTokens ? inputTokens + outputTokens : undefined;
  const isBelowLimit = outputTokens ? outputTokens + SLACK_TOKENS < (runLimit ?? 0) : room !== undefined;
  // A window leaves an odd number of tokens. A round one is a lower limit of the server's own.
  const isRound = !room && outputTokens && (outputTokens % 256 === 0 || outputTokens % 1_000 === 0);
  if (!isBelowLimit || isRound)
    return { cause: "output_limit", detail: `${outputTokens ?? "unknown"} of ${runLimit} tokens` };
  const window = room ? room.window : used;
  const isFull =
    window !== undefined && (used === undefined ? room?.limit === undefined : used + SLACK_TOKENS >= window);
  if (isFull || !room?.isGuess)
    return { cause: "context_overflow", detail: `a window of ${window ?? "unknown"} tokens` };
  throw new ProviderError("rejected", "the reply was cut, and the window may have had room for it", {
    advice: "Lower --max-output-tokens, or give the server a larger window.",
  });
}

/** A reply that used all of its limit and holds nothing whole. vLLM's streams say "tool_calls" of it (vllm#53269). */
export function hidesCut({ usage, calls, text }: Reply, limit: number | null): boolean {
  const isBroken = calls.length > 0 ? calls.some(({ args }) => Object.keys(args ?? {}).length === 0) : !text;
  return limit !== null && usage.outputTokens === limit && isBroken;
}

/** Ollama stops a model after 31 tokens that are the same but for white space, so a run of line breaks counts too. */
export function endsInLoop(text: string): boolean {
  const end = text.slice(-1_000);
  return end.length - end.trimEnd().length > 15 || /(.{1,24}?)\1{15}$/s.test(end.trimEnd());
}

/** The fault of a reply that Ollama left unfinished, with no error. Throws where nothing shows a loop. */
export function explainUnfinished({ reasoning = "", text }: Pick<Reply, "reasoning" | "text">): Fault {
  if (!endsInLoop(reasoning + text)) throw new ProviderError("outage", "Ollama broke off the reply");
  return { cause: "looping", detail: "Ollama broke off the reply" };
}

/** One request's prompt, as its server counted it. */
export interface PromptSize {
  tokens: number;
  endsWithUser: boolean;
  /** Counts compare only where this is the same: another host may have another template. */
  basis: string;
}

/** Ollama's /v1 routes and LM Studio drop messages that do not fit, and only a count that falls shows it. */
export function requireWholePrompt(earlier: PromptSize[], prompt: PromptSize, countsCached: boolean): void {
  const alike = earlier.filter(({ basis }) => basis === prompt.basis);
  // A cut keeps the system prompt and the tools, so a far smaller count is only of what the server had not cached.
  if (!countsCached && [...alike, prompt].some(({ tokens }) => 4 * tokens < (alike[0]?.tokens ?? 0))) return;
  // At a user's message, templates leave out the reasoning that came since the one before.
  const before = alike.findLast(({ endsWithUser }) => endsWithUser || !prompt.endsWithUser)?.tokens ?? 0;
  if (prompt.tokens + SLACK_TOKENS >= before) return;
  const message = `the server dropped part of the conversation, whose count fell from ${before} to ${prompt.tokens} tokens.`;
  throw new ProviderError("rejected", message, {
    advice: "Give the server a larger window. For Ollama, use --api ollama, which sets it from --context.",
  });
}
