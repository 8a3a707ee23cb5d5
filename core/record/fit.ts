import { utf8 } from "./json.ts";
import { type Attempt, type Evidence, MAX_ANSWER, type Turn } from "./schema.ts";
import { cut } from "./text.ts";

/** The hub's limit on an envelope. Ten attempts and the tool text, in base64, stay under it. */
export const MAX_ENVELOPE_BYTES = 5_000_000;
export const MAX_TOOL_TEXT_BYTES = 600_000;
const MAX_ATTEMPT_BYTES = 300_000;
const KEPT_NAMES = 40;

export type Unscored = Omit<Attempt, "result">;

export function jsonBytes(value: unknown): number {
  return utf8(JSON.stringify(value)).length;
}

/** Long listings keep their first names and any that the answer could be naming, so no verdict changes. */
function trimListings(evidence: Evidence, answer: string): Evidence {
  const squash = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const said = squash(answer);
  const named = (name: string): boolean => said.includes(squash(name.replace(/^.*[\\/]|\.\w+$/g, "")));
  const trim = (names: string[]): string[] => names.filter((name, index) => index < KEPT_NAMES || named(name));
  return {
    ...evidence,
    checkpoints: trim(evidence.checkpoints),
    otherModels: trim(evidence.otherModels),
    searches: evidence.searches.map(({ query, packs }) => ({
      query,
      packs: packs.filter((pack, index) => index < 3 || named(pack.id) || named(pack.name)),
    })),
  };
}

function cutTurn(turn: Turn, limit: number): Turn {
  const text = cut(turn.text, limit);
  if (turn.role === "tool") return { ...turn, text, arguments: cut(turn.arguments, limit) };
  if (turn.role === "assistant" && turn.reasoning) return { ...turn, text, reasoning: cut(turn.reasoning, limit) };
  return { ...turn, text };
}

/** Cuts the longest texts until the attempt fits its share of a record. Runs before scoring. */
export function fitAttempt(attempt: Unscored): Unscored {
  const finalAnswer = cut(attempt.finalAnswer, MAX_ANSWER);
  let fitted = { ...attempt, finalAnswer, evidence: trimListings(attempt.evidence, finalAnswer) };
  for (let limit = 32_768; limit >= 32 && jsonBytes(fitted) > MAX_ATTEMPT_BYTES; limit /= 2) {
    fitted = { ...fitted, transcript: attempt.transcript.map((turn) => cutTurn(turn, limit)) };
  }
  return fitted;
}
