import { groupBy } from "../../ranking/stats.ts";
import { type Cohort, normalName, type Trial } from "../../ranking/trial.ts";
import { canonical } from "../../record/json.ts";
import { usesResponses } from "../../record/model-info.ts";
import type { ModelInfo } from "../../record/schema.ts";
import { figure, plural } from "../../record/text.ts";
import { cohortLabel, samplingText, suiteText } from "../../report/words.ts";
import { ChoiceError } from "../../system/errors.ts";

// How a command finds the rows and cohorts that somebody typed, and tells apart those that look alike.

export type Named = Pick<Trial, "row" | "model" | "cohort">;

/** Whether `word` is the trial's model's name, as people type it, or its row's key. */
export function isNamed({ row, model }: Named, word: string): boolean {
  return [row, normalName(model.name)].includes(normalName(word));
}

/** The keys of the rows that `word` names. One set of weights may have been played under several names. */
export function rowsNamed(trials: Named[], word: string): Set<string> {
  return new Set(trials.filter((trial) => isNamed(trial, word)).map(({ row }) => row));
}

export function hasCohort({ cohort }: Named, key: string): boolean {
  return cohort.key === key.trim().toLowerCase();
}

/** All that a row's key is made of, less its name. */
function rowFacts(model: ModelInfo): string[] {
  const facts = [
    `API ${usesResponses(model) ? "responses" : model.api}`,
    model.provider,
    model.quantization,
    model.digest && `weights ${model.digest.replace(/^sha256:/, "").slice(0, 12)}`,
    ...samplingText(model).split(", "),
  ];
  return facts.filter((fact): fact is string => Boolean(fact));
}

/** A line for each row: its key, and what it does not share with all the other rows of its name. */
export function rowChoices(trials: Named[]): string[] {
  const rows = groupBy(trials, ({ row }) => row);
  return rows.map((own) => {
    // A board calls a row by its latest name.
    const { row, model } = own.at(-1) ?? own[0];
    const namesakes = rows.filter(([other]) => normalName(other.model.name) === normalName(model.name));
    const isShared = (fact: string): boolean => namesakes.every(([other]) => rowFacts(other.model).includes(fact));
    const apart = rowFacts(model).filter((fact) => !isShared(fact));
    return `${row}: ${model.name} (${[...apart, plural(own.length, "trial")].join(", ")})`;
  });
}

const COHORT_FACTS: Record<string, (cohort: Cohort) => string> = {
  server: ({ kind }) => kind,
  suite: suiteText,
  player: ({ agent }) => (agent ? "an agent program" : "the arena's loop"),
  tools: ({ surface }) => surface,
  "tool text": ({ toolTextHash }) => String(toolTextHash),
  "round limit": ({ limits }) => String(limits?.maxRounds),
  "nudge limit": ({ limits }) => String(limits?.maxNudges),
  "time limit": ({ limits }) => `${figure((limits?.timeoutMs ?? 0) / 1000, 3)} s`,
  "scenarios offered": ({ scenarios }) => String(scenarios.length),
};

/** What makes each of some cohorts another, as "tools: direct". Imported results state none of these. */
function listDifferences(cohort: Cohort, all: Cohort[]): string[] {
  const played = all.filter(({ kind }) => kind !== "imported");
  if (!played.includes(cohort) || played.length < 2) return [];
  const factsOf = (one: Cohort): string[] => Object.entries(COHORT_FACTS).map(([name, of]) => `${name}: ${of(one)}`);
  const own = factsOf(cohort);
  const apart = own.filter((fact) => played.some((other) => !factsOf(other).includes(fact)));
  const hasTwin = played.some((other) => other !== cohort && canonical(factsOf(other)) === canonical(own));
  return hasTwin ? [...apart, "its own tool profile"] : apart;
}

/** A line for each cohort: its key, what sets it apart, and whose of these trials are in it. */
export function cohortChoices(trials: Named[]): string[] {
  const groups = groupBy(trials, ({ cohort }) => cohort.key);
  const cohorts = groups.map(([{ cohort }]) => cohort);
  return groups.map((own) => {
    const [{ cohort }] = own;
    const apart = listDifferences(cohort, cohorts).join(", ");
    const models = groupBy(own, ({ model }) => model.name);
    const counts = models.map((group) => `${plural(group.length, "trial")} of ${group[0].model.name}`);
    return `${cohort.key}: ${cohortLabel(cohort)}${apart && ` (${apart})`}, with ${counts.join(", ")}`;
  });
}

/** The trials of the model or the row that `word` names. There is at least one. */
export function trialsNamed<T extends Named>(trials: T[], word: string): T[] {
  const rows = rowsNamed(trials, word);
  if (rows.size > 0) return trials.filter(({ row }) => rows.has(row));
  throw new ChoiceError(`No model or row is called "${word}". The folder has:`, rowChoices(trials));
}
