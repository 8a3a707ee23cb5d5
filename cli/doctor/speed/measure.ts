import { randomInt } from "node:crypto";
import { ProviderError } from "../../../core/models/failures.ts";
import { without } from "../../../core/models/manner.ts";
import type { Briefing, Model } from "../../../core/models/model.ts";
import type { Provider } from "../../../core/models/provider.ts";
import { limitsIn } from "../../../core/models/room.ts";
import { connectModels } from "../../../core/players/connect.ts";
import { isObject } from "../../../core/record/json.ts";
import { durationText } from "../../../core/run/forecast/words.ts";
import { CHARACTERS_A_TOKEN, type Reading, type Speed, speedOf } from "./speed.ts";

/** The least that the Responses API takes. */
const SHORT_REPLY = 16;
const LONG_REPLY = 112;
const PATIENCE_MS = 120_000;
/** After a short reply that takes this long, the long requests would take minutes, and add little. */
const SLOW_MS = 8_000;

const SYSTEM = "You are a storyteller.";
const REQUEST = "Tell a story of 500 words about a lighthouse keeper. Start at once.";
const BACKGROUND = "The keeper climbed the stairs at dusk, lit the lamp, and wrote the weather in his book. ".repeat(
  24,
);

export class TooSlow extends Error {}

export interface Measuring {
  provider: Provider;
  /** Only its task and checkpoint are passed on, which no provider sees. */
  briefing: Briefing;
  waitTimeoutMs: number;
  signal: AbortSignal;
  now(): number;
}

interface Probe {
  system: string;
  request?: string;
  patienceMs?: number;
}

/** With a new start, no server has the prompt in its cache. */
function uncached(prompt: string): string {
  return `${randomInt(1e9)}. ${prompt}`;
}

/** The model, with replies of at most `tokens`: one that thinks could otherwise go on for many minutes. */
async function limitedTo(tokens: number, name: string, provider: Provider): Promise<Model> {
  const given = provider.sampling.extra;
  const options = isObject(given.options) && { options: { ...given.options, num_predict: tokens } };
  const extra = { ...without(given, new Set(Object.keys(limitsIn(given)))), ...options } as typeof given;
  const sampling = { ...provider.sampling, maxOutputTokens: tokens, extra };
  // Asking for usage gets plain replies from a server that counts nothing in a stream.
  const { models } = await connectModels([name], { ...provider, sampling, needsUsage: true });
  const [model] = models;
  if (!model) throw new ProviderError("no_tools", "it takes no tools");
  return model;
}

async function read(
  model: Model,
  { system, request = REQUEST, patienceMs = PATIENCE_MS }: Probe,
  { briefing, signal, now }: Measuring,
): Promise<Reading> {
  const conversation = model.converse({ ...briefing, system, tools: [] });
  conversation.addUser(request);
  const clock = AbortSignal.timeout(patienceMs);
  const start = now();
  const reply = await conversation.next(AbortSignal.any([signal, clock])).catch((error) => {
    throw clock.aborted ? new TooSlow(`it gave no short reply in ${durationText(patienceMs / 1000)}`) : error;
  });
  const ms = now() - start - (reply.loadMs ?? 0);
  const { text, reasoning = "", usage, timing } = reply;
  if (reply.fault && !text && !reasoning && !usage.outputTokens)
    throw new ProviderError("rejected", reply.fault.detail);
  const tokensIn = (words: string): number => words.length / CHARACTERS_A_TOKEN;
  return {
    ms,
    timing,
    read: usage.inputTokens || tokensIn(system + request),
    written: usage.outputTokens || tokensIn(reasoning + text),
    isCounted: Boolean(usage.inputTokens && usage.outputTokens),
    // Some providers show no thinking, and a reply that is cut during it has no text.
    thinks: reasoning !== "" || text === "" || /^\s*<think>(?!\s*<\/think>)/.test(text),
  };
}

async function timeLoading(model: Model, { waitTimeoutMs, signal, now }: Measuring): Promise<number | undefined> {
  if (!model.load) return undefined;
  const start = now();
  await model.load(AbortSignal.any([signal, AbortSignal.timeout(waitTimeoutMs)]));
  return now() - start;
}

/** Times a model on a few short requests, which take about 1,000 tokens. Undefined if it writes nothing. */
export async function measureSpeed(name: string, measuring: Measuring): Promise<Speed | undefined> {
  const terse = await limitedTo(SHORT_REPLY, name, measuring.provider);
  const wordy = await limitedTo(LONG_REPLY, name, measuring.provider);
  try {
    const loadMs = await timeLoading(terse, measuring);
    const system = uncached(SYSTEM);
    // A server that is not asked to load a model does so at the first request.
    const patienceMs = terse.load ? PATIENCE_MS : measuring.waitTimeoutMs;
    const first = await read(terse, { system, patienceMs }, measuring);
    const base = await read(terse, { system }, measuring);
    if (base.ms > SLOW_MS) return speedOf({ loadMs, first, base, longReply: base, longPrompt: first });

    // Such a server may also refuse a field or two before it answers, and that must not be timed.
    if (!wordy.load) await read(wordy, { system, request: "Reply with the word OK." }, measuring);
    const longReply = await read(wordy, { system }, measuring);
    const longPrompt = await read(terse, { system: uncached(BACKGROUND + SYSTEM) }, measuring);
    return speedOf({ loadMs, first, base, longReply, longPrompt });
  } finally {
    await terse.unload?.();
  }
}
