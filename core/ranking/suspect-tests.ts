import { fisher, type Share } from "./stats.ts";

// Whether one tool's counts at one scenario say that it misleads models.

/** The chance that a field with no misleading tool raises any suspect by rate: once for wrong tools, once for helpers. */
const ALPHA = 0.01;
const MIN_SHARE_OF_FAILURES = 0.05;
const MIN_EXTRA_FAILURE = 0.2;
const MIN_FAILURE_WHEN_CHOSEN = 0.75;
/** How much more common a tool must be here than elsewhere. Helpers are common everywhere. */
const TIMES_AS_COMMON = { wrongTool: 3, helper: 2 };
/** The rule is for a few attempts, which can never show as much as a rate needs. */
const HELPER_RULE_ALPHA = 0.1;

export interface ToolCounts {
  /** Attempts at the scenario that reached for the tool, and all of them. */
  failed: number;
  passed: number;
  allFailed: number;
  allPassed: number;
  /** The same of the other scenarios' attempts. */
  elsewhere: { failed: Share; passed: Share };
}

export interface SuspectTests {
  /** Two or more models failed after choosing it, and no passing attempt used it. */
  byRule: boolean;
  /** Attempts that chose it fail, or gather at this scenario, beyond chance. */
  byRate: boolean;
}

function standsOut({ failed, allFailed }: ToolCounts, usual: Share, times: number): boolean {
  return failed / allFailed >= times * (usual.hits / (usual.of || 1));
}

function mostlyFails({ failed, passed }: ToolCounts): boolean {
  return failed / (failed + passed) >= MIN_FAILURE_WHEN_CHOSEN;
}

function isHighRate(counts: ToolCounts, alpha: number): boolean {
  const { failed, passed, allFailed, allPassed, elsewhere } = counts;
  if (failed < MIN_SHARE_OF_FAILURES * allFailed) return false;
  const chosen = { hits: failed, of: failed + passed };
  const others = { hits: allFailed - failed, of: allFailed + allPassed - chosen.of };
  const extra = failed / chosen.of - (others.of > 0 ? others.hits / others.of : 0);
  if (extra >= MIN_EXTRA_FAILURE && fisher(chosen, others) < alpha) return true;
  // Where most attempts fail anyway, a misleading tool adds few failures. It shows in how many more choose it here than elsewhere.
  const gathers = mostlyFails(counts) && extra > -0.1 && standsOut(counts, elsewhere.failed, TIMES_AS_COMMON.wrongTool);
  return gathers && fisher({ hits: failed, of: allFailed }, elsewhere.failed) < alpha;
}

/** `tested` is how many are tested together. */
export function testWrongTool(counts: ToolCounts, tested: number): SuspectTests {
  return { byRule: counts.passed === 0, byRate: isHighRate(counts, ALPHA / (2 * tested)) };
}

/**
 * Models are meant to use helpers, so more is asked. One that failing models call at every scenario is their habit, and
 * one that passing attempts call as often is a usual step of the task.
 */
export function testHelper(counts: ToolCounts, tested: number): SuspectTests {
  const { failed, passed, allFailed, allPassed, elsewhere } = counts;
  const isHabit = !standsOut(counts, elsewhere.failed, TIMES_AS_COMMON.helper);
  if (isHabit || !mostlyFails(counts)) return { byRule: false, byRate: false };

  const here = { hits: failed, of: allFailed };
  const passesHere = { hits: passed, of: allPassed };
  const allPasses = { hits: passed + elsewhere.passed.hits, of: allPassed + elsewhere.passed.of };
  const explainsMost = failed > allFailed / 2;
  // Where hardly anything passes, no pass could have shown that it is a usual step.
  const hasPasses = allPassed >= failed || elsewhere.passed.of > elsewhere.failed.of;
  return {
    byRule: passed === 0 && explainsMost && hasPasses && fisher(here, allPasses) < HELPER_RULE_ALPHA / tested,
    byRate: failed >= MIN_SHARE_OF_FAILURES * allFailed && fisher(here, passesHere) < ALPHA / tested,
  };
}
