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
import { readToolDescriptions } from "../store/cohorts.ts";
import type { HubRow, Owner } from "../store/figures.ts";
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

interface SuspectWithExamples extends Suspect {
  /** `id` is the submission's. */
  transcripts: { id: string; model: string; url: string }[];
}

export interface DescribedSuspect extends SuspectWithExamples {
  /** Null for a tool that does not exist. */
  description: string | null;
}

export interface OwnerLabel {
  owner: string;
  ownerName: string;
}

/** A suspect takes two owners. What one alone has seen marks nothing, and is listed as theirs. */
export interface Findings<S = DescribedSuspect> {
  suspects: S[];
  tooHard: TooHard[];
  oneOwner: { suspects: (S & OwnerLabel)[]; tooHard: (TooHard & OwnerLabel)[] };
}

function nameOwner({ key, name }: Owner): OwnerLabel {
  return { owner: key, ownerName: name };
}

/** Each owner's first, then each one's second. */
function pickTranscripts({ scenario, reports }: ToolUse): SuspectWithExamples["transcripts"] {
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

function judgeToolUses(uses: ToolUses): {
  suspects: SuspectWithExamples[];
  lone: (SuspectWithExamples & OwnerLabel)[];
} {
  const { candidates, shared } = uses;
  const tested = Math.max(shared, candidates.length);
  const suspects: SuspectWithExamples[] = [];
  const lone: (SuspectWithExamples & OwnerLabel)[] = [];
  for (const use of candidates) {
    const sighting = toSighting(use, uses);
    const [suspect, chief] = [suspectOf(sighting, tested), findChiefOwner(use.reports)];
    if (!suspect || !chief) continue;
    const withExamples = { ...suspect, transcripts: pickTranscripts(use) };
    const others = use.failed - chief.failed;
    const holdsRate =
      others >= MIN_OTHERS_FAILURES && suspectOf(capChiefFailures(sighting, chief.failed), tested)?.byRate;
    const byRate = suspect.byRate && Boolean(holdsRate);
    if (others > 0 && (suspect.byRule || byRate))
      suspects.push({ ...withExamples, byRate, marked: isMarked({ ...suspect, byRate }) });
    else if (suspect.marked) lone.push({ ...withExamples, marked: false, ...nameOwner(chief.owner) });
  }
  return { suspects, lone };
}

function judgeTooHard(leaders: HubRow[], cohort: Cohort): { tooHard: TooHard[]; lone: (TooHard & OwnerLabel)[] } {
  const strongest = strongestOf(leaders);
  const tooHard: TooHard[] = [];
  const lone: (TooHard & OwnerLabel)[] = [];
  for (const hard of findTooHard(leaders, cohort)) {
    const place = cohort.scenarios.indexOf(hard.scenario);
    const [first, ...others] = strongest.flatMap(({ stumped }) => stumped[place] ?? []);
    if (others.some(({ key }) => key !== first?.key)) tooHard.push(hard);
    else if (first) lone.push({ ...hard, ...nameOwner(first) });
  }
  return { tooHard, lone };
}

async function loadFindings(hub: Hub, cohort: Cohort, { trust }: Selection): Promise<Findings<SuspectWithExamples>> {
  return hub.cache.getOrLoad(`findings ${cohort.key} ${trust}`, async () => {
    const [wrong, helpers, hard] = await Promise.all([
      readToolUses(hub.db(), cohort.key, "wrong", trust).then(judgeToolUses),
      readToolUses(hub.db(), cohort.key, "helper", trust).then(judgeToolUses),
      loadLeaders(hub, cohort, { trust }).then((leaders) => judgeTooHard(leaders, cohort)),
    ]);
    const byOwner = groupBy([...wrong.lone, ...helpers.lone].sort(byWeight), ({ owner }) => owner);
    return {
      suspects: [...wrong.suspects, ...helpers.suspects].sort(byWeight),
      tooHard: hard.tooHard,
      oneOwner: { suspects: byOwner.flatMap((own) => own.slice(0, MAX_OF_ONE_OWNER)), tooHard: hard.lone },
    };
  });
}

export async function loadMarkedScenarios(hub: Hub, cohort: Cohort, selection: Selection): Promise<ScenarioId[]> {
  return markedScenarios(await loadFindings(hub, cohort, selection));
}

/** A cohort's first suspects, each with its tool's description. */
export async function loadSuspects(hub: Hub, cohort: Cohort | undefined, selection: Selection): Promise<Findings> {
  if (!cohort) return { suspects: [], tooHard: [], oneOwner: { suspects: [], tooHard: [] } };
  return hub.cache.getOrLoad(`evidence ${cohort.key} ${selection.trust}`, async () => {
    const { suspects, tooHard, oneOwner } = await loadFindings(hub, cohort, selection);
    const descriptions = await readToolDescriptions(hub.db(), cohort.key);
    const described = <S extends Suspect>(some: S[]): (S & Pick<DescribedSuspect, "description">)[] =>
      some.slice(0, MAX_SUSPECTS).map((suspect) => {
        const description = describeTool(suspect.tool, descriptions, cohort);
        return { ...suspect, description: description === null ? null : cut(description, MAX_DESCRIPTION) };
      });
    return {
      suspects: described(suspects),
      tooHard,
      oneOwner: { ...oneOwner, suspects: described(oneOwner.suspects) },
    };
  });
}

/** The same for a page, where each attempt's model is told from its namesakes. */
export async function loadSuspectsApart(hub: Hub, cohort: Cohort, selection: Selection): Promise<Findings> {
  const { suspects, tooHard, oneOwner } = await loadSuspects(hub, cohort, selection);
  const ids = [...suspects, ...oneOwner.suspects].flatMap(({ transcripts }) => transcripts.map(({ id }) => id));
  const rows = await readModels(hub.db(), ids);
  const nameOf = namesApart([...rows.values()]);
  const tellApart = <S extends DescribedSuspect>(suspect: S): S => ({
    ...suspect,
    transcripts: suspect.transcripts.map((transcript) => {
      const row = rows.get(transcript.id);
      return row ? { ...transcript, model: nameOf(row) } : transcript;
    }),
  });
  return {
    suspects: suspects.map(tellApart),
    tooHard,
    oneOwner: { ...oneOwner, suspects: oneOwner.suspects.map(tellApart) },
  };
}
