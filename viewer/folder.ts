import { stat } from "node:fs/promises";
import { join } from "node:path";
import { type LocalBoard, localBoards } from "../core/ranking/board.ts";
import { type Trial, trialOf } from "../core/ranking/trial.ts";
import { parseRecord } from "../core/record/envelope.ts";
import { messageOf } from "../core/record/errors.ts";
import type { Attempt, RecordHead, RunRecord, ScenarioId } from "../core/record/schema.ts";
import { pathsIn, readJson, type Warn } from "../core/results/files.ts";
import { importedTrials } from "../core/results/imports.ts";
import { journalHeads } from "../core/results/journal.ts";
import { readRecord } from "../core/results/records.ts";
import { isBeingPlayed, unsealedRecord } from "../core/results/unsealed.ts";
import { rescore } from "../core/suites/rescore.ts";

/** A trial, and where its attempts can be read. */
export interface Kept {
  trial: Trial;
  startedAt: string | null;
  /** Its latest record. An imported trial has none. */
  sealed?: { path: string; revision: number };
  /** It is in the journal. */
  open?: { head: RecordHead; isPlaying: boolean };
}

/** A results folder at one moment. */
export interface Snapshot {
  /** By the trial's id, oldest first. */
  trials: Map<string, Kept>;
  boards: LocalBoard[];
  warnings: string[];
}

interface Reading {
  stamp: string;
  kept: Kept | undefined;
  warnings: string[];
}

/** Reads a results folder that a run may be writing to. It changes nothing there. */
export class Folder {
  readonly #out: string;
  /** By path. A record is scored once, since a large folder's take seconds. */
  #readings = new Map<string, Reading>();
  /** One copy for each cohort: a surface's tool text may be far larger than all else that is kept of a trial. */
  readonly #descriptions = new Map<string, Trial["descriptions"]>();
  #reading: Promise<Snapshot> | undefined;

  constructor(out: string) {
    this.#out = out;
  }

  /** Requests that come together share one reading. */
  read(): Promise<Snapshot> {
    this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async attemptOf({ trial, sealed, open }: Kept, scenario: ScenarioId): Promise<Attempt | undefined> {
    // What is damaged has been said when the folder was read.
    const quiet: Warn = () => {};
    const earlier = sealed && (await readRecord(sealed.path, quiet));
    const record = open ? await unsealedRecord(this.#out, open.head, earlier, quiet) : earlier;
    const attempt = record?.attempts.find((item) => item.scenario === scenario);
    if (attempt || !open) return attempt;
    // The trial may have just been sealed.
    const now = (await this.read()).trials.get(trial.id);
    return now && !now.open ? this.attemptOf(now, scenario) : undefined;
  }

  async #read(): Promise<Snapshot> {
    const warnings: string[] = [];
    const warn: Warn = (message) => warnings.push(message);
    // The journal comes first. A trial that is sealed meanwhile is then seen in both places, and never in neither.
    const heads = await journalHeads(this.#out, warn);
    const played = await this.#readRecords(warn);
    for (const head of heads) {
      const sealed = played.get(head.id);
      if (sealed?.sealed && sealed.sealed.revision >= head.revision) continue;
      await this.#readOpen(head, sealed, warn).then(
        (kept) => played.set(head.id, kept),
        (error) => warn(`The unfinished trial ${head.id} cannot be shown: ${messageOf(error)}`),
      );
    }
    const imported = (await importedTrials(this.#out, warn)).map((trial): Kept => ({ trial, startedAt: null }));
    const inOrder = [...played.values()].sort(
      (a, b) => (a.startedAt ?? "").localeCompare(b.startedAt ?? "") || (a.trial.seed ?? 0) - (b.trial.seed ?? 0),
    );
    const all = [...imported, ...inOrder];
    const trials = new Map(all.map((kept) => [kept.trial.id, kept]));
    return { trials, boards: localBoards(all.map(({ trial }) => trial)), warnings };
  }

  async #readRecords(warn: Warn): Promise<Map<string, Kept>> {
    const readings = new Map<string, Reading>();
    const latest = new Map<string, Kept>();
    for (const path of await pathsIn(join(this.#out, "runs"))) {
      const file = await stat(path).catch(() => undefined);
      const stamp = `${file?.mtimeMs} ${file?.size}`;
      const known = this.#readings.get(path);
      const reading = known?.stamp === stamp ? known : await this.#readRecord(path, stamp);
      readings.set(path, reading);
      for (const warning of reading.warnings) warn(warning);
      const { kept } = reading;
      const revisionOf = (item: Kept | undefined): number => item?.sealed?.revision ?? 0;
      if (kept && revisionOf(kept) > revisionOf(latest.get(kept.trial.id))) latest.set(kept.trial.id, kept);
    }
    this.#readings = readings;
    return latest;
  }

  async #readRecord(path: string, stamp: string): Promise<Reading> {
    const warnings: string[] = [];
    const keep = async (value: unknown): Promise<Kept> => {
      const record = parseRecord(value);
      const { startedAt, revision } = record;
      return { trial: await this.#trialOf(record), startedAt, sealed: { path, revision } };
    };
    return { stamp, kept: await readJson(path, keep, (message) => warnings.push(message)), warnings };
  }

  async #readOpen(head: RecordHead, earlier: Kept | undefined, warn: Warn): Promise<Kept> {
    const open = { head, isPlaying: await isBeingPlayed(this.#out, head.id) };
    const before = earlier?.sealed && (await readRecord(earlier.sealed.path, warn));
    const trial = await this.#trialOf(await unsealedRecord(this.#out, head, before, warn));
    // As in the report, only a record is ranked.
    return { trial: { ...trial, complete: false }, startedAt: head.startedAt, sealed: earlier?.sealed, open };
  }

  async #trialOf(record: RunRecord): Promise<Trial> {
    const trial = await trialOf(rescore(record));
    const descriptions = this.#descriptions.get(trial.cohort.key) ?? trial.descriptions;
    this.#descriptions.set(trial.cohort.key, descriptions);
    return { ...trial, descriptions };
  }
}
