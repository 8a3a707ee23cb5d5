import type { ModelInfo } from "../record/schema.ts";
import { mean } from "./stats.ts";
import { normalName } from "./trial.ts";

// What a row's owners agree on. Every list here is in the order in which the owners came, and no later owner undoes an
// agreement. Under a majority vote, some newcomer would always cast the deciding one.

/** Owners agree on a score within this share of the maximum, and on a size within this share of the larger. */
export const TOLERANCE = 0.1;

export type Status = "provisional" | "reproduced" | "disputed";

/** The first two claims that agree, else the first claim alone. */
function settle<T>(claims: T[], agree: (a: T, b: T) => boolean): T[] {
  for (const [index, later] of claims.entries()) {
    const earlier = claims.slice(0, index).find((claim) => agree(claim, later));
    if (earlier !== undefined) return [earlier, later];
  }
  return claims.slice(0, 1);
}

/** One set of weights may go by several names and tiers. */
export function agreedModel(claims: [ModelInfo, ...ModelInfo[]]): ModelInfo {
  const agreeingOn = (fact: (model: ModelInfo) => unknown): ModelInfo =>
    settle(claims, (a, b) => fact(a) === fact(b))[0] ?? claims[0];
  return {
    ...agreeingOn(({ name }) => normalName(name)),
    tier: agreeingOn(({ tier }) => tier.toLowerCase()).tier,
    provider: agreeingOn(({ provider }) => provider).provider,
    family: agreeingOn(({ family }) => family).family,
    parameterSize: agreeingOn(({ parameterSize }) => parameterSize).parameterSize,
  };
}

/** Null says that there is no size to measure, as for a hosted model, and owners can agree on that too. */
export function agreedSize(claims: (number | null)[]): number | null {
  const isNear = (a: number | null, b: number | null): boolean =>
    a === null || b === null ? a === b : Math.abs(a - b) <= TOLERANCE * Math.max(a, b);
  const sizes = settle(claims, isNear).filter((size) => size !== null);
  return sizes.length > 0 ? mean(sizes) : null;
}

function scoresAgree(a: number, b: number, max: number): boolean {
  return Math.abs(a - b) <= TOLERANCE * max + 1e-9;
}

/** Whether there are two or more means, and over half of them agree with one another. */
function mostAgree(means: number[], max: number): boolean {
  const sorted = means.toSorted((a, b) => a - b);
  const span = Math.floor(sorted.length / 2);
  return span > 0 && sorted.slice(span).some((high, index) => scoresAgree(sorted[index] ?? 0, high, max));
}

/**
 * `means` are the owners' over all their trials. `freshMeans` are over the seeds that no other owner had played, of the
 * owners who have any: a copy of somebody's record is on a seed that was taken.
 */
export function statusOf(means: number[], freshMeans: number[], max: number): { status: Status; contested: boolean } {
  const wasReproduced = freshMeans.some((_, last) => mostAgree(freshMeans.slice(0, last + 1), max));
  const beganInDispute = means.length > 1 && !mostAgree(means.slice(0, 2), max);
  if (!wasReproduced && beganInDispute) return { status: "disputed", contested: false };
  const contested = means.length > 1 && !mostAgree(means, max);
  return { status: wasReproduced ? "reproduced" : "provisional", contested };
}
