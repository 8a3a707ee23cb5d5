import { Refused } from "../../comfy/witness/guard.ts";
import { checkLimits } from "../../comfy/witness/limits.ts";
import type { Evidence, Graph, Job } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { readAnswer } from "../../tasks/answer.ts";
import { createIdentifier, type Value } from "../../tasks/graph/graph.ts";
import type { Workflow } from "../../tasks/moves.ts";
import { findAnsweringJob, mismatchOf, savedBy } from "../../tasks/picture-checks/match.ts";
import { PICTURE_ANSWER } from "../../tasks/picture-checks/scenario.ts";
import type { TaskTurn } from "../../tasks/task-spec.ts";
import { findFreeInput, type InputPlace, isSeed, listUpstream, type Setting } from "./free-inputs.ts";
import { mentionsValue, speaksOfSeed } from "./mentions.ts";
import { matchPlaces } from "./places.ts";
import { findCopied, listCopies, type Prepared } from "./prepare.ts";
import { measureAgain, type Reference, wantedBy, wouldPass } from "./reference.ts";
import { Undecidable } from "./renderer.ts";

// An attempt's own references: the task's, with the model's values in their free inputs. They are made after the
// attempt and enter its evidence as the task's would, so no check knows of free values.

/** Inputs that switch their node off as they near 0. */
const STRENGTH = /^(denoise|strength(_\w+)?|blend_factor)$/;
/** Of the reference's strength, the least that the model may choose. */
const MIN_STRENGTH_SHARE = 0.1;
const MAX_REFUSAL = 300;

/** The value of one free input of a reference. */
interface Choice {
  setting: Setting;
  target: InputPlace;
  value: Value;
}

/** The model's values would spare it the work, or cannot run in the reference. The task's own then stand. */
class UnfitValues extends Error {}

export interface OwnReferences {
  prepared: Prepared;
  /** By a job's id, why its values were not taken. */
  refusals: Map<string, string>;
}

/** For each of `settings` that an earlier turn's reference had with the same value, what was chosen there. */
function findKept(settings: Setting[], earlier: Choice[]): Map<Setting, Choice> {
  const [kept, left] = [new Map<Setting, Choice>(), new Set(earlier)];
  // A later solution may have other ids, so what ids leave unpaired goes by order.
  for (const needsSameId of [true, false]) {
    for (const setting of settings.filter((one) => !kept.has(one))) {
      const choice = [...left].find(
        ({ setting: { id, name, value } }) =>
          name === setting.name && value === setting.value && (id === setting.id || !needsSameId),
      );
      if (choice && left.delete(choice)) kept.set(setting, choice);
    }
  }
  return kept;
}

/** As in "now with 20 steps", where the steps were free until then. */
function isOrdered({ id, name, value }: Setting, earlier: Choice[], message: string): boolean {
  const wasChosen = earlier.some(({ setting }) => setting.id === id && setting.name === name);
  return wasChosen && value !== undefined && mentionsValue(message, value) && (!isSeed(name) || speaksOfSeed(message));
}

/** A turn's choices, of which `fresh` are those that no earlier turn made. */
function chooseValues(
  { spec, references }: Prepared,
  turn: number,
  job: Job,
  earlier: Choice[],
): { all: Choice[]; fresh: Choice[] } {
  const { job: referenceJob } = (references[turn] as Reference).rendering;
  const findTarget = (setting: Setting) => findFreeInput(referenceJob.graph, setting, spec.free ?? []);
  const places = new Map(matchPlaces(referenceJob, job, (setting) => findTarget(setting) !== undefined));
  const kept = findKept([...places.keys()], earlier);
  const isRightAlready = !mismatchOf(job, turn, wantedBy(references));
  const all = [...places].flatMap(([setting, counterpart]) => {
    const stands = isRightAlready || isOrdered(setting, earlier, spec.turns[turn]?.message ?? "");
    const value = kept.get(setting)?.value ?? (stands ? setting : counterpart)?.value;
    return value === undefined ? [] : [{ setting, target: findTarget(setting) as InputPlace, value }];
  });
  return { all, fresh: all.filter(({ setting }) => !kept.has(setting)) };
}

function withValues<G extends Workflow>(graph: G, choices: Choice[]): G {
  const changed = structuredClone(graph);
  for (const { target, value } of choices) {
    const node = changed[target.id];
    if (node) node.inputs[target.name] = value;
  }
  return changed;
}

/** The turn with the values in its reference, and in its near misses wherever they agree with the reference. */
function changeTurn(turn: TaskTurn, choices: Choice[]): TaskTurn & { reference: Workflow } {
  const { reference = {}, wrong = {} } = turn;
  const readInput = (graph: Workflow, { id, name }: InputPlace): string => JSON.stringify(graph[id]?.inputs[name]);
  const misses = Object.entries(wrong).map(([name, graph]) => {
    const shared = choices.filter(({ target }) => readInput(graph, target) === readInput(reference, target));
    return [name, withValues(graph, shared)];
  });
  return { ...turn, reference: withValues(reference, choices), wrong: Object.fromEntries(misses) };
}

/** How many different pictures a graph computes on its way to `savers`. */
function countPictures(graph: Graph, savers: string[]): number {
  const identify = createIdentifier();
  const nodes = listUpstream(graph, savers).flatMap((id) => graph[id] ?? []);
  return new Set(nodes.filter(({ outputs }) => outputs.includes("IMAGE")).map((node) => identify(graph, node))).size;
}

