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

/** The tools outside the scenario's family and the profile's general helpers. */
export function wrongTools(profile: Profile, scenario: ScenarioId, tools: string[]): string[] {
  const right = new Set([...familyOf(profile, scenario), ...profile.helpers].map((item) => item.split(":")[0]));
  return tools.filter((tool) => !right.has(tool));
}
