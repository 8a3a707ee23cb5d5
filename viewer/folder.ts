import { stat } from "node:fs/promises";
import { join } from "node:path";
import { type LocalBoard, localBoards } from "../core/ranking/board.ts";
import { type Trial, trialOf } from "../core/ranking/trial.ts";
import { parseRecord } from "../core/record/envelope.ts";
import { messageOf } from "../core/record/errors.ts";
import type { Attempt, RecordHead, RunRecord, ScenarioId } from "../core/record/schema.ts";
import { pathsIn, readJson, type Warn } from "../core/store/results/files.ts";
import { importedTrials } from "../core/store/results/imports.ts";
import {
  type Activity,
  type Entry,
  getActivity,
  journalEntries,
  journalHeads,
  unsealedRecord,
} from "../core/store/results/journal.ts";
import { readRecord } from "../core/store/results/records.ts";
import { rescoreUnlessRetired } from "../core/tasks/suites/rescore.ts";

/** What the journal has of a trial. */
interface JournalTrial {
  head: RecordHead;
  entries: Entry[];
  activity: Activity;
}

/** A trial, and where its attempts can be read. */
export interface FolderTrial {
  trial: Trial;
  /** An imported trial has none. */
  head?: Pick<RecordHead, "plan" | "startedAt" | "scenarios" | "earlyStop">;
  /** Its latest record. */
  sealed?: { path: string; revision: number; savedAt: string | undefined };
  open?: JournalTrial;
}

/** A results folder at one moment. */
export interface Snapshot {
  /** By the trial's id, oldest first. */
  trials: Map<string, FolderTrial>;
  boards: LocalBoard[];
  warnings: string[];
  /** The cohort in which a run was last seen to start. */
  followed: string | undefined;
}

export function isUnderWay({ open }: FolderTrial): boolean {
  return open?.activity === "playing" || open?.activity === "queued";
}

function getRevision(found: FolderTrial | undefined): number {
  return found?.sealed?.revision ?? 0;
}

/** Reads a results folder that a run may be writing to. It changes nothing there. */
export class Folder {
  readonly #out: string;
  /** By a file's path, time and size. A record is scored once, since a large folder's take seconds. */
  readonly #scored = new Map<string, FolderTrial>();
  /** One copy for each cohort: a surface's tool text may be far larger than all else that is kept of a trial. */
  readonly #descriptions = new Map<string, Trial["descriptions"]>();
  #reading: Promise<Snapshot> | undefined;
  #underWay: Trial[] = [];
  #followed: string | undefined;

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

  async readAttempt({ sealed, open }: FolderTrial, scenario: ScenarioId): Promise<Attempt | undefined> {
    // What is damaged has been said when the folder was read.
    const record = sealed && (await readRecord(sealed.path, () => {}));
    const attempts = open ? unsealedRecord(open.head, record, open.entries).attempts : record?.attempts;
    return attempts?.find((attempt) => attempt.scenario === scenario);
  }

  async #read(): Promise<Snapshot> {
    const warnings: string[] = [];
    const warn: Warn = (message) => warnings.push(message);
    // The journal comes first. Sealing writes a record before it clears the journal, so what is missed here is found there.
    const journal = await Promise.all(
      (await journalHeads(this.#out, warn)).map((head) => this.#readJournal(head, warn)),
    );
    const played = await this.#readRecords(warn);
    for (const open of journal) {
      const { id, revision } = open.head;
      const earlier = played.get(id);
      if (getRevision(earlier) >= revision) continue;
      await this.#readUnsealed(open, earlier?.sealed, warn).then(
        (found) => played.set(id, found),
        (error) => warn(`The unfinished trial ${id} cannot be shown: ${messageOf(error)}`),
      );
    }
    const imported = (await importedTrials(this.#out, warn)).map((trial): FolderTrial => ({ trial }));
    const inOrder = [...played.values()].sort(
      (a, b) =>
        (a.head?.startedAt ?? "").localeCompare(b.head?.startedAt ?? "") || (a.trial.seed ?? 0) - (b.trial.seed ?? 0),
    );
    const all = [...imported, ...inOrder];
    const trials = new Map(all.map((found) => [found.trial.id, found]));
    return { trials, boards: localBoards(all.map(({ trial }) => trial)), warnings, followed: this.#follow(all) };
  }

  #follow(all: FolderTrial[]): string | undefined {
    const before = new Set(this.#underWay.map(({ id }) => id));
    this.#underWay = all.filter(isUnderWay).map(({ trial }) => trial);
    this.#followed = this.#underWay.findLast(({ id }) => !before.has(id))?.cohort.key ?? this.#followed;
    return this.#followed;
  }

  async #readRecords(warn: Warn): Promise<Map<string, FolderTrial>> {
    const latest = new Map<string, FolderTrial>();
    for (const path of await pathsIn(join(this.#out, "runs"))) {
      const found = await this.#readRecord(path, warn);
      if (found && getRevision(found) > getRevision(latest.get(found.trial.id))) latest.set(found.trial.id, found);
    }
    return latest;
  }

  async #readRecord(path: string, warn: Warn): Promise<FolderTrial | undefined> {
    const file = await stat(path).catch(() => undefined);
    const stamp = `${path} ${file?.mtimeMs} ${file?.size}`;
    const parse = async (value: unknown): Promise<FolderTrial> => {
      const record = parseRecord(value);
      const { plan, startedAt, scenarios, earlyStop, revision } = record;
      const head = { plan, startedAt, scenarios, earlyStop };
      return {
        trial: await this.#scoreTrial(record),
        head,
        sealed: { path, revision, savedAt: file?.mtime.toISOString() },
      };
    };
    const found = this.#scored.get(stamp) ?? (await readJson(path, parse, warn));
    if (found) this.#scored.set(stamp, found);
    return found;
  }

  async #readJournal(head: RecordHead, warn: Warn): Promise<JournalTrial> {
    const activity = await getActivity(this.#out, head.id);
    return { head, activity, entries: await journalEntries(this.#out, head.id, warn) };
  }

  async #readUnsealed(open: JournalTrial, sealed: FolderTrial["sealed"], warn: Warn): Promise<FolderTrial> {
    const before = sealed && (await readRecord(sealed.path, warn));
    const trial = await this.#scoreTrial(unsealedRecord(open.head, before, open.entries));
    // As in the report, only a record is ranked.
    return { trial: { ...trial, complete: false }, head: open.head, sealed, open };
  }

  async #scoreTrial(record: RunRecord): Promise<Trial> {
    const trial = await trialOf(rescoreUnlessRetired(record));
    const descriptions = this.#descriptions.get(trial.cohort.key) ?? trial.descriptions;
    this.#descriptions.set(trial.cohort.key, descriptions);
    return { ...trial, descriptions };
  }
}
