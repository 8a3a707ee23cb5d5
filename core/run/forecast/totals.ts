import { limitsIn } from "../../models/room.ts";
import { sum } from "../../ranking/stats.ts";
import { isObject } from "../../record/json.ts";
import type { Conditions } from "../known.ts";
import type { Ahead, Expected } from "./ahead.ts";
import type { ModelForecast } from "./dry-run.ts";
import { spanOf } from "./span.ts";

/** A sum over some models' attempts, as far as earlier trials tell. */
export interface Total {
  amount: number;
  /** How many attempts it covers, and how many it does not. */
  told: number;
  untold: number;
  /** The most that the limits allow those others, where they set a bound. */
  bound?: number;
}

export function isScripted({ conditions }: ModelForecast): boolean {
  return conditions.model.api === "baseline";
}

function isAlone({ conditions }: ModelForecast): boolean {
  return conditions.model.api === "ollama";
}

function offeredOf(attempts: Ahead[]): Ahead[] {
  return attempts.filter(({ isOffered }) => isOffered);
}

export function totalOf(models: ModelForecast[], what: keyof Expected): Total {
  const attempts = offeredOf(models.flatMap(({ trials }) => trials.flat()));
  const amounts = attempts.flatMap(({ expected }) => expected[what] ?? []);
  return { amount: sum(amounts), told: amounts.length, untold: attempts.length - amounts.length };
}

/** The models' own time, of which trials that go side by side count once. */
export function timeOf(models: ModelForecast[], concurrency: number): Total {
  const span = (secondsOf: (ahead: Ahead) => number): number => {
    const trials = models.flatMap((model) =>
      model.trials.map((attempts) => ({ isAlone: isAlone(model), seconds: sum(offeredOf(attempts).map(secondsOf)) })),
    );
    return spanOf(trials, concurrency);
  };
  return {
    ...totalOf(models, "seconds"),
    amount: span(({ expected }) => expected.seconds ?? 0),
    bound: span(({ expected, maxSeconds }) => (expected.seconds === undefined ? maxSeconds : 0)),
  };
}

/** Undefined for an agent program, and for a model whose limit --extra lifts. */
function mostWrittenInTurn({ model, limits }: Conditions): number | undefined {
  const { maxOutputTokens, extra } = model.sampling;
  const ollamas = isObject(extra.options) ? extra.options.num_predict : undefined;
  const inExtra = model.api === "ollama" ? ollamas : Object.values(limitsIn(extra)).at(-1);
  const inReply = inExtra ?? maxOutputTokens;
  return typeof inReply === "number" && inReply > 0 ? inReply * limits.maxRounds : undefined;
}

/** Tokens read and written. The bound is on those written: no limit says how many are read. */
export function tokensOf(models: ModelForecast[]): Total {
  const bounds = models.map(({ conditions, trials }) => {
    const untold = offeredOf(trials.flat()).filter(({ expected }) => expected.tokens === undefined);
    const inTurn = untold.length > 0 ? mostWrittenInTurn(conditions) : 0;
    return inTurn === undefined ? undefined : inTurn * sum(untold.map(({ turns }) => turns));
  });
  const isBounded = bounds.every((bound) => bound !== undefined);
  return { ...totalOf(models, "tokens"), bound: isBounded ? sum(bounds) : undefined };
}

/** How many attempts end before a cap is spent: "all", a number, or undefined where earlier trials do not tell. */
export function attemptsWithin(
  models: ModelForecast[],
  what: "tokens" | "cost",
  cap: number,
): "all" | number | undefined {
  const inOrder = [...models.filter((model) => !isAlone(model)), ...models.filter(isAlone)];
  const amounts = inOrder.flatMap((model) =>
    model.trials.flat().map(({ isOffered, expected }) => (isOffered && !isScripted(model) ? expected[what] : 0)),
  );
  let spent = 0;
  for (const [index, amount] of amounts.entries()) {
    if (amount === undefined) return undefined;
    spent += amount;
    if (spent > cap) return index;
  }
  return "all";
}
