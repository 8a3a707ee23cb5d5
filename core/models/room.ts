import type { Sampling } from "../record/schema.ts";
import type { Blame } from "./blame.ts";

// Some servers refuse a request whose conversation and output limit together pass their window. The limit is the
// arena's, so the model gets whatever room is left, and only a conversation that fills the window by itself overflows.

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
