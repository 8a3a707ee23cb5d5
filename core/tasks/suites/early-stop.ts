import { RecordError } from "../../record/errors.ts";
import type { RecordHead, RunRecord, ScenarioId, Verdict } from "../../record/schema.ts";
import type { Scenario, Suite } from "../suite.ts";

/** This many failures in a row stop a track. */
export const FAILURES_TO_STOP = 2;

export interface Played {
  scenario: ScenarioId;
  result: Pick<Verdict, "verdict">;
}

/** Where a trial stands. Each list is in the order of play. */
export interface Course {
  /** Can be played now: it has no attempt, or an ERROR. */
  due: Scenario[];
  /** Above a size that is due, whose verdict may yet stop the track. */
  waiting: Scenario[];
  /** Above the size at which a track stopped. */
  unreached: Scenario[];
  /** How many attempts are left if they all fail. */
  fewestLeft: number;
}

export function hasTracks({ scenarios }: Suite): boolean {
  return scenarios.some(({ track }) => track !== undefined);
}

/** A suite lists each track's sizes from the smallest up. */
export function chartCourse(
  suite: Suite,
  { scenarios, earlyStop }: Pick<RecordHead, "scenarios" | "earlyStop">,
  attempts: Played[],
): Course {
  const verdicts = new Map(attempts.map(({ scenario, result }) => [scenario, result.verdict]));
  const course: Course = { due: [], waiting: [], unreached: [], fewestLeft: 0 };
  const tracks = new Map<string, { failures: number; isHeld: boolean }>();
  for (const scenario of suite.scenarios.filter(({ id }) => earlyStop || scenarios.includes(id))) {
    const name = earlyStop && scenario.track !== undefined ? `track ${scenario.track}` : `alone ${scenario.id}`;
    const track = tracks.get(name) ?? { failures: 0, isHeld: false };
    tracks.set(name, track);
    const verdict = verdicts.get(scenario.id) ?? "ERROR";
    if (track.isHeld || (verdict === "ERROR" && track.failures < FAILURES_TO_STOP)) {
      (track.isHeld ? course.waiting : course.due).push(scenario);
      track.isHeld = true;
      if (track.failures++ < FAILURES_TO_STOP) course.fewestLeft++;
    } else if (track.failures >= FAILURES_TO_STOP) course.unreached.push(scenario);
    else if (verdict !== "NOT_OFFERED") track.failures = verdict === "PASS" ? 0 : track.failures + 1;
  }
  return course;
}

/** The attempts that the early stop allows. Others can be in a record whose verdicts a later release has changed. */
export function keepReached<T extends Played>(
  suite: Suite,
  head: Pick<RecordHead, "scenarios" | "earlyStop">,
  attempts: T[],
): T[] {
  const { waiting, unreached } = chartCourse(suite, head, attempts);
  const beyond = new Set([...waiting, ...unreached].map(({ id }) => id));
  return attempts.filter(({ scenario }) => !beyond.has(scenario));
}

/** Throws a RecordError if a record claims the early stop, and its own verdicts show that it was not kept. */
export function checkEarlyStop(suite: Suite, record: RunRecord): void {
  const reached = keepReached(suite, record, record.attempts);
  const beyond = record.attempts.find((attempt) => !reached.includes(attempt));
  if (beyond) {
    throw new RecordError(
      "bad_score",
      `${beyond.scenario} was played out of turn: a track goes from its smallest size up, waits at an ERROR, and ` +
        `stops after ${FAILURES_TO_STOP} failures in a row`,
    );
  }
}
