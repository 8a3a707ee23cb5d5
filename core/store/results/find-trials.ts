import { basename, resolve } from "node:path";
import { cohortLabel } from "../../report/words.ts";
import { ChoiceError, SetupError } from "../../system/errors.ts";
import type { StoredTrial } from "./holdings.ts";
import { importedTrials } from "./imports.ts";
import { hasCohort, isNamed, rowChoices, rowsNamed } from "./naming.ts";

const ID_PREFIX = /^[0-9a-f][0-9a-f-]{3,}$/;

export interface Narrowing {
  seed?: number;
  cohort?: string;
}

export function describeStoredTrial({ key, trial, isInJournal }: StoredTrial): string {
  if (!trial) return `${key}: files with no record that can be read`;
  const { model, seed, total, max, complete, startedAt, cohort } = trial;
  const sealed = complete ? "complete" : "incomplete";
  const state = isInJournal ? "unfinished" : sealed;
  const date = `${startedAt.slice(0, 19).replace("T", " ")} UTC`;
  return `${key}: ${model.name}, seed ${seed}, ${total}/${max}, ${state}, started ${date}. ${cohortLabel(cohort)}`;
}

function hasId({ key, trial }: StoredTrial, word: string): boolean {
  const typed = word.toLowerCase();
  return trial !== undefined && ID_PREFIX.test(typed) && key.toLowerCase().startsWith(typed);
}

/** A path must lead into this folder: a file of the same name in another is a copy that was not meant. */
function hasFile({ paths }: StoredTrial, word: string, out: string): boolean {
  const places = [resolve(word), resolve(out, word)];
  return paths.some(
    (path) => basename(path, ".json") === word.replace(/\.json$/, "") || places.includes(resolve(path)),
  );
}

function isWithin({ trial }: StoredTrial, { seed, cohort }: Narrowing): boolean {
  if (seed !== undefined && trial?.seed !== seed) return false;
  return cohort === undefined || (trial !== undefined && hasCohort(trial, cohort));
}

async function noSuchTrial(out: string, word: string, all: StoredTrial[]): Promise<SetupError> {
  const imported = await importedTrials(out, () => {});
  if (imported.some((trial) => isNamed(trial, word)))
    return new SetupError(`${word} has only imported results. Delete their file from imported/, then run \`report\`.`);
  const choices = rowChoices(all.flatMap(({ trial }) => trial ?? []));
  const problem = `${out} has no trial, file, model or row called "${word}", so nothing was removed.`;
  return choices.length > 0 ? new ChoiceError(`${problem} It has:`, choices) : new SetupError(problem);
}

/** The one trial that `word` names by its id or a file, or all those of the one row that it names. Nothing is guessed. */
export async function findTrials(
  out: string,
  all: StoredTrial[],
  word: string,
  narrowing: Narrowing,
): Promise<StoredTrial[]> {
  const isItself = (holding: StoredTrial): boolean => hasId(holding, word) || hasFile(holding, word, out);
  const itsRows = rowsNamed(
    all.flatMap(({ trial }) => trial ?? []),
    word,
  );
  const isItsModel = ({ trial }: StoredTrial): boolean => trial !== undefined && itsRows.has(trial.row);
  const named = all.filter((holding) => isItself(holding) || isItsModel(holding));
  if (named.length === 0) throw await noSuchTrial(out, word, all);

  const found = named.filter((holding) => isWithin(holding, narrowing));
  if (found.length === 0) {
    const choices = named.map(
      (holding) => `${describeStoredTrial(holding)}. Cohort ${holding.trial?.cohort.key ?? "unknown"}`,
    );
    throw new ChoiceError(`${word} has no trial of that seed or cohort, so nothing was removed. It has:`, choices);
  }
  if (found.length > 1 && !found.every(isItsModel))
    throw new ChoiceError(`"${word}" fits more than one trial. Name each by its id:`, found.map(describeStoredTrial));
  const rows = rowChoices(found.flatMap(({ trial }) => trial ?? []));
  if (rows.length > 1) throw new ChoiceError(`${word} has more than one row. Name each by its key:`, rows);
  return found;
}
