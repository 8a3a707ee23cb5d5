import type { Row } from "../ranking/rows.ts";
import { groupBy } from "../ranking/stats.ts";
import { normalName } from "../ranking/trial.ts";
import type { ModelInfo } from "../record/schema.ts";
import { oneLine } from "../record/text.ts";
import { modelFacts } from "./words.ts";

/** One thing in which two rows of a model may differ, in words. */
type Aspect = (model: ModelInfo) => string;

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
  return Object.entries(settings).flatMap(([name, value]) => {
    const isGroup = typeof value === "object" && value !== null && !Array.isArray(value);
    return isGroup ? leavesOf(value, `${prefix}${name}.`) : [[prefix + name, value]];
  });
}

function extraAspects(models: ModelInfo[]): Aspect[] {
  const extras = new Map(models.map((model) => [model, new Map(leavesOf(model.sampling.extra))]));
  const paths = new Set([...extras.values()].flatMap((leaves) => [...leaves.keys()]));
  return [...paths].sort().map((path) => (model) => setting(path, extras.get(model)?.get(path)));
}

function digestText({ digest }: ModelInfo): string {
  return digest ? `digest ${oneLine(digest.replace(/^sha256[:-]/, "")).slice(0, 12)}` : "no digest";
}

/** The first few aspects in which the models are not all alike. */
function differing(models: [ModelInfo, ...ModelInfo[]]): Aspect[] {
  const aspects: Aspect[] = [
    ({ sampling }) => setting("temperature", sampling.temperature),
    ({ sampling }) => setting("context", sampling.contextTokens),
    ({ sampling }) => setting("output limit", sampling.maxOutputTokens),
    ...extraAspects(models),
    digestText,
    ({ api }) => `${api} API`,
    ({ provider }) => (provider ? `on ${brief(provider)}` : "unknown provider"),
  ];
  const found: Aspect[] = [];
  for (const aspect of aspects) {
    const first = aspect(models[0]);
    if (models.some((model) => aspect(model) !== first)) found.push(aspect);
    if (found.length === MAX_ASPECTS) break;
  }
  return found;
}

/** What tells a row from every other, when nothing that can be read does. */
export function keyText({ key }: Pick<Row, "key">): string {
  return `row ${key.slice(0, 8)}`;
}

/** By row key, for the rows that have another's name and facts: what differs, as short plain text. */
export function distinctions(rows: Row[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const alike of groupBy(rows, (row) => JSON.stringify([normalName(row.model.name), modelFacts(row)]))) {
    if (alike.length === 1) continue;
    const [first, ...others] = alike;
    const aspects = differing([first.model, ...others.map(({ model }) => model)]);
    const partsOf = ({ model }: Row): string[] => aspects.map((aspect) => aspect(model));
    for (const same of groupBy(alike, (row) => partsOf(row).join())) {
      for (const row of same)
        found.set(row.key, [...partsOf(row), ...(same.length > 1 ? [keyText(row)] : [])].join(", "));
    }
  }
  return found;
}
