import type { ModelInfo } from "../record/schema.ts";
import { isInstruct, isSize, joined, REPACKERS, readName } from "./model-name.ts";

// Whether two rows are two witnesses, or one model on two APIs. A doubt here counts them as one.

export type Named = Pick<ModelInfo, "name" | "parameterSize">;

/** A name rounds the size: Qwen2.5's `7b` has 7.6 billion parameters. */
const SIZE_TOLERANCE = 0.25;
const DATE = /^(\d{4}|\d{8})$/;
/** Words for how a provider serves a model. */
const SERVING = new Set(["free", "cloud", "instant", "versatile", "turbo", "fast", "nitro", "online"]);

interface Identity {
  /** What comes before any size, date or tag: `qwen3`, `gpt5-mini`. */
  line: string;
  namedSize: string | undefined;
  parameterSize: string | undefined;
  /** The other words: `thinking`, `2507`. */
  variant: string[];
}

/** Undoes the spellings of llama.cpp's cache (`unsloth_Qwen3-…`), Fireworks (`v3p1`) and distillations' full names. */
function plainName(name: string): string {
  return name
    .toLowerCase()
    .replace(new RegExp(`(?<=^|[/\\\\])(${REPACKERS.join("|")})_`), "")
    .replace(/-v(\d)p(\d)/, "-$1.$2")
    .replace(/-distill-(qwen|llama)(?=-)/, "");
}

function identityOf({ name, parameterSize }: Named): Identity {
  const { words, tag } = readName(plainName(name));
  const end = words.findIndex((word) => isSize(word) || DATE.test(word));
  const start = end < 0 ? words : words.slice(0, end);
  const line = start.filter((word) => !isInstruct(word));
  const others = [...start.filter(isInstruct), ...words.slice(start.length), ...tag];
  const rest = others.map((word) => (isInstruct(word) ? "instruct" : word));
  const namedSize = rest.find(isSize);
  return {
    line: joined(line).replaceAll(".", "-"),
    namedSize,
    parameterSize: parameterSize?.toLowerCase(),
    variant: rest.filter((word) => word !== namedSize && !SERVING.has(word)),
  };
}

/** Not a number for a size that is unknown, or is no plain count. */
function parameters({ namedSize, parameterSize }: Identity): number {
  const size = namedSize ?? parameterSize ?? "";
  return Number(size.slice(0, -1) || Number.NaN) * (size.endsWith("m") ? 1e6 : 1e9);
}

function differInSize(a: Identity, b: Identity): boolean {
  if (a.namedSize && b.namedSize) return a.namedSize !== b.namedSize;
  if (a.parameterSize && b.parameterSize) return a.parameterSize !== b.parameterSize;
  const [one, other] = [parameters(a), parameters(b)];
  return Math.abs(one - other) > SIZE_TOLERANCE * Math.max(one, other);
}

function areDistinct(a: Identity, b: Identity): boolean {
  // A short name may stand for any longer one, and one that gives a date for one that gives a kind.
  const contradict = (isOfKind: (word: string) => boolean): boolean => {
    const saysMore = (one: Identity, other: Identity): boolean =>
      one.variant.some((word) => isOfKind(word) && !other.variant.includes(word));
    return saysMore(a, b) && saysMore(b, a);
  };
  const isDate = (word: string): boolean => DATE.test(word);
  return a.line !== b.line || differInSize(a, b) || contradict(isDate) || contradict((word) => !isDate(word));
}

/** Whether any two of these are surely different models. */
export function hasTwoModels(models: Named[]): boolean {
  const identities = models.map(identityOf);
  return identities.some((one, index) => identities.slice(0, index).some((other) => areDistinct(one, other)));
}

/** The first rows that are each another model than those before them. */
export function firstOfEachModel<R extends { model: Named }>(rows: R[], limit: number): R[] {
  const found: { row: R; identity: Identity }[] = [];
  for (const row of rows) {
    if (found.length === limit) break;
    const identity = identityOf(row.model);
    if (found.every((other) => areDistinct(identity, other.identity))) found.push({ row, identity });
  }
  return found.map(({ row }) => row);
}
