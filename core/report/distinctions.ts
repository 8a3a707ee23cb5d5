import type { Row } from "../ranking/rows.ts";
import { groupBy } from "../ranking/stats.ts";
import { normalName } from "../ranking/trial.ts";
import { isObject } from "../record/json.ts";
import type { ModelInfo } from "../record/schema.ts";
import { oneLine } from "../record/text.ts";
import { modelFacts } from "./words.ts";

/** One thing in which two rows of a model may differ, in words. */
type Aspect = (model: ModelInfo) => string;

export type Named = Pick<Row, "key" | "model">;

const MAX_VALUE = 32;
const MAX_ASPECTS = 4;

function brief(text: string): string {
  const letters = [...oneLine(text)];
  return letters.length > MAX_VALUE ? `${letters.slice(0, MAX_VALUE - 1).join("")}…` : letters.join("");
}

function setting(name: string, value: unknown): string {
  return value === null || value === undefined
    ? `default ${brief(name)}`
    : `${brief(name)} ${brief(JSON.stringify(value))}`;
}

/** Extra settings by their paths, such as `reasoning.effort`, so that only the one that differs is told. */
function leavesOf(settings: object, prefix = ""): [string, unknown][] {
  return Object.entries(settings).flatMap(([name, value]): [string, unknown][] =>
    isObject(value) ? leavesOf(value, `${prefix}${name}.`) : [[prefix + name, value]],
  );
}

function extraAspects(models: ModelInfo[]): Aspect[] {
  const extras = new Map(models.map((model) => [model, new Map(leavesOf(model.sampling.extra))]));
  const paths = new Set([...extras.values()].flatMap((leaves) => [...leaves.keys()]));
  return [...paths].sort().map((path) => (model) => setting(path, extras.get(model)?.get(path)));
}

function digestText({ digest }: ModelInfo): string {
  return digest ? `digest ${oneLine(digest.replace(/^sha256[:-]/, "")).slice(0, 12)}` : "no digest";
}

function settingAspects(models: ModelInfo[]): Aspect[] {
  return [
    ({ sampling }) => setting("temperature", sampling.temperature),
    ({ sampling }) => setting("context", sampling.contextTokens),
    ({ sampling }) => setting("output limit", sampling.maxOutputTokens),
    ...extraAspects(models),
  ];
}

/** These differ whenever the facts do, so they are told only where the facts are the same. */
const ORIGINS: Aspect[] = [
  digestText,
  ({ api }) => `${api} API`,
  ({ provider }) => (provider ? `on ${brief(provider)}` : "unknown provider"),
];

/** The first few aspects in which the rows are not all alike. */
function differing(aspects: Aspect[], [first, ...others]: [Named, ...Named[]]): Aspect[] {
  const found: Aspect[] = [];
  for (const aspect of aspects) {
    const own = aspect(first.model);
    if (others.some(({ model }) => aspect(model) !== own)) found.push(aspect);
    if (found.length === MAX_ASPECTS) break;
  }
  return found;
}

/** Less the loaded size, which is no cause of a difference: a longer context alone makes it larger. */
function statedFacts({ model }: Named): string[] {
  return modelFacts({ model, loadedBytes: null });
}

function groupNamesakes(rows: Named[]): [Named, ...Named[]][] {
  const distinct = groupBy(rows, ({ key }) => key).map(([row]) => row);
  return groupBy(distinct, ({ model }) => normalName(model.name)).filter((group) => group.length > 1);
}

/** What tells a row from every other, when nothing that can be read does. */
export function keyText({ key }: Pick<Row, "key">): string {
  return `row ${key.slice(0, 8)}`;
}

/** By row key, for the rows that have another's name: what differs beside their facts, as short plain text. */
export function distinctions(rows: Named[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const namesakes of groupNamesakes(rows)) {
    const settings = differing(settingAspects(namesakes.map(({ model }) => model)), namesakes);
    for (const alike of groupBy(namesakes, (row) => statedFacts(row).join())) {
      const aspects = [...settings, ...differing(ORIGINS, alike)].slice(0, MAX_ASPECTS);
      const partsOf = ({ model }: Named): string[] => aspects.map((aspect) => aspect(model));
      for (const same of groupBy(alike, (row) => partsOf(row).join())) {
        for (const row of same) {
          const parts = same.length > 1 ? [...partsOf(row), keyText(row)] : partsOf(row);
          if (parts.length > 0) found.set(row.key, parts.join(", "));
        }
      }
    }
  }
  return found;
}

/** Names rows where their facts are not shown. One that has another's name is followed by all that differs. */
export function namesApart(rows: Named[]): (row: Named) => string {
  const apart = distinctions(rows);
  const told = new Map<string, string>();
  for (const namesakes of groupNamesakes(rows)) {
    const common = statedFacts(namesakes[0]).filter((fact) =>
      namesakes.every((row) => statedFacts(row).includes(fact)),
    );
    for (const row of namesakes) {
      const parts = [...statedFacts(row).filter((fact) => !common.includes(fact)), apart.get(row.key)].filter(Boolean);
      if (parts.length > 0) told.set(row.key, ` (${parts.join(", ")})`);
    }
  }
  return ({ key, model }) => model.name + (told.get(key) ?? "");
}
