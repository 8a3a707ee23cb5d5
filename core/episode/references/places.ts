import { UNCOUNTED_INPUTS } from "../../comfy/witness/computation.ts";
import { memoized } from "../../record/memo.ts";
import type { Graph, Job } from "../../record/schema.ts";
import { isLink, nodeAt, pastSwitches, resolve } from "../../tasks/graph/graph.ts";
import { remembered } from "../../tasks/graph/memory.ts";
import { savedBy } from "../../tasks/picture-checks/match.ts";
import { commonName, isSeed, listSettings, listUpstream, type Setting } from "./free-inputs.ts";

// Which setting of a model's graph stands in the place of one of the reference's. A wrong pairing cannot pass a wrong
// job, since any value is allowed in a free input, and the pictures are still compared.

/** What went into a job's saved pictures. */
interface Outline {
  graph: Graph;
  savers: string[];
  settings: Setting[];
  /** The classes and fixed values that go into a node. */
  traits(id: string): Set<string>;
  /** The same of the nodes that it feeds, which tell apart nodes that nothing feeds. */
  surroundings(id: string): Set<string>;
}

function linkedId(graph: Graph, id: string, name: string): string | undefined {
  const input = pastSwitches(graph, nodeAt(graph, id)?.inputs[name]);
  return isLink(input) ? input[0] : undefined;
}

function outlineJob(job: Job, freeNames: Set<string>): Outline {
  const graph = remembered(job.graph);
  const savers = [...new Set(savedBy(job).map(({ node }) => node))];
  const ids = listUpstream(graph, savers);
  const collectTraits = (ends: string[]): Set<string> => {
    const traits = listSettings(graph, listUpstream(graph, ends))
      .filter(({ name }) => !UNCOUNTED_INPUTS.includes(name))
      .flatMap(({ node, name, value }) => [node.class_type, freeNames.has(commonName(name)) ? "" : `${name}=${value}`]);
    return new Set(traits);
  };
  const feeds = (source: string, id: string): boolean =>
    Object.keys(graph[id]?.inputs ?? {}).some((name) => linkedId(graph, id, name) === source);
  return {
    graph,
    savers,
    settings: listSettings(graph, ids),
    traits: memoized((id: string) => collectTraits([id])),
    surroundings: memoized((source: string) => collectTraits(ids.filter((id) => feeds(source, id)))),
  };
}

/** From 0 for sets that share nothing, to 1 for equal ones. */
function measureOverlap(one: Set<string>, other: Set<string>): number {
  const shared = [...one].filter((trait) => other.has(trait)).length;
  return shared / (one.size + other.size - shared || 1);
}

/**
 * Gives each of `wanted` one of `offered`, the best pairs first. `rate` gives figures in order of weight, or undefined
 * for no pair. One is given twice only where no other is left, as when a model shares a node that the reference repeats.
 */
function pairOff<T>(wanted: T[], offered: T[], rate: (one: T, other: T) => number[] | undefined): Map<T, T> {
  const rated = wanted.flatMap((one) =>
    offered.flatMap((other) => {
      const figures = rate(one, other);
      return figures ? [{ one, other, figures }] : [];
    }),
  );
  rated.sort((a, b) => b.figures.map((figure, at) => figure - (a.figures[at] ?? 0)).find(Boolean) ?? 0);
  const [pairs, taken] = [new Map<T, T>(), new Set<T>()];
  for (const { one, other } of rated) {
    if (pairs.has(one) || taken.has(other)) continue;
    pairs.set(one, other);
    taken.add(other);
  }
  for (const { one, other } of rated) if (!pairs.has(one)) pairs.set(one, other);
  return pairs;
}

/** For each of the reference's nodes, the model's that inputs of the same names lead to from the savers. */
function followLinks(reference: Outline, made: Outline): Map<string, string> {
  const pairs = pairOff(reference.savers, made.savers, (one, other) => [
    measureOverlap(reference.traits(one), made.traits(other)),
  ]);
  for (const [id, other] of pairs) {
    for (const name of Object.keys(reference.graph[id]?.inputs ?? {})) {
      const [source, otherSource] = [linkedId(reference.graph, id, name), linkedId(made.graph, other, name)];
      if (source !== undefined && otherSource !== undefined && !pairs.has(source)) pairs.set(source, otherSource);
    }
  }
  return pairs;
}

/** A sampler that goes on with another's noise has a seed too, which is not the picture's. */
function isIdleSeed(graph: Graph, { node, name }: Setting): boolean {
  const addsNoise = resolve(graph, node.inputs.add_noise);
  return isSeed(name) && (addsNoise === "disable" || addsNoise === false);
}

/** The settings of a reference's job that `isFree` picks, each with the setting in the same place of `job`, if any. */
export function matchPlaces(
  referenceJob: Job,
  job: Job,
  isFree: (setting: Setting) => boolean,
): [Setting, Setting | undefined][] {
  const free = listSettings(referenceJob.graph).filter(isFree);
  const names = new Set(free.map(({ name }) => commonName(name)));
  const [reference, made] = [outlineJob(referenceJob, names), outlineJob(job, names)];
  const linked = followLinks(reference, made);
  const rate = (one: Setting, other: Setting): number[] | undefined => {
    const fits =
      commonName(one.name) === commonName(other.name) &&
      // A seed past 2^53 is a text of digits.
      (isSeed(one.name) ? other.value !== undefined : typeof other.value === typeof one.value) &&
      isIdleSeed(reference.graph, one) === isIdleSeed(made.graph, other);
    if (!fits) return undefined;
    return [
      measureOverlap(reference.traits(one.id), made.traits(other.id)),
      measureOverlap(reference.surroundings(one.id), made.surroundings(other.id)),
      Number(linked.get(one.id) === other.id),
    ];
  };
  // Fixed settings of the same names take part, so that a fixed negative prompt keeps its own from a free positive.
  const wanted = reference.settings.filter(({ name }) => names.has(commonName(name)));
  const pairs = pairOff(wanted, made.settings, rate);
  return wanted.filter(isFree).map((setting) => [setting, pairs.get(setting)]);
}
