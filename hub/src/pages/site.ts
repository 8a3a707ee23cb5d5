import type { Failure } from "../../../core/ranking/failures.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import type { Suspect } from "../../../core/ranking/suspects.ts";
import type { Trust } from "../../../core/ranking/tally.ts";
import type { TooHard } from "../../../core/ranking/too-hard.ts";
import type { Cohort, Trial } from "../../../core/ranking/trial.ts";
import type { Attempt, Picture, ScenarioId } from "../../../core/record/schema.ts";
import type { Filters } from "../views/filters.ts";
import type { Comparisons } from "./comparisons.ts";
import type { Scores } from "./scores.ts";
import type { TrialState } from "./terms.ts";

// All that the pages know of where results are kept. A hub's database is one such place, and a results folder another.

type Given<T> = T | Promise<T>;

export interface Site {
  front(requestUrl: string): Given<Front>;
  /** Where a site has many visitors, they share one rendering of a page. */
  cachePage?(url: string, render: () => Promise<string>): Given<string>;
  /** The cohort that the filters name, else the usual one. Undefined where nothing has been played. */
  cohort(filters: Filters): Promise<Cohort | undefined>;
  board(cohort: Cohort, filters: Filters): Promise<BoardView>;
  /** These three throw a 404 for what they do not have. */
  row(cohort: Cohort, filters: Filters): Promise<Row>;
  model(filters: Filters): Promise<ModelView>;
  trial(id: string): Promise<TrialView>;
  /** Undefined for an imported result, which has no evidence. */
  attempt(trial: TrialView, scenario: ScenarioId): Promise<AttemptView | undefined>;
  /** A row's newest counted trials, as many as can be compared seed by seed. */
  counted(cohort: Cohort, row: Row, filters: Filters): Promise<TrialLine[]>;
  suspects(cohort: Cohort | undefined, filters: Filters): Promise<SuspectsView>;
}

/** What every page starts from. */
export interface Front {
  /** Those to choose from. */
  cohorts: Cohort[];
  hasMoreCohorts?: boolean;
  warnings: string[];
  /** A hub's public address. A folder is one person's: it has no such address, no owners and no trust. */
  origin?: string;
  folder?: {
    path: string;
    /** What is under way, in each cohort. */
    runs: { cohort: Cohort; attemptsLeft: number; mayStopEarly: boolean }[];
  };
}

export interface BoardView {
  cohort: Cohort;
  rows: Row[];
  hasMore: boolean;
  /** The first page before the tier and VRAM filters, the search and the sorting. */
  best: Row[];
  /** When its newest counted trial came. */
  changedAt: string | null;
  comparisons: Comparisons;
  /** The suspect scenarios. */
  marked: ScenarioId[];
  /** A folder's trials that are under way, or incomplete. */
  unranked: TrialLine[];
}

export interface Owner {
  key: string;
  name: string;
}

/** A trial in a list. Its `id` is the one in its address. */
export interface TrialLine extends Pick<Trial, "id" | "row" | "model" | "seed" | "total" | "max"> {
  state: TrialState;
  /** When it was received, or in a folder when it began. */
  when: string | null;
  device: string | null;
  cost: number | null;
  /** Of the gaps, a hub's lists know only those that were not reached. */
  scores: Scores;
  sender?: Owner & { trust: Trust };
}

/** What one owner alone measured. */
export interface OwnFigures {
  owner: Owner;
  row: Row;
}

export interface ModelView {
  cohort: Cohort;
  row: Row;
  /** The model's best rows, this one among them. */
  kin: Row[];
  comparisons: Comparisons;
  failures: Failure[];
  /** Newest first. */
  trials: TrialLine[];
  /** The `before` of the next page of trials. */
  older?: number;
  owners: (OwnFigures & { freshTrials: number })[];
  pinned?: OwnFigures;
}

export interface TrialView extends TrialLine {
  cohort: Cohort;
  trial: Trial;
  isRanked: boolean;
  /** Other rows' trials of the same seed, oldest first. A hub's owners play seeds of their own, so it lists none. */
  peers: Trial[];
  upload?: { source: Record<string, string>; checksVersion: number };
}

export interface AttemptView {
  attempt: Attempt;
  /** A folder has the pictures. This names one's file, if it is there. */
  findFile?(picture: Picture): string | undefined;
}

/** What one owner alone has seen has that owner's key and name, and marks no scenario. */
export type Finding<T> = T & { owner?: string; ownerName?: string };

export interface SuspectView extends Finding<Suspect> {
  /** Null for a tool that does not exist. */
  description: string | null;
  /** Some of the trials that failed after choosing it. */
  transcripts: { model: string; id: string }[];
}

export interface SuspectsView {
  suspects: SuspectView[];
  tooHard: Finding<TooHard>[];
}

export interface OwnerView {
  owner: Owner;
  trials: (TrialLine & { cohort: Cohort })[];
  older?: number;
}
