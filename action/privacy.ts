import { context } from "@actions/github";
import type { Gate } from "../core/ranking/gate.ts";
import type { Cohort } from "../core/ranking/trial.ts";
import { messageOf } from "../core/record/errors.ts";
import type { Progress } from "../core/run/schedule.ts";
import { SuiteFolderError } from "../core/run/settings.ts";
import type { IsShared } from "../core/share/private-suites.ts";
import type { Suite } from "../core/tasks/suite.ts";

// What a job may say of a suite folder that `share-suite` does not name.

export const LEFT_OUT = "A suite folder's results are left out, since `share-suite` does not name it.";

/** Anybody can read a public repository's logs, annotations and summaries. An event that does not say counts as one's. */
export function isJobPublic(): boolean {
  return context.payload.repository?.private !== true;
}

export function hidesTasks({ manifest, name }: Suite, isShared: IsShared): boolean {
  return manifest !== undefined && !isShared(name) && isJobPublic();
}

/** An error's message for the log, however the suite folder that it is about was chosen. */
export function describeFailure(error: unknown, isShared: IsShared): string {
  if (!(error instanceof SuiteFolderError) || isShared(error.suite) || !isJobPublic()) return messageOf(error);
  return (
    `The suite folder ${error.suite} cannot be read, or lacks one of \`scenarios\`. This log is public, so run ` +
    "`comfy-arena suite check` on it for the cause, or name it in `share-suite`."
  );
}

export function isPrivateCohort({ folder, suite }: Cohort, isShared: IsShared): boolean {
  return folder !== undefined && !isShared(suite ?? "");
}

/** A gate's findings name tasks, and a tool server's output may quote them. */
export function withoutFindings({ verdict }: Gate): Gate {
  return { verdict, findings: ["Its findings are left out, since `share-suite` does not name the suite folder."] };
}

/** Prints each attempt's verdict, but neither its task's name nor the reason. */
export function withoutTasks(progress: Progress): Progress {
  return {
    ...progress,
    started() {},
    ended: (place, attempt) =>
      progress.ended(
        { ...place, scenario: "(private)" },
        attempt && { ...attempt, result: { ...attempt.result, reason: "" } },
      ),
  };
}
