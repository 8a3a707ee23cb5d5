import type { Call, Profile, ScenarioId, Turn } from "./schema.ts";

type Reach = Pick<Call, "tool" | "action">;

export function matches(patterns: readonly string[], call: Reach | undefined): boolean {
  if (!call || call.tool === null) return false;
  return patterns.includes(call.tool) || patterns.includes(`${call.tool}:${call.action}`);
}

export function familyOf({ families }: Profile, scenario: ScenarioId): string[] {
  return Object.hasOwn(families, scenario) ? (families[scenario] ?? []) : [];
}

export function isOffered(profile: Profile, scenario: ScenarioId): boolean {
  return familyOf(profile, scenario).length > 0;
}

export function callsOf(transcript: Turn[]): Call[] {
  return transcript.filter((turn) => turn.role === "tool");
}

/** Every tool reached for, also in failed calls and under names that do not exist. */
export function attemptedTools(transcript: Turn[]): string[] {
  return [...new Set(callsOf(transcript).flatMap((call) => (call.tool === null ? [] : [call.tool])))];
}

function toolsIn(patterns: string[]): Set<string | undefined> {
  return new Set(patterns.map((pattern) => pattern.split(":")[0]));
}

/** The tools outside the scenario's family and the profile's general helpers. */
export function wrongTools(profile: Profile, scenario: ScenarioId, tools: string[]): string[] {
  const right = toolsIn([...familyOf(profile, scenario), ...profile.helpers]);
  return tools.filter((tool) => !right.has(tool));
}

/**
 * The helpers that count for or against a suspect: those that an attempt passed with, or that it failed with while it called none of
 * the scenario's own tools. Once the right tool has failed, a helper is how a model looks for the cause.
 */
export function helperTools(profile: Profile, scenario: ScenarioId, tools: string[], hasPassed: boolean): string[] {
  const family = toolsIn(familyOf(profile, scenario));
  if (!hasPassed && tools.some((tool) => family.has(tool))) return [];
  const helpers = toolsIn(profile.helpers);
  return tools.filter((tool) => helpers.has(tool) && !family.has(tool));
}
