import type { Verdict } from "../../record/schema.ts";
import { MILESTONES } from "../../tasks/finding.ts";

/** Any job meets the early milestones, the given workflow too. Trainers compare tries, so a little is enough. */
const PER_MILESTONE = 0.01;
const FOR_SHARE = 0.6;
const FOR_RIGHT_RESULT = 0.2;

/** 1 for a PASS, under 0.9 for any other verdict, and null for an attempt that was not judged. */
export function rewardOf({ verdict, score, share, milestones = [] }: Verdict): number | null {
  if (score === null) return null;
  if (verdict === "PASS") return 1;
  // A milestone counts only after those before it, since a guess can be a true answer.
  const missed = milestones.findIndex(({ met }) => !met);
  const reached = missed < 0 ? milestones : milestones.slice(0, missed);
  const right = Number(reached.some(({ name }) => name === MILESTONES.right));
  const reward = PER_MILESTONE * reached.length + FOR_SHARE * (share ?? right) + FOR_RIGHT_RESULT * right;
  return Number(reward.toFixed(4));
}
