import type { Call, Evidence, Limits, Profile, ScenarioId } from "../record/schema.ts";
import type { Answer } from "./answer.ts";
import type { Finding } from "./finding.ts";
import type { Script } from "./moves.ts";
import { type Random, streamOf } from "./random.ts";

/** What a surface's tools can do. A profile says which tools have each, and a scenario says which it needs. */
export const CAPABILITIES = ["stats", "models", "packs", "queue", "render", "graph", "upload"] as const;
export type Capability = (typeof CAPABILITIES)[number];

export type Params = Record<string, string | number>;

/** All that a check may look at. */
export interface Observed {
  /** The fields of the model's answer. One that it did not give is empty. */
  answer: Answer;
  /** The final reply as it was written, for a scenario that asks for no fields. */
  reply: string;
  evidence: Evidence;
  calls: Call[];
  /** The surface's tools for this scenario, and its regenerate and stage moves. */
  family: string[];
  moves: Profile["moves"];
}

/** What the witness shows an attempt beside the server's real state. */
export interface Staging {
  /** Jobs that wait in the queue, as other people's would. */
  waitingJobs?: number;
}

/** A script's final reply: an answer's fields, or text. */
export type ScriptReply = Record<string, unknown> | string;

export interface Scenario<P extends Params = Params> {
  id: ScenarioId;
  band: string;
  title: string;
  /** A surface that lacks one of these does not offer the scenario. */
  needs: Capability[];
  /** Capabilities that it can do without, but whose tools are no wrong choice. */
  uses?: Capability[];
  /** The answer's fields, each with the words that stand for its value in the message. */
  answer?: Record<string, string>;
  draw(random: Random, checkpoint: string): P;
  stage?(random: Random): Staging;
  /** The message, short of the answer's form. */
  prompt(params: P): string;
  /** What `baseline:oracle` does. */
  solve(params: P, checkpoint: string): Script<ScriptReply>;
  /** What `baseline:bluffer` says: the best guess with no work done. By default, a made-up id in every field. */
  bluff?(params: P, checkpoint: string): ScriptReply;
  /** Also called for an attempt that gave no answer, to find how far it got. */
  check(params: P, observed: Observed): Finding;
}

/** All that a model reads here belongs to the version: a change to it needs a new one. */
export interface Suite {
  name: string;
  version: number;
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
}

/** A scenario with its values drawn. */
export interface Task {
  scenario: Scenario;
  prompt: string;
  params: Params;
  staging: Staging;
}

export function labelOf({ name, version }: Pick<Suite, "name" | "version">): string {
  return `${name}@${version}`;
}

export function scenarioOf(suite: Suite, id: ScenarioId): Scenario | undefined {
  return suite.scenarios.find((scenario) => scenario.id === id);
}

export function fieldsOf({ answer = {} }: Scenario): string[] {
  return Object.keys(answer);
}

/** The JSON object to answer with, as a message shows it. Empty for a scenario that asks for no fields. */
export function formOf({ answer }: Scenario): string {
  if (!answer) return "";
  const pairs = Object.entries(answer).map(([field, words]) => `"${field}": ${JSON.stringify(`<${words}>`)}`);
  return `{${pairs.join(", ")}}`;
}

export function drawTask(suite: Suite, scenario: Scenario, seed: number, checkpoint: string): Task {
  const random = streamOf(seed, scenario.id);
  const params = scenario.draw(random, checkpoint);
  const request = scenario.prompt(params);
  const prompt = scenario.answer ? [request, suite.askForAnswer, formOf(scenario)].filter(Boolean).join("\n") : request;
  return { scenario, prompt, params, staging: scenario.stage?.(random) ?? {} };
}
