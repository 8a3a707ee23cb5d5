import { canonical } from "../record/json.ts";
import { MIN_TRIALS_FOR_INTERVAL } from "./interval.ts";
import type { Row } from "./rows.ts";
import { groupBy, margin, mean } from "./stats.ts";
import { baseName, type Trial } from "./trial.ts";

export const GIB = 2 ** 30;
/** What is left for ComfyUI beside the model: enough for an SD 1.5 checkpoint at the tasks' sizes. */
export const HEADROOM_BYTES = 3 * GIB;

/** The largest model that fits a card beside ComfyUI, in bytes. */
export function roomOn(vramGb: number): number {
  return vramGb * GIB - HEADROOM_BYTES;
}

/** A size that was never measured is no fit. */
export function fits({ loadedBytes }: Row, vramGb: number): boolean {
  return loadedBytes !== null && loadedBytes <= roomOn(vramGb);
}

export function bits({ model }: Row): number {
  return Number(model.quantization?.match(/\d+/)?.[0] ?? 0);
}

/** A quantization's name is shown beside other people's rows, so it must be a name and not a message. */
export function isComparable({ model }: Row): boolean {
  return /^([\w-]|\.(?=\d)){1,16}$/.test(model.quantization ?? "");
}

/** Equal for the quantizations of one model with the same sampling. */
export function siblingKey({ model }: Row): string {
  return canonical([baseName(model), model.family, model.sampling]);
}

/** By a row's key, the finest other quantization of the same model with the same sampling. */
export function finerSiblings(rows: Row[]): Map<string, Row> {
  const families = groupBy(rows.filter(isComparable), siblingKey);
  return new Map(
    families.flatMap((family) => {
      const [finest] = family.sort(
        (a, b) => bits(b) - bits(a) || (b.loadedBytes ?? 0) - (a.loadedBytes ?? 0) || a.key.localeCompare(b.key),
      );
      return family
        .filter(({ model }) => model.quantization !== finest.model.quantization)
        .map(({ key }) => [key, finest] as const);
    }),
  );
}

export interface Difference {
  /** The coarser quantization's score less the finer's. Null where no trials compare. */
  difference: number | null;
  /** Null where there are too few trials to tell. */
  interval: [number, number] | null;
}

/** The mean difference over the seeds that both rows played, which takes the tasks' luck out of it. */
export function pairedDifference(coarse: Row, fine: Row, trials: Trial[]): Difference & { pairs: number } {
  const bySeed = ({ key }: Row): Map<number | null, number> => {
    const own = trials.filter((trial) => trial.complete && trial.row === key);
    return new Map(
      groupBy(own, ({ seed }) => String(seed)).map((group) => [group[0].seed, mean(group.map(({ total }) => total))]),
    );
  };
  const finer = bySeed(fine);
  const gaps = [...bySeed(coarse)].flatMap(([seed, total]) =>
    seed !== null && finer.has(seed) ? [total - (finer.get(seed) ?? 0)] : [],
  );
  if (gaps.length === 0) return { pairs: 0, difference: null, interval: null };
  const difference = mean(gaps);
  const half = margin(mean(gaps.map((gap) => (gap - difference) ** 2)), gaps.length);
  return {
    pairs: gaps.length,
    difference,
    interval: gaps.length >= MIN_TRIALS_FOR_INTERVAL ? [difference - half, difference + half] : null,
  };
}

/** For a hub, whose owners play different seeds. */
export function unpairedDifference(coarse: Row, fine: Row): Difference {
  const difference = coarse.score - fine.score;
  const halves = [coarse, fine].map(({ interval, score }) =>
    interval ? Math.max(interval[1] - score, score - interval[0]) : Number.NaN,
  );
  const half = Math.hypot(...halves);
  return { difference, interval: Number.isNaN(half) ? null : [difference - half, difference + half] };
}
