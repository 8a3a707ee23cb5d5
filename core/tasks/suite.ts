import type { Call, Evidence, Limits, Manifest, Profile, ScenarioId } from "../record/schema.ts";
import type { Answer, AnswerForm } from "./answer.ts";
import type { Finding } from "./finding.ts";
import type { Script } from "./moves.ts";
import { type Random, streamOf } from "./random.ts";
import type { TaskSpec } from "./task-spec.ts";

/** What a surface's tools can do. A profile says which tools have each, and a scenario says which it needs. */
export const CAPABILITIES = ["stats", "models", "packs", "queue", "render", "graph", "upload", "metadata"] as const;
export type Capability = (typeof CAPABILITIES)[number];

export type Params = Record<string, string | number | boolean>;

/** All that a check may look at. */
export interface Observed {
  /** The fields of the model's answer. One that it did not give is empty. */
  answer: Answer;
  /** The final reply as it was written, for a scenario that asks for no fields. */
  reply: string;
  /** In a picture task, each turn's answer, or why it has none. */
  turns?: { answer: Answer; silence?: string }[];
  evidence: Evidence;
  calls: Call[];
  /** The surface's tools for this scenario, and its regenerate and stage moves. */
  family: string[];
  moves: Profile["moves"];
  isAgent?: boolean;
}

/** What the witness shows an attempt beside the server's real state. */
export interface Staging {
  /** Jobs that wait in the queue, as other people's would. */
  waitingJobs?: number;
}

/** A script's final reply: an answer's fields, or text. */
export type ScriptReply = Record<string, unknown> | string;

export interface Scenario<P extends Params = Params> extends AnswerForm {
  id: ScenarioId;
  band: string;
  title: string;
  /** In a suite that sets one kind of job at growing sizes: that kind, and how many things this scenario asks for. */
  track?: string;
  size?: number;
  /** What passes, for the reader of a page. No model sees it. */
  passes?: string;
  /** A surface that lacks one of these does not offer the scenario. */
  needs: Capability[];
  /** Capabilities that it can do without, but whose tools are no wrong choice. */
  uses?: Capability[];
  /** How many turns it has, if it is judged by its pictures. */
  turns?: number;
  /** What a picture task asks for. A suite that is known by its manifest alone has none, and cannot be played. */
  spec?(params: P): TaskSpec;
  draw(random: Random, checkpoint: string): P;
  stage?(random: Random): Staging;
  /** The message, short of the answer's form. */
  prompt(params: P): string;
  /** What `baseline:oracle` does in a turn, which counts from 0. */
  solve(params: P, checkpoint: string, turn?: number): Script<ScriptReply>;
  /** What `baseline:bluffer` says: the best guess with no work done. By default, a made-up id in every field. */
  bluff?(params: P, checkpoint: string): ScriptReply;
  /** Also called for an attempt that gave no answer, to find how far it got. */
  check(params: P, observed: Observed): Finding;
}

/** All that a model reads here belongs to the version: a change to it needs a new one. */
export interface Suite {
  name: string;
  /** What it measures, for the reader of a page. No model sees it. */
  about?: string;
  /** A suite folder's is the start of its digest. */
  version: number | string;
  /** Set if only its stored results can be read, and no task drawn or scored. It tells the user what to do instead. */
  retired?: string;
  manifest?: Manifest;
  /** Where a suite folder was read from. */
  folder?: string;
  /** The checkpoint that its tasks name, where they name their own. */
  checkpoint?: string;
  systemPrompt: string;
  reminders: {
    /** Sent when the model answers before any tool has worked. */
    work: string;
    /** Sent once, before the answer's form, when a final reply lacks a field. */
    answer?: string;
  };
  /** What stands between a message and the answer's form. */
  askForAnswer?: string;
  scenarios: Scenario[];
  /** The defaults of a run. */
  limits: Limits;
  tools: string;
  /** Whether the built-in tools include `edit_workflow`. */
  editing?: boolean;
  /** Its training split: the same scenarios, with other seeds, subjects and wordings. */
  training?: Suite;
  /** Set on such a split. Its records are never uploaded. */
  isTraining?: boolean;
}

/** A scenario with its values drawn. */
export interface Task {
  scenario: Scenario;
  prompt: string;
  /** The messages of the later turns. */
  followUps?: string[];
  params: Params;
  staging: Staging;
  spec?: TaskSpec;
}

export function labelOf({ name, version }: Pick<Suite, "name" | "version">): string {
  return `${name}@${version}`;
}

export function scenarioOf(suite: Suite, id: ScenarioId): Scenario | undefined {
  return suite.scenarios.find((scenario) => scenario.id === id);
}

export function isPictureSuite({ scenarios }: Suite): boolean {
  return scenarios.some(({ turns }) => turns !== undefined);
}

export function turnsOf({ scenarios }: Suite): number {
  return scenarios.reduce((sum, { turns = 1 }) => sum + turns, 0);
}

/** How many shares of a record one of its turns gets. Size 128 gets five, for its long message and many jobs. */
export function turnWeightOf({ size = 0 }: Scenario): number {
  return 1 + size / 32;
}

export function weightOf({ scenarios }: Suite): number {
  return scenarios.reduce((sum, scenario) => sum + (scenario.turns ?? 1) * turnWeightOf(scenario), 0);
}

/** A run's limits as they hold for one scenario. Size 128 gets five times the rounds and nine times the time. */
export function scaleLimits(limits: Limits, { size = 0 }: Scenario): Limits {
  const growth = Math.floor(size / 16);
  return {
    maxRounds: Math.floor(limits.maxRounds * (1 + growth / 2)),
    timeoutMs: limits.timeoutMs * (1 + growth),
    maxNudges: limits.maxNudges,
  };
}

export function fieldsOf({ answer = {} }: Scenario): string[] {
  return Object.keys(answer);
}

function objectOf(fields: Record<string, string>): string {
  const pairs = Object.entries(fields).map(([field, words]) => `"${field}": ${JSON.stringify(`<${words}>`)}`);
  return `{${pairs.join(", ")}}`;
}

/** The JSON object to answer with, as a message shows it. Empty for a scenario that asks for no fields. */
export function formOf({ answer, instead }: Scenario): string {
  if (!answer) return "";
  if (!instead) return objectOf(answer);
  return `If the server lacks something that this needs: ${objectOf(instead)}\nOtherwise: ${objectOf(answer)}`;
}

export function drawTask(suite: Suite, scenario: Scenario, seed: number, checkpoint: string): Task {
  const random = streamOf(seed, scenario.id);
  const params = scenario.draw(random, checkpoint);
  const withForm = (request: string): string =>
    scenario.answer ? [request, suite.askForAnswer, formOf(scenario)].filter(Boolean).join("\n") : request;
  const spec = scenario.spec?.(params);
  const later = spec?.turns.slice(1).map(({ message }) => withForm(message)) ?? [];
  return {
    scenario,
    prompt: withForm(scenario.prompt(params)),
    followUps: later.length > 0 ? later : undefined,
    params,
    staging: scenario.stage?.(random) ?? {},
    spec,
  };
}
