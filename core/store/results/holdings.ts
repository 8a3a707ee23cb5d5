import { basename, join } from "node:path";
import { type Trial, trialOf } from "../../ranking/trial.ts";
import type { Attempt, RunRecord } from "../../record/schema.ts";
import { rescoreUnlessRetired } from "../../tasks/suites/rescore.ts";
import { pathsIn, stemOf, type Warn } from "./files.ts";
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

interface Source {
  paths: string[];
  read(path: string, warn: Warn): Promise<RunRecord | undefined>;
  isJournal?: true;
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

/** With the verdicts that the report has. */
async function scoreTrial(record: RunRecord): Promise<Trial> {
  return trialOf(rescoreUnlessRetired(record));
}

class Inventory {
  readonly byKey = new Map<string, StoredTrial>();
  readonly #keysByStem = new Map<string, string>();
  readonly #rowsByPlan = new Map<string, string>();

  #holding(key: string): StoredTrial {
    const holding = this.byKey.get(key) ?? { key, paths: [], pictures: new Set(), isDamaged: false };
    this.byKey.set(key, holding);
    return holding;
  }

  /** False if it cannot be read. */
  async addByContent(path: string, { read, isJournal }: Source): Promise<boolean> {
    let isDamaged = false;
    const record = await read(path, () => {
      isDamaged = true;
    });
    const trial =
      record &&
      (await scoreTrial(record)
        .catch(() => trialOf(record))
        .catch(() => undefined));
    if (!record || !trial) return false;
    const { id, seed, plan, attempts, startedAt, revision } = record;
    // A journal's head has the sampling that was asked for, and a record that which was used, so their rows may differ.
    const row = (isJournal && this.#rowsByPlan.get(plan)) || trial.row;
    this.#rowsByPlan.set(plan, row);
    this.#keysByStem.set(stemOf({ ...record, revision: 1 }), id);

    const holding = this.#holding(id);
    const { model, cohort, total, max, complete } = trial;
    // A resumed trial's journal has only the attempts that its record lacks.
    if (!holding.trial || (!isJournal && revision > holding.trial.revision))
      holding.trial = { row, model, cohort, seed, startedAt, revision, total, max, complete };
    holding.isInJournal ??= isJournal;
    holding.paths.push(path);
    holding.isDamaged ||= isDamaged;
    for (const picture of attempts.flatMap(listPictures)) holding.pictures.add(picture);
    return true;
  }

  addByName(path: string): StoredTrial {
    const stem = stripSuffixes(path);
    const holding = this.#holding(this.#keysByStem.get(stem) ?? stem);
    holding.paths.push(path);
    return holding;
  }
}

/** A folder's files, by trial. A file that cannot be read goes with the trial that it is named after. */
export async function listStoredTrials(out: string): Promise<StoredTrial[]> {
  const inventory = new Inventory();
  const sources: Source[] = [
    { paths: await pathsIn(join(out, "runs")), read: readRecord },
    { paths: await pathsIn(join(out, "signed")), read: readSignedRecord },
    { paths: await journalFolders(out), read: readJournal, isJournal: true },
  ];
  const damaged: string[] = [];
  for (const source of sources) {
    for (const path of source.paths) {
      if (!(await inventory.addByContent(path, source))) damaged.push(path);
    }
  }
  for (const path of damaged) inventory.addByName(path).isDamaged = true;
  for (const path of await pathsIn(join(out, "transcripts"), "")) inventory.addByName(path);
  return [...inventory.byKey.values()];
}
