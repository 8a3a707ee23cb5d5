import { markedScenarios } from "../../../core/ranking/board.ts";
import { groupBy, sum } from "../../../core/ranking/stats.ts";
import {
  byWeight,
  describeTool,
  isMarked,
  type Sighting,
  type Suspect,
  suspectOf,
} from "../../../core/ranking/suspects.ts";
import { findTooHard, strongestOf, type TooHard } from "../../../core/ranking/too-hard.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { cut, fileNameOf } from "../../../core/record/text.ts";
import { namesApart } from "../../../core/report/distinctions.ts";
import type { Hub } from "../hub.ts";
import type { Finding, Owner, SuspectsView, SuspectView } from "../pages/site.ts";
import { readToolDescriptions } from "../store/cohorts.ts";
import type { HubRow } from "../store/figures.ts";
import type { Selection } from "../store/rows.ts";
import { type OwnerReport, readToolUses, type ToolUse, type ToolUses } from "../store/tool-use.ts";
import { readModels } from "../store/trials.ts";
import { loadLeaders } from "./rows.ts";

/** By rate, from the owners other than the chief one. An owner can invent the attempts that a rate is set against. */
const MIN_OTHERS_FAILURES = 3;
const MAX_SUSPECTS = 20;
const MAX_OF_ONE_OWNER = 3;
const MAX_TRANSCRIPTS = 5;
const MAX_DESCRIPTION = 20_000;

interface HubSuspect extends Finding<Suspect> {
  /** `id` is the submission's. */
  transcripts: { id: string; model: string; url: string }[];
}

function nameOwner({ key, name }: Owner): Finding<object> {
  return { owner: key, ownerName: name };
}

/** Each owner's first, then each one's second. */
function pickTranscripts({ scenario, reports }: ToolUse): HubSuspect["transcripts"] {
  const examples = reports.flatMap((report) => report.examples.map((example, turn) => ({ ...example, turn })));
  return examples
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MAX_TRANSCRIPTS)
    .map(({ id, name }) => ({ id, model: name, url: `/submissions/${id}#${fileNameOf(scenario)}` }));
}

function toSighting(use: ToolUse, { attempts, areHelpers }: ToolUses): Sighting {
  const { scenario, tool, failed, passed, owners, reports } = use;
  const { failed: allFailed = 0, passed: allPassed = 0 } = attempts.find((at) => at.scenario === scenario) ?? {};
  const elsewhere = {
    failed: { hits: use.failedAnywhere - failed, of: sum(attempts.map((at) => at.failed)) - allFailed },
    passed: { hits: use.passedAnywhere - passed, of: sum(attempts.map((at) => at.passed)) - allPassed },
  };
  const models = reports.flatMap(({ examples }) => examples);
  return { scenario, tool, helper: areHelpers, failed, passed, allFailed, allPassed, owners, elsewhere, models };
}

function findChiefOwner(reports: OwnerReport[]): Pick<OwnerReport, "owner" | "failed"> | undefined {
  const owners = groupBy(reports, ({ owner }) => owner.key);
  const totals = owners.map((own) => ({ owner: own[0].owner, failed: sum(own.map(({ failed }) => failed)) }));
  return totals.sort((a, b) => b.failed - a.failed)[0];
}

/**
 * The sighting with one owner's failures counted as no more than all the others'. Otherwise anybody could take another
 * owner's one stray failure, and add to it until the rate is beyond chance.
 */
function capChiefFailures(sighting: Sighting, chiefsFailures: number): Sighting {
  const excess = Math.max(0, 2 * chiefsFailures - sighting.failed);
  return { ...sighting, failed: sighting.failed - excess, allFailed: sighting.allFailed - excess };
}

