import { TRUST_LEVELS, type Trust } from "../../../core/ranking/tally.ts";
import { normalName } from "../../../core/ranking/trial.ts";

export const OPERATOR_KEY = "operator";

/** A sender's text as a column holds it. It may have a NUL or half a surrogate pair, and JSON escapes both. */
export function textKey(text: string): string {
  return JSON.stringify(text.toLowerCase());
}

export function nameKey(name: string): string {
  return textKey(normalName(name));
}

/** Every choice of trust levels that a visitor can make. */
export const TRUST_FILTERS: Trust[][] = Array.from({ length: 2 ** TRUST_LEVELS.length - 1 }, (_, index) =>
  TRUST_LEVELS.filter((_level, place) => (index + 1) & (1 << place)),
);

/** The bit that stands for one of those choices. */
export function trustFilterBit(trust: readonly Trust[] = TRUST_LEVELS): number {
  return 1 << trust.reduce((choice, level) => choice | (1 << TRUST_LEVELS.indexOf(level)), 0);
}
