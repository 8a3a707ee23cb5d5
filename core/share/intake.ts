import { z } from "zod";
import { labelOf, type Suite } from "../tasks/suite.ts";
import { DEFAULT_SUITE, FIRST_SUITE, versionsOf } from "../tasks/suites/catalog.ts";
import { suiteFields } from "../tasks/suites/rescore.ts";

/** A hub's /healthz. One of the first release has no `suites`: its `suiteVersions` are the ladder's. */
export const Health = z.object({
  recordVersions: z.array(z.number()),
  suiteVersions: z.array(z.number()),
  suites: z.array(z.string()).optional(),
});

/** What a hub takes, as far as it could be asked. */
export interface Intake {
  /** The newest version of the default suite that it takes. */
  newestSuite: string | undefined;
  /** Why it would not take this release's records of a suite, if it would not. */
  objectionTo(suite: Suite, isAgent?: boolean): string | undefined;
}

export function intakeOf({ recordVersions, suiteVersions, suites }: z.infer<typeof Health>): Intake {
  const labels = suites ?? suiteVersions.map((version) => labelOf({ name: FIRST_SUITE.name, version }));
  const takes = (suite: Suite, isAgent = false): boolean =>
    (suite.manifest !== undefined || labels.includes(labelOf(suite))) &&
    recordVersions.includes(suiteFields(suite, isAgent).recordVersion);
  const newest = versionsOf(DEFAULT_SUITE.name).find((suite) => takes(suite));
  return {
    newestSuite: newest && labelOf(newest),
    objectionTo(suite, isAgent) {
      if (takes(suite, isAgent)) return undefined;
      return (
        `The hub takes record versions ${recordVersions.join(", ")} and the suites ${labels.join(", ")}, and this run ` +
        `writes version ${suiteFields(suite, isAgent).recordVersion} records of ${labelOf(suite)}. It will refuse the upload until the two match.`
      );
    },
  };
}

export function unknownIntake(doubt: string): Intake {
  return { newestSuite: undefined, objectionTo: () => doubt };
}
