import { z } from "zod";
import { conform, isObject } from "./json.ts";

// What earlier releases stored differently, and how it is read today. test/stored has a sample of each format.
//
// Records of versions 1 to 4 have today's shape, less some optional fields. Their number told what kind of suite and
// player they held, which the other fields tell too. Only version 1 names no suite.

/** The first release had one suite, and named it nowhere: not in a record, a folder.json or a hub's cohort. */
export const FIRST_SUITE_NAME = "ladder";
export const FIRST_SUITE_LABEL = "ladder@1";

/** What stands for a suite's label in the key of a cohort. The first release made its keys of the version alone. */
export function labelInKey(label: string): string | number {
  return label === FIRST_SUITE_LABEL ? 1 : label;
}

/** A version 1 profile listed tools by the ladder's scenarios. This is what the tools under each can do in any suite. */
const FAMILY_CAPABILITIES = new Map([
  ["health", "stats"],
  ["models", "models"],
  ["registry", "packs"],
  ["queue", "queue"],
  ["generate", "render"],
  ["precision", "render"],
  ["breakfix", "render"],
  ["provenance", "render"],
  ["multiout", "graph"],
  ["pipeline", "graph"],
]);

/** The first release took its scenarios from the original arena. */
export const FirstScenarioId = z.enum([...FAMILY_CAPABILITIES.keys()]);

const FirstProfile = z.looseObject({
  families: z.partialRecord(FirstScenarioId, z.array(z.string())),
});

export interface UpgradedProfile {
  /** In the current format, and not validated yet. */
  document: unknown;
  /** A version 1 profile's own lists. The ladder takes them as they are, so that its results keep their cohort. */
  ladderFamilies?: Record<string, string[]>;
}

/** Takes a profile file of any version, as JSON.parse gave it. Throws a RecordError for bad `families`. */
export function upgradeProfile(document: unknown): UpgradedProfile {
  if (!isObject(document) || document.profileVersion !== 1) return { document };
  const { families, ...rest } = conform(FirstProfile, document, "a version 1 profile");
  const capabilities: Record<string, string[]> = {};
  const ladderFamilies: Record<string, string[]> = {};
  for (const [family, capability] of FAMILY_CAPABILITIES) {
    const tools = families[family];
    if (!tools) continue;
    ladderFamilies[family] = tools;
    capabilities[capability] = [...new Set([...(capabilities[capability] ?? []), ...tools])];
  }
  return { document: { ...rest, profileVersion: 2, capabilities }, ladderFamilies };
}
