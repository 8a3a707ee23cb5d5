import { basename, join } from "node:path";
import { type Trial, trialOf } from "../../ranking/trial.ts";
import type { Attempt, RunRecord } from "../../record/schema.ts";
import { rescoreUnlessRetired } from "../../tasks/suites/rescore.ts";
import { pathsIn, stemOf } from "./files.ts";
import { journalFolders, readJournal } from "./journal.ts";
import type { Named } from "./naming.ts";
import { picturePath } from "./pictures.ts";
import { readRecord, readSignedRecord } from "./records.ts";

/** All that a results folder holds of one trial. */
export interface StoredTrial {
  /** The trial's id or, where none of its files can be read, how their names start. */
  key: string;
  /** Absent where none of its files can be read. */
  trial?: Named & Pick<RunRecord, "seed" | "startedAt" | "revision"> & Pick<Trial, "total" | "max" | "complete">;
  /** A run is playing it, or was killed. */
  isInJournal?: true;
  /** Its files and folders. */
  paths: string[];
  /** The pictures that it names, which other trials may name too. */
  pictures: Set<string>;
  /** One of its files cannot be read, so it may name more pictures. */
  isDamaged: boolean;
}

function listPictures({ evidence: { pictures, jobs, uploads } }: Attempt): string[] {
  if (!pictures) return [];
  const ofJobs = jobs.flatMap(({ images, loaded }) => [...images, ...Object.values(loaded)]);
  return [...pictures.given, ...pictures.asked.flat(), ...ofJobs, ...uploads].map(picturePath);
}

/** A file's name, less its revision, the number of its copy and its extension. */
function stripSuffixes(path: string): string {
  return basename(path, ".json").replace(/(-[0-9a-f]{8})(-r\d+)?(-\d{1,3})?$/, "$1");
}

/** With the verdicts that the report has, or else with the record's own. */
async function scoreTrial(record: RunRecord): Promise<Trial | undefined> {
  try {
    return await trialOf(rescoreUnlessRetired(record));
  } catch {
    return trialOf(record).catch(() => undefined);
  }
}

/** A folder's files, by trial. A file that cannot be read goes with the trial that it is named after. */
export async function listStoredTrials(out: string): Promise<StoredTrial[]> {
  const byKey = new Map<string, StoredTrial>();
  const keysByStem = new Map<string, string>();
  const rowsByPlan = new Map<string, string>();
  const damaged: string[] = [];

  function add(path: string, key = keysByStem.get(stripSuffixes(path)) ?? stripSuffixes(path)): StoredTrial {
    const holding = byKey.get(key) ?? { key, paths: [], pictures: new Set(), isDamaged: false };
    byKey.set(key, holding);
    holding.paths.push(path);
    return holding;
  }

  async function addByContent(path: string, read: typeof readRecord, isJournal?: true): Promise<void> {
    const damage: string[] = [];
    const record = await read(path, (message) => damage.push(message));
    const trial = record && (await scoreTrial(record));
    if (!record || !trial) return void damaged.push(path);
    const { id, seed, plan, attempts, startedAt, revision } = record;
    // A journal's head has the sampling that was asked for, and a record that which was used, so their rows may differ.
    const row = (isJournal && rowsByPlan.get(plan)) || trial.row;
    rowsByPlan.set(plan, row);
    keysByStem.set(stemOf({ ...record, revision: 1 }), id);

    const holding = add(path, id);
    const { model, cohort, total, max, complete } = trial;
    // A resumed trial's journal has only the attempts that its record lacks.
    if (!holding.trial || (!isJournal && revision > holding.trial.revision))
      holding.trial = { row, model, cohort, seed, startedAt, revision, total, max, complete };
    holding.isInJournal ??= isJournal;
    holding.isDamaged ||= damage.length > 0;
    for (const picture of attempts.flatMap(listPictures)) holding.pictures.add(picture);
  }

  for (const path of await pathsIn(join(out, "runs"))) await addByContent(path, readRecord);
  for (const path of await pathsIn(join(out, "signed"))) await addByContent(path, readSignedRecord);
  for (const path of await journalFolders(out)) await addByContent(path, readJournal, true);
  for (const path of damaged) add(path).isDamaged = true;
  for (const path of await pathsIn(join(out, "transcripts"), "")) add(path);
  return [...byKey.values()];
}
