import type { Reply } from "../../../core/models/model.ts";

/** About true of English, and of tools' descriptions. */
export const CHARACTERS_A_TOKEN = 4;
/** A smaller share of a request's time could be the network's jitter. */
const TELLING_SHARE = 0.25;
const TELLING_TOKENS = 32;
/** A first reply that is slower than the second by less has loaded nothing. */
const LOADING_MS = 3_000;

/** One timed request. */
export interface Reading extends Pick<Reply, "timing"> {
  ms: number;
  read: number;
  written: number;
  /** The provider counted the tokens. Otherwise they are worked out from the text. */
  isCounted: boolean;
  thinks: boolean;
}

export interface Rate {
  perSecond: number;
  /** Its time is a whole request's, so the true rate is higher. */
  isFloor: boolean;
}

export interface Speed extends Pick<Reading, "isCounted" | "thinks"> {
  writing: Rate;
  reading: Rate;
  /** What a request takes beside reading and writing. */
  latencySeconds: number;
  /** Where the model was asked to load. */
  loadSeconds?: number;
  /** Elsewhere, how much longer its first reply took, if that is enough to have been loading. */
  warmUpSeconds?: number;
}

interface Readings {
  loadMs: number | undefined;
  first: Reading;
  /** A short prompt and a short reply. The two others each make one of them long. */
  base: Reading;
  longReply: Reading;
  longPrompt: Reading;
}

function rateOf(tokens: number, ms: number, isFloor: boolean): Rate {
  return { perSecond: (1000 * tokens) / Math.max(1, ms), isFloor };
}

/** By the provider's own clock, else from what the longer request took beyond the shorter. */
function rateBetween(base: Reading, long: Reading, what: "read" | "written"): Rate {
  const ownMs = what === "read" ? long.timing?.readMs : long.timing?.writeMs;
  if (ownMs) return rateOf(long[what], ownMs, false);
  const [tokens, ms] = [long[what] - base[what], long.ms - base.ms];
  const isTelling = tokens >= TELLING_TOKENS && ms >= long.ms * TELLING_SHARE;
  return isTelling ? rateOf(tokens, ms, false) : rateOf(long[what], long.ms, true);
}

export function speedOf({ loadMs, first, base, longReply, longPrompt }: Readings): Speed | undefined {
  if (longReply.written === 0) return undefined;
  const writing = rateBetween(base, longReply, "written");
  const warmUpMs = first.ms - base.ms;
  return {
    writing,
    reading: rateBetween(base, longPrompt, "read"),
    latencySeconds: Math.max(0, base.ms / 1000 - base.written / writing.perSecond),
    loadSeconds: loadMs === undefined ? undefined : loadMs / 1000,
    warmUpSeconds: loadMs === undefined && warmUpMs >= LOADING_MS ? warmUpMs / 1000 : undefined,
    isCounted: longReply.isCounted && longPrompt.isCounted,
    thinks: longReply.thinks,
  };
}
