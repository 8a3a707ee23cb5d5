import { canonical } from "../record/json.ts";
import { usesResponses } from "../record/model-info.ts";
import type { ModelInfo } from "../record/schema.ts";
import { isInstruct, isSize, joined, readName } from "./model-name.ts";
import { precisionOf } from "./precision.ts";
import type { Row } from "./rows.ts";
import { groupBy } from "./stats.ts";
import { normalName } from "./trial.ts";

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

/** The most quantizations that one row is compared with. */
export const MAX_FINER = 8;

/** Ollama's models whose short tag is their one instruction-tuned variant. Qwen3's may be the thinking one. */
const INSTRUCT_BY_DEFAULT = /^(llama3(\.\d)?|gemma[2-4]n?|qwen2(\.5)?(-coder)?)$/;

/** Ollama moved these tags to newer, thinking weights, and left the ones that name a quantization as they were. */
const MOVED_TAGS = /^qwen3:(4b|30b|235b)$/;

/** As the server reported it, else as the model's name says. */
export function quantizationOf({ quantization, name }: ModelInfo): string | null {
  return quantization || readName(name).quantization;
}

/** Higher for a finer quantization. Null where that is unknown, and such a row is compared with none. */
export function finenessOf({ model }: Pick<Row, "model">): number | null {
  return precisionOf(quantizationOf(model));
}

/** What the quantizations of one model have in common. A word that is not understood may name other weights, so it stays. */
export function weightsName({ name, parameterSize }: ModelInfo): string {
  const { words, tag } = readName(name);
  const variant = INSTRUCT_BY_DEFAULT.test(words.join("-")) ? tag.filter((word) => !isInstruct(word)) : tag;
  if (!parameterSize) return joined([...words, ...variant]);
  // The server's count stands for the size that starts a tag, which `:latest` leaves out.
  const afterSize = variant.findIndex((word) => !isSize(word));
  return `${joined([...words, ...(afterSize < 0 ? [] : variant.slice(afterSize))])} ${parameterSize}`;
}

/** Equal for the quantizations of one model, served and sampled in the same way. */
export function siblingKey({ model }: Pick<Row, "model">): string {
  const { maxOutputField: _field, ...sampling } = model.sampling;
  const weights = [
    readName(model.name).source,
    weightsName(model),
    model.family,
    MOVED_TAGS.test(normalName(model.name)),
  ];
  return canonical([weights, model.api, model.provider, usesResponses(model), sampling]);
}

export function coarsestFirst<R extends Row>(rows: R[]): R[] {
  const measured = rows.map((row) => ({ row, fineness: finenessOf(row) ?? 0 }));
  measured.sort((a, b) => a.fineness - b.fineness || a.row.key.localeCompare(b.row.key, "en"));
  return measured.map(({ row }) => row);
}

/** By a row's key, the finer quantizations of the same model, nearest first. A row that has none is left out. */
export function finerSiblings(rows: Row[]): Map<string, Row[]> {
  const fineness = new Map(rows.map((row) => [row, finenessOf(row) ?? 0]));
  const comparable = coarsestFirst(rows.filter((row) => fineness.get(row)));
  const siblings = new Map<string, Row[]>();
  for (const family of groupBy(comparable, siblingKey)) {
    for (const row of family) {
      const finer = family.filter((other) => (fineness.get(other) ?? 0) > (fineness.get(row) ?? 0));
      if (finer.length > 0) siblings.set(row.key, finer.slice(0, MAX_FINER));
    }
  }
  return siblings;
}