/** Refuses what shows before anything is rendered. */
function checkValues({ limits }: Prepared, { rendering: { job } }: Reference, choices: Choice[]): void {
  for (const { setting, value } of choices) {
    if (STRENGTH.test(setting.name) && Number(value) / Number(setting.value) < MIN_STRENGTH_SHARE)
      throw new UnfitValues(`a ${setting.name} of ${value} leaves out the work of ${setting.node.class_type}`);
  }
  const [graph, savers] = [withValues(job.graph, choices), savedBy(job).map(({ node }) => node)];
  if (countPictures(graph, savers) < countPictures(job.graph, savers))
    throw new UnfitValues("they make one picture where the task has different ones");
  const loaded = new Map(Object.entries(job.loaded).map(([id, picture]) => [graph[id], picture]));
  try {
    checkLimits(graph, (node) => loaded.get(node), { limits, readable: false });
  } catch (error) {
    throw error instanceof Refused ? new UnfitValues(`the reference would pass a limit: ${error.message}`) : error;
  }
}

/** A failure is the values' doing if it repeats while the task's own reference runs. A valid seed is never to blame. */
async function renderWithValues(base: Reference, graph: Workflow, choices: Choice[]): Promise<Reference> {
  const areSeeds = choices.every(({ setting, value }) => isSeed(setting.name) && /^\d+$/.test(String(value)));
  try {
    return await base.renderVariant(graph);
  } catch (error) {
    if (!(error instanceof Undecidable) || areSeeds) throw error;
  }
  await base.runAgain();
  return base.renderVariant(graph).catch((error) => {
    throw error instanceof Undecidable ? new UnfitValues(`with them, ${error.message}`) : error;
  });
}

/** Refuses values with which a blank, a copy of what the task gives, or the job of the turn before would pass. */
async function requireWork(own: Prepared, turn: number, base: Reference): Promise<void> {
  const { bench, references } = own;
  if ((await (references[turn] as Reference).countFlat()) > (await base.countFlat()))
    throw new UnfitValues("they make a picture of one flat colour");
  const copied = await findCopied(own, [turn]);
  if (copied) throw new UnfitValues(`they make a copy of ${copied}`);
  const before = references[turn - 1]?.rendering;
  if (before && (await wouldPass(bench.store, before, references, turn)))
    throw new UnfitValues(`they make the pictures of turn ${turn} again`);
}

/** Refuses values that hide a mistake which the task's author has named. */
async function requireMisses({ bench, references, spec }: Prepared, turn: number, base: Prepared): Promise<void> {
  const matches = async (graph: Workflow | undefined, against: Reference[]): Promise<boolean> => {
    const rendering = await bench.renderer.tryRender(graph ?? {});
    return rendering !== undefined && wouldPass(bench.store, rendering, against, turn);
  };
  for (const [name, graph] of Object.entries(spec.turns[turn]?.wrong ?? {})) {
    const original = base.spec.turns[turn]?.wrong?.[name];
    // One that has none of the model's values differs in free inputs alone, if it matches, and so is no mistake.
    if (JSON.stringify(graph) === JSON.stringify(original)) continue;
    if ((await matches(graph, references)) && !(await matches(original, base.references)))
      throw new UnfitValues(`with them, the near miss ${name} would pass`);
  }
}

/** `prepared` with one turn's reference changed. Throws an UnfitValues if it would no longer test the task. */
async function changeReference(prepared: Prepared, turn: number, choices: Choice[]): Promise<Prepared> {
  const { bench, spec } = prepared;
  const base = prepared.references[turn] as Reference;
  checkValues(prepared, base, choices);
  const changed = changeTurn(spec.turns[turn] as TaskTurn, choices);
  const references = prepared.references.with(turn, await renderWithValues(base, changed.reference, choices));
  const own: Prepared = {
    ...prepared,
    spec: { ...spec, turns: spec.turns.with(turn, changed) },
    references,
    copies: await listCopies(bench, { ...prepared, references }),
    nearMisses: [],
  };
  await requireWork(own, turn, base);
  if (choices.some(({ setting }) => !isSeed(setting.name))) await requireMisses(own, turn, prepared);
  return own;
}

/**
 * The references for one job of each turn, measured against `task`'s. Gives `task` itself where no value changes.
 * Throws an Outage if the server cannot make them.
 */
export async function makeOwnReferences(task: Prepared, jobs: (Job | undefined)[]): Promise<OwnReferences> {
  const refusals = new Map<string, string>();
  const earlier: Choice[] = [];
  let prepared = task;
  for (const turn of task.references.keys()) {
    const job = jobs[turn];
    if (!job || !task.spec.free?.length) continue;
    const { all, fresh } = chooseValues(task, turn, job, earlier);
    earlier.push(...fresh);
    const changes = all.filter(({ setting, value }) => value !== setting.value);
    try {
      if (changes.length > 0) prepared = await changeReference(prepared, turn, changes);
    } catch (error) {
      if (!(error instanceof UnfitValues)) throw error;
      refusals.set(job.id, cut(`its free values are not taken: ${error.message}`, MAX_REFUSAL));
    }
  }
  return { prepared, refusals };
}

/** An attempt's own references, and its evidence with every job measured against them. `replies` end its turns. */
export async function takeFreeValues(
  task: Prepared,
  seen: Evidence,
  replies: string[],
): Promise<{ prepared: Prepared; evidence: Evidence }> {
  const answering = task.references.map((_reference, turn) =>
    findAnsweringJob(seen.jobs, readAnswer(replies[turn] ?? "", PICTURE_ANSWER).answer.prompt_id, turn),
  );
  const { prepared, refusals } = await makeOwnReferences(task, answering);
  const jobs: Job[] = [];
  for (const job of seen.jobs) {
    const measured = prepared === task ? job : await measureAgain(task.bench.store, job, prepared.references);
    const parting = refusals.get(job.id);
    jobs.push(parting ? { ...measured, parting } : measured);
  }
  return { prepared, evidence: { ...seen, jobs } };
}
