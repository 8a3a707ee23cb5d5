import { ProviderError } from "../../core/models/failures.ts";
import { withoutHome } from "../../core/record/paths.ts";
import type { Attempt, Limits } from "../../core/record/schema.ts";
import { durationText, roughText } from "../../core/run/forecast/words.ts";
import type { Progress } from "../../core/run/schedule.ts";
import { SetupError } from "../../core/system/errors.ts";
import { quoted } from "../../core/system/log.ts";
import { type Measuring, measureSpeed, TooSlow } from "./speed/measure.ts";
import type { Rate, Speed } from "./speed/speed.ts";
import { secondsFor, THOUGHT_TOKENS, type Work } from "./speed/work.ts";

/** A rule of thumb: models look around, explain themselves and mend their mistakes, and the oracle does not. */
const MARGIN = 3;
const MINUTE_MS = 60_000;
/** The most that --scenario-timeout-ms takes. */
const DAY_MS = 86_400_000;

function hasRoom(seconds: number, { timeoutMs }: Limits): boolean {
  return seconds * 1000 * MARGIN <= timeoutMs;
}

function adviceFor(seconds: number): string {
  const enough = Math.ceil((seconds * 1000 * MARGIN) / MINUTE_MS) * MINUTE_MS;
  return `Pass --scenario-timeout-ms ${Math.min(enough, DAY_MS)}. Runs with different limits are ranked apart.`;
}

function limitText({ timeoutMs }: Limits): string {
  return `the limit is ${durationText(timeoutMs / 1000)}`;
}

function rateText({ perSecond, isFloor }: Rate): string {
  return `${isFloor ? "at least" : "about"} ${roughText(perSecond)} tokens a second`;
}

function speedText(name: string, { writing, reading, loadSeconds, warmUpSeconds, isCounted }: Speed): string {
  const sentences = [
    `${name} writes ${rateText(writing)}, and reads ${rateText(reading)}.`,
    loadSeconds !== undefined && `It loaded in ${roughText(loadSeconds)} s, which is off its clock.`,
    warmUpSeconds !== undefined && `Its first reply took ${roughText(warmUpSeconds)} s longer, perhaps to load it.`,
    !isCounted && "The provider reports no usage, so tokens are estimated from the length of the text.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function judgeLimit(name: string, speed: Speed, works: Work[], limits: Limits, progress: Progress): void {
  const timed = works.map((work) => ({ scenario: work.scenario, seconds: secondsFor(work, speed) }));
  const [longest] = timed.sort((a, b) => b.seconds - a.seconds);
  if (!longest) return;
  const { scenario, seconds } = longest;
  const thought = speed.thinks ? `, with ${THOUGHT_TOKENS} tokens of thinking in each reply,` : "";
  const need = `a faultless solution of ${scenario}${thought} would take it about ${durationText(seconds)}`;
  if (hasRoom(seconds, limits)) {
    progress.say(`ok: the time limit leaves ${name} room: ${need}, and ${limitText(limits)}.`);
    return;
  }
  const verb = seconds * 1000 > limits.timeoutMs ? "would" : "may";
  progress.warn(
    `The time limit ${verb} decide ${name}'s score: ${need}, a real one may take ${MARGIN} times that, and ${limitText(limits)}. ${adviceFor(seconds)}`,
  );
}

/** Says how fast a model is, and whether it has time for `works`. A slow model is no fault of the set-up. */
export async function checkSpeed(
  typedName: string,
  { works, limits, progress, ...measuring }: Measuring & { works: Work[]; limits: Limits; progress: Progress },
): Promise<void> {
  const name = withoutHome(typedName);
  progress.say(`Timing ${name} on a few short requests.`);
  try {
    const speed = await measureSpeed(typedName, measuring);
    if (!speed) return progress.warn(`${name} could not be timed: it wrote nothing.`);
    progress.say(`ok: ${speedText(name, speed)}`);
    judgeLimit(name, speed, works, limits, progress);
  } catch (error) {
    measuring.signal.throwIfAborted();
    if (error instanceof ProviderError || error instanceof SetupError)
      return progress.warn(`${name} could not be timed: ${quoted(error.message)}`);
    if (!(error instanceof TooSlow)) throw error;
    progress.warn(
      `The time limit would decide ${name}'s score: ${error.message}. Use a smaller model or a faster machine, or try --scenario-timeout-ms ${60 * MINUTE_MS}.`,
    );
  }
}

/** An agent program's model is out of sight, so its one attempt is all that there is to go by. */
export function checkAgentTime({ scenario, seconds }: Attempt, limits: Limits, progress: Progress): void {
  const took = `${roughText(seconds)} s of its own time on ${scenario}`;
  if (hasRoom(seconds, limits)) progress.say(`ok: the agent spent ${took}, and ${limitText(limits)}.`);
  else {
    progress.warn(
      `The time limit may decide the agent's score: it spent ${took}, other tasks may need more, and ${limitText(limits)}. ${adviceFor(seconds)}`,
    );
  }
}
