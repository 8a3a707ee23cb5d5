import pLimit from "p-limit";
import { SystemStats } from "../comfy/client.ts";
import { stopAtLogin } from "../comfy/login.ts";
import { ProviderError } from "../models/failures.ts";
import { CannotPlay } from "../players/ask.ts";
import { Stop } from "../players/budget.ts";
import { cannotTakeTools, type Skipped } from "../players/connect.ts";
import type { RunContext } from "../players/context.ts";
import { type Player, playAttempt } from "../players/play.ts";
import { messageOf } from "../record/errors.ts";
import { mapStrings } from "../record/json.ts";
import type { Attempt, ScenarioId } from "../record/schema.ts";
import { plural } from "../record/text.ts";
import type { Journal } from "../store/results/journal.ts";
import { drawTask, type Scenario, scenarioOf } from "../tasks/suite.ts";
import { FAILURES_TO_STOP } from "../tasks/suites/early-stop.ts";
import type { Assignment } from "./plan.ts";

/** After this many ERRORs in a row, a model's other attempts are left for `--resume`. */
const MAX_ERRORS_IN_A_ROW = 3;

export interface Place {
  model: string;
  seed: number;
  scenario: ScenarioId;
}

export interface Progress {
  say(line: string): void;
  warn(line: string): void;
  /** Told again whenever the count changes. With the early stop, as few as `fewest` of the `attempts` may be played. */
  planned(attempts: number, fewest?: number): void;
  started(place: Place): void;
  /** Without an attempt, it was dropped. */
  ended(place: Place, attempt?: Attempt): void;
}

export interface Played {
  skipped: Skipped[];
  /** Why models could not play as they are set up. */
  refusals: CannotPlay[];
  /** What ended the run early, if anything did. */
  failure?: unknown;
}

/** Plays the planned trials. A trial's attempts go in order; trials of hosted models may go side by side. */
export async function playAll(
  context: RunContext,
  assignments: Assignment[],
  { concurrency, progress }: { concurrency: number; progress: Progress },
): Promise<Played> {
  const played: Played = { skipped: [], refusals: [] };
  const errorsInARow = new Map<Player, number>();
  const isOut = (model: Player): boolean =>
    "failure" in played || context.signal.aborted || (errorsInARow.get(model) ?? 0) >= MAX_ERRORS_IN_A_ROW;
  const fail = (error: unknown): void => {
    played.failure ??= context.signal.aborted ? context.signal.reason : error;
  };

  const journals = assignments.flatMap((assignment) => assignment.journals);
  /** What this run has played of each trial. An ERROR is due still, but only for the next run. */
  const tried = new Map(journals.map((journal) => [journal, new Set<ScenarioId>()]));
  const listDue = (journal: Journal): Scenario[] => journal.course.due.filter(({ id }) => !tried.get(journal)?.has(id));

  function countPlanned(): void {
    let [most, fewest] = [0, 0];
    for (const [journal, done] of tried) {
      const due = listDue(journal);
      const waiting = journal.course.waiting.filter(({ track }) => due.some((scenario) => scenario.track === track));
      most += done.size + due.length + waiting.length;
      fewest += done.size + Math.min(journal.course.fewestLeft, due.length + waiting.length);
    }
    progress.planned(most, fewest);
  }

  async function playOne(model: Player, journal: Journal, scenario: Scenario): Promise<void> {
    // No model time is spent on a task that cannot be done.
    await context.services.comfy.get("/system_stats", SystemStats).catch((error) => {
      stopAtLogin(error);
      throw new Stop(messageOf(error));
    });
    const { id, seed } = journal.head;
    const { name } = journal.head.model;
    const place = { model: name, seed, scenario: scenario.id };
    // The journal may know a suite folder by its manifest alone.
    const task = drawTask(context.suite, scenarioOf(context.suite, scenario.id) ?? scenario, seed, context.checkpoint);
    await journal.begin();
    progress.started(place);
    let attempt: Attempt | undefined;
    try {
      attempt = await playAttempt(context, model, task, id);
      await journal.add(attempt, mapStrings(model.info(), context.redact));
      tried.get(journal)?.add(scenario.id);
      if (journal.head.earlyStop) countPlanned();
    } finally {
      progress.ended(place, attempt);
    }
    const stopped = journal.course.unreached.filter(({ track }) => track === scenario.track);
    if (stopped.length > 0) {
      progress.say(
        `${name} seed ${seed}: ${scenario.track} stops after ${FAILURES_TO_STOP} failures in a row, with ` +
          `${plural(stopped.length, "size")} not reached.`,
      );
    }
    // It cost the model nothing, and says nothing of the next task.
    if (context.references.isUndecidable(task)) return;
    const errors = attempt.result.verdict === "ERROR" ? (errorsInARow.get(model) ?? 0) + 1 : 0;
    errorsInARow.set(model, errors);
    if (errors === MAX_ERRORS_IN_A_ROW)
      progress.warn(`${name}: ${errors} attempts in a row ended in ERROR, so its others are left for --resume.`);
  }

  async function playTrial(model: Player, journal: Journal): Promise<void> {
    try {
      while (!isOut(model) && !journal.isTakenOver) {
        const [scenario] = listDue(journal);
        if (!scenario) break;
        await playOne(model, journal, scenario);
      }
    } catch (error) {
      if (!(error instanceof ProviderError || error instanceof CannotPlay)) fail(error);
      else if (!isOut(model)) {
        errorsInARow.set(model, Number.POSITIVE_INFINITY);
        if (error instanceof CannotPlay) played.refusals.push(error);
        else played.skipped.push(cannotTakeTools(journal.head.model.name, error));
      }
    }
    await journal.seal().catch(fail);
    // No --resume can finish a trial of a model that takes no tools.
    if (!played.failure && played.skipped.some((item) => item.model === journal.head.model.name))
      await journal.discard();
  }

  countPlanned();
  const limit = pLimit(concurrency);
  const playModel = ({ model, journals }: Assignment): Promise<unknown> =>
    Promise.all(journals.map((journal) => limit(playTrial, model, journal)));
  await Promise.all(assignments.filter(({ model }) => !model.unload).map(playModel));
  // Local models share one GPU: side by side, each would be timed waiting for the others.
  limit.concurrency = 1;
  for (const assignment of assignments.filter(({ model }) => model.unload)) {
    const willLoad = !isOut(assignment.model) && assignment.journals.length > 0;
    await playModel(assignment);
    if (willLoad) await assignment.model.unload?.();
  }
  if (context.signal.aborted) fail(context.signal.reason);
  return played;
}
