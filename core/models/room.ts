import type { Sampling, Usage } from "../record/schema.ts";
import type { Blame } from "./blame.ts";
import { ProviderError } from "./failures.ts";
import type { Fault } from "./model.ts";

// Some servers refuse a request whose conversation and output limit together pass their window. The limit is the
// arena's, so the model gets whatever room is left, and only a conversation that fills the window by itself overflows.

/** A server's count of a full window may leave out a few tokens of its template. */
const SLACK_TOKENS = 16;

/** What one reply is asked for in place of the run's limit. With no `limit`, the server works out what is left. */
export interface Room {
  window: number | undefined;
  limit: number | undefined;
  /** The limit is neither the run's nor known to be all that is left. */
  isGuess: boolean;
}

const LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/** The output limits that --extra sets, which beat the run's own. */
export function findLimits(extra: Sampling["extra"]): Record<string, number> {
  return Object.fromEntries(
    LIMIT_FIELDS.flatMap((name) => (typeof extra[name] === "number" ? [[name, extra[name]]] : [])),
  );
}

/** The next thing to ask for after a `no_room` refusal of `tried`. Undefined if the conversation leaves no room. */
export function findRoom(figures: Blame["figures"], runLimit: number, tried: Room | undefined): Room | undefined {
  const { window, total } = figures;
  const sent = tried ? tried.limit : runLimit;
  const prompt = figures.prompt ?? (total !== undefined && sent !== undefined ? total - sent : undefined);
  const left = prompt === undefined || window === undefined ? undefined : window - prompt;
  if (left !== undefined && left < 1) return undefined;
  if (left !== undefined && left < (sent ?? runLimit) && !tried?.isGuess)
    return { window, limit: left, isGuess: false };
  if (!tried) return { window, limit: undefined, isGuess: true };
  // This server puts a limit of its own in place of none.
  const limit = Math.floor((sent ?? runLimit) / 2);
  return limit < 1 ? undefined : { window, limit, isGuess: true };
}

/** The fault of a reply that was cut at a length. Throws where the length was the arena's guess. */
export function explainCut(usage: Usage, runLimit: number | null, room: Room | undefined): Fault {
  const { inputTokens, outputTokens } = usage;
  const atLimit: Fault = { cause: "output_limit", detail: `${outputTokens ?? "unknown"} of ${runLimit} tokens` };
  if (!room || (outputTokens ?? 0) >= (runLimit ?? 0)) return atLimit;
  const used = inputTokens === null || outputTokens === null ? undefined : inputTokens + outputTokens;
  const { window, limit, isGuess } = room;
  const isFull = window !== undefined && (used === undefined ? limit === undefined : used + SLACK_TOKENS >= window);
  if (isFull || !isGuess) return { cause: "context_overflow", detail: `a window of ${window} tokens` };
  throw new ProviderError("rejected", "the reply was cut, and the window may have had room for it", {
    advice: "Lower --max-output-tokens, or give the server a larger window.",
  });
}
