import type { Call, Evidence, Profile, ScenarioId } from "../record/schema.ts";
import type { Draw } from "./draw.ts";

export type Band = "basics" | "gauntlet" | "crucible";
export type Params = Record<string, string | number>;

/** All that a check may look at. */
export interface Observed {
  /** The final answer as plain text. */
  answer: string;
  evidence: Evidence;
  calls: Call[];
  moves: Profile["moves"];
}

export interface Finding {
  pass: boolean;
  reason: string;
}

export const pass = (reason: string): Finding => ({ pass: true, reason });
export const fail = (reason: string): Finding => ({ pass: false, reason });

export interface Move {
  tool: string;
  args: Record<string, unknown>;
}

/** A scripted solution: it yields tool calls, is given each result's text, and returns a value. */
export type Script<T = string> = Generator<Move, T, string>;

export interface Scenario<P extends Params = Params> {
  id: ScenarioId;
  band: Band;
  title: string;
  draw(draw: Draw, checkpoint: string): P;
  prompt(params: P): string;
  solve(params: P, checkpoint: string): Script;
  check(params: P, observed: Observed): Finding;
}

export interface Task {
  id: ScenarioId;
  band: Band;
  prompt: string;
  params: Params;
}