/** A suspect takes two owners. What one alone has seen marks nothing, and is listed as theirs. */
function judgeToolUses(uses: ToolUses): HubSuspect[] {
  const tested = Math.max(uses.shared, uses.candidates.length);
  return uses.candidates.flatMap((use) => {
    const sighting = toSighting(use, uses);
    const [suspect, chief] = [suspectOf(sighting, tested), findChiefOwner(use.reports)];
    if (!suspect || !chief) return [];
    const withExamples = { ...suspect, transcripts: pickTranscripts(use) };
    const others = use.failed - chief.failed;
    const holdsRate =
      others >= MIN_OTHERS_FAILURES && suspectOf(capChiefFailures(sighting, chief.failed), tested)?.byRate;
    const byRate = suspect.byRate && Boolean(holdsRate);
    if (others > 0 && (suspect.byRule || byRate))
      return { ...withExamples, byRate, marked: isMarked({ ...suspect, byRate }) };
    return suspect.marked ? { ...withExamples, marked: false, ...nameOwner(chief.owner) } : [];
  });
}

function judgeTooHard(leaders: HubRow[], cohort: Cohort): Finding<TooHard>[] {
  const strongest = strongestOf(leaders);
  return findTooHard(leaders, cohort).flatMap((hard) => {
    const place = cohort.scenarios.indexOf(hard.scenario);
    const [first, ...others] = strongest.flatMap(({ stumped }) => stumped[place] ?? []);
    if (!first) return [];
    return others.some(({ key }) => key !== first.key) ? hard : { ...hard, ...nameOwner(first) };
  });
}

async function loadFindings(
  hub: Hub,
  cohort: Cohort,
  { trust }: Selection,
): Promise<{ suspects: HubSuspect[]; tooHard: Finding<TooHard>[] }> {
  return hub.cache.getOrLoad(`findings ${cohort.key} ${trust}`, async () => {
    const [wrong, helpers, leaders] = await Promise.all([
      readToolUses(hub.db(), cohort.key, "wrong", trust),
      readToolUses(hub.db(), cohort.key, "helper", trust),
      loadLeaders(hub, cohort, { trust }),
    ]);
    return { suspects: [wrong, helpers].flatMap(judgeToolUses).sort(byWeight), tooHard: judgeTooHard(leaders, cohort) };
  });
}

export async function loadMarkedScenarios(hub: Hub, cohort: Cohort, selection: Selection): Promise<ScenarioId[]> {
  const { suspects, tooHard } = await loadFindings(hub, cohort, selection);
  return markedScenarios({ suspects, tooHard: tooHard.filter(({ owner }) => !owner) });
}

/** A cohort's first suspects, then a few of each owner's own, each with its tool's description. */
export async function loadSuspects(hub: Hub, cohort: Cohort | undefined, selection: Selection): Promise<SuspectsView> {
  if (!cohort) return { suspects: [], tooHard: [] };
  return hub.cache.getOrLoad(`evidence ${cohort.key} ${selection.trust}`, async () => {
    const { suspects, tooHard } = await loadFindings(hub, cohort, selection);
    const descriptions = await readToolDescriptions(hub.db(), cohort.key);
    const shared = suspects.filter(({ owner }) => !owner);
    const lone = groupBy(suspects, ({ owner = "" }) => owner).flatMap((own) =>
      own[0].owner ? own.slice(0, MAX_OF_ONE_OWNER) : [],
    );
    const described = [...shared.slice(0, MAX_SUSPECTS), ...lone.slice(0, MAX_SUSPECTS)].map((suspect) => {
      const description = describeTool(suspect.tool, descriptions, cohort);
      return { ...suspect, description: description && cut(description, MAX_DESCRIPTION) };
    });
    return { suspects: described, tooHard };
  });
}

/** The same for a page, where each attempt's model is told from its namesakes. */
export async function loadSuspectsApart(
  hub: Hub,
  cohort: Cohort | undefined,
  selection: Selection,
): Promise<SuspectsView> {
  const { suspects, tooHard } = await loadSuspects(hub, cohort, selection);
  const ids = suspects.flatMap(({ transcripts }) => transcripts.map(({ id }) => id));
  const rows = await readModels(hub.db(), ids);
  const nameOf = namesApart([...rows.values()]);
  const tellApart = ({ id, model }: SuspectView["transcripts"][number]): SuspectView["transcripts"][number] => {
    const row = rows.get(id);
    return { id, model: row ? nameOf(row) : model };
  };
  return {
    suspects: suspects.map((suspect) => ({ ...suspect, transcripts: suspect.transcripts.map(tellApart) })),
    tooHard,
  };
}
