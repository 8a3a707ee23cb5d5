import { type Audit, auditTask, type Gap, type Trial } from "../pictures/audit.ts";
import { figure, plural } from "../record/text.ts";
import type { Commission } from "../scenarios/commission.ts";
import { distanceText, TOLERANCE } from "../scenarios/pictures/tolerance.ts";
import { drawTask, isPictureSuite, labelOf } from "../scenarios/suite.ts";
import { Outage, SetupError } from "../system/errors.ts";
import { beyondSandbox } from "./offer.ts";
import type { RunOptions } from "./run.ts";
import type { Settings } from "./settings.ts";
import { openComfyTarget } from "./target.ts";

type Measured = Trial & { gap: Gap };

function nearestMiss(trials: Trial[]): Measured | undefined {
  const measured = trials.filter((trial): trial is Measured => trial.gap !== undefined);
  return measured.sort((a, b) => a.gap.mean - b.gap.mean)[0];
}

function widest(gaps: Gap[]): Gap {
  return {
    largest: Math.max(0, ...gaps.map(({ largest }) => largest)),
    mean: Math.max(0, ...gaps.map(({ mean }) => mean)),
  };
}

function noiseOf({ drifts, right }: Audit): Gap {
  return widest([...drifts, ...right.flatMap(({ gap }) => gap ?? [])]);
}

function marginText({ name, gap }: Measured): string {
  return `margin ${figure(gap.mean / TOLERANCE.mean)}x (${name}: ${distanceText(gap)})`;
}

function summaryOf(audit: Audit, { lack }: Commission): string {
  const { drifts, right, wrong } = audit;
  const nearest = nearestMiss(wrong);
  const ran = wrong.filter(({ failure }) => !failure);
  const unmeasured =
    ran.length > 0 ? "margin: every near miss differs in size or number" : "margin unknown: no near miss in wrong/";
  const pictures = [
    `${plural(drifts.length, "reference")} repeated and ${plural(right.length, "right graph")} matched (${distanceText(noiseOf(audit))})`,
    nearest ? marginText(nearest) : unmeasured,
  ];
  const lacking =
    lack && `${lack.name} is missing, and ${lack.listing ? `the ${lack.listing}` : "any"} listing shows that`;
  return [...(drifts.length > 0 ? pictures : []), lacking].filter(Boolean).join("; ");
}

/** Tries a picture suite's own graphs on a server, and says each task's margin. True if every task can be decided. */
export async function checkSuite(settings: Settings, { progress, signal }: RunOptions): Promise<boolean> {
  const { suite, scenarios, seed: first = 1, trials } = settings;
  if (!isPictureSuite(suite))
    throw new SetupError(`${labelOf(suite)} has no references to check. \`doctor\` runs the oracle on it.`);
  const target = await openComfyTarget(settings);
  const audits: Audit[] = [];
  const misses: Trial[] = [];
  try {
    const withheld = await beyondSandbox(target, suite);
    progress.say(
      `Checking ${labelOf(suite)} on ${target.server.kind === "sandbox" ? "the sandbox, which is no proof" : target.server.gpu}. The tolerance is ${distanceText(TOLERANCE)}.`,
    );
    for (let seed = first; seed < first + trials; seed++) {
      for (const scenario of scenarios) {
        const place = trials > 1 ? `${scenario.id} (seed ${seed})` : scenario.id;
        const commission = drawTask(suite, scenario, seed, "").commission as Commission;
        const reason = withheld.get(scenario.id);
        const audit = reason
          ? { problems: [reason], drifts: [], right: [], wrong: [] }
          : await auditTask(target.services, commission, signal);
        audits.push(audit);
        misses.push(...audit.wrong.map((trial) => ({ ...trial, name: `${place} ${trial.name}` })));
        for (const problem of audit.problems) progress.say(`FAILED ${place}: ${problem}.`);
        if (audit.problems.length === 0) progress.say(`ok ${place}: ${summaryOf(audit, commission)}.`);
        for (const { name, failure } of audit.wrong)
          if (failure) progress.warn(`${place}: ${name} shows nothing, since ${failure}.`);
      }
    }
  } catch (error) {
    if (signal.aborted) throw signal.reason;
    throw error instanceof Outage
      ? new SetupError(`The check stopped: ${error.message}.`, { unavailable: true })
      : error;
  } finally {
    await target.close();
  }
  const decided = audits.filter(({ problems }) => problems.length === 0);
  const nearest = nearestMiss(misses);
  const count = (kind: "right" | "wrong"): number => audits.flatMap((audit) => audit[kind]).length;
  progress.say(
    `${decided.length} of ${plural(audits.length, "task")} can be decided, with ${plural(count("right"), "right graph")} and ${count("wrong")} wrong.`,
  );
  if (nearest)
    progress.say(`Widest noise: ${distanceText(widest(decided.map(noiseOf)))}. Smallest ${marginText(nearest)}.`);
  return decided.length === audits.length;
}
