import { randomUUID } from "node:crypto";
import { isOffered } from "../../record/profile.ts";
import { SetupError } from "../../system/errors.ts";
import { isPictureSuite, labelOf } from "../../tasks/suite.ts";
import { testSplitOf } from "../../tasks/suites/catalog.ts";
import type { Environment, Typed } from "../options.ts";
import { createRunContext } from "../run.ts";
import { parseSettings, type Settings } from "../settings.ts";
import { type ComfyTarget, tryCheckpoint } from "../target.ts";
import { RecentReferences } from "./recent-references.ts";
import type { TrainingContext } from "./session.ts";

/** A suite folder is its owner's to train on. A built-in suite's test tasks are served only when they are asked for. */
export function parseTrainingSettings(typed: Typed, env: Environment): Settings {
  // Thousands of episodes must not fall on the public registry unasked.
  const given = { suite: "horizon", "registry-url": "sandbox", ...typed };
  const settings = parseSettings(given, env);
  const { suite } = settings;
  if (typed.split || suite.folder) return settings;
  if (testSplitOf(suite).training) return parseSettings({ ...given, split: "train" }, env);
  throw new SetupError(
    `${labelOf(suite)} has no training split, and a model that is trained on its tasks cannot be measured by them. ` +
      "To serve them all the same, pass --split test.",
  );
}

export async function createTrainingContext(
  target: ComfyTarget,
  settings: Settings,
  signal: AbortSignal,
): Promise<TrainingContext> {
  // Episodes run side by side.
  const context = await createRunContext(target, { ...settings, concurrency: Number.POSITIVE_INFINITY }, { signal });
  const { suite, surface, withheld } = context;
  const unplayable = suite.scenarios.filter(({ id }) => !isOffered(surface.info.profile, id));
  const refused = new Map(
    unplayable.map(({ id }) => [id, withheld.get(id) ?? `${surface.info.name} has no tools for it`]),
  );
  const scenarios = settings.scenarios.filter(({ id }) => !refused.has(id));
  if (scenarios.length === 0) {
    const reasons = new Set(settings.scenarios.map(({ id }) => refused.get(id)));
    throw new SetupError(`No task can be played: ${[...reasons].join("; ")}.`);
  }
  if (!isPictureSuite(suite)) await tryCheckpoint(target, randomUUID(), signal);
  return { context, references: new RecentReferences(context), scenarios, refused };
}
