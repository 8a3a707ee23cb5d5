import type { Milestone } from "../record/schema.ts";

/** The conditions that checks are made of, in the order in which an attempt meets them. */
export const MILESTONES = {
  called: "called a tool",
  read: "read the facts",
  refused: "met the refusal",
  submitted: "submitted a job",
  finished: "the job finished",
  right: "the result is right",
  answered: "the answer is true",
} as const;

export interface Finding {
  pass: boolean;
  /** Whether an attempt that does not pass is PARTIAL, where the check decides that itself. */
  partial?: boolean;
  /** Where a task asks for several things: the part of them that is right. */
  share?: number;
  reason: string;
  milestones?: Milestone[];
}

/** Why a condition does not hold. Undefined if it does. */
export type Problem = string | undefined;

/** A check's conditions. Scoring adds `called` to every check. */
export type Conditions = Partial<Record<Exclude<keyof typeof MILESTONES, "called">, Problem>>;

/** Passes, for the reason `success`, if no condition has a problem. Otherwise the first problem is the reason. */
export function findingOf(success: string, conditions: Conditions): Finding {
  const problems = new Map(Object.entries(conditions));
  const stated = Object.entries(MILESTONES).filter(([key]) => problems.has(key));
  const first = stated.map(([key]) => problems.get(key)).find((problem) => problem !== undefined);
  return {
    pass: first === undefined,
    reason: first ?? success,
    milestones: stated.map(([key, name]) => ({ name, met: problems.get(key) === undefined })),
  };
}

export function unless(holds: boolean, problem: string): Problem {
  return holds ? undefined : problem;
}

export function byMilestoneOrder(a: { name: string }, b: { name: string }): number {
  const names: string[] = Object.values(MILESTONES);
  return names.indexOf(a.name) - names.indexOf(b.name);
}
