import { asGraph } from "../../changes/edits.ts";
import { nodeAt } from "../../graph/graph.ts";
import { remembered } from "../../graph/memory.ts";
import type { Workflow } from "../../moves.ts";
import { findAnsweringJob, savedBy } from "../../picture-checks/match.ts";
import type { Observed } from "../../suite.ts";
import { readTraits, type Traits } from "./layout.ts";
import type { Assignment } from "./tracks.ts";

export function readSavedTraits(workflow: Workflow): Traits {
  const graph = asGraph(workflow);
  const saver = Object.values(graph).find(({ class_type }) => class_type === "SaveImage");
  return readTraits(graph, saver);
}

/** A trait of one tile of the right picture. */
interface Demand {
  place: string;
  name: string;
  value: unknown;
}

function isMet({ place, name, value }: Demand, traits: Traits): boolean {
  return traits.get(place)?.[name] === value;
}

/** For each thing that a task asks for, the traits that hang on it. */
export function listThings({ inherited, reference, spoil }: Assignment, size: number): Demand[][] {
  const tiles = [...readSavedTraits(reference)].map(([place, traits]) =>
    Object.entries(traits).map(([name, value]) => ({ place, name, value })),
  );
  if (!inherited) return tiles;
  const demands = tiles.flat();
  return Array.from({ length: size }, (_, index) => {
    const spoilt = readSavedTraits(spoil(index));
    return demands.filter((demand) => !isMet(demand, spoilt));
  });
}

export function countRight(things: Demand[][], made: Traits): number {
  return things.filter((demands) => demands.every((demand) => isMet(demand, made))).length;
}

/** Of the first picture of the job that the answer names, or else of the last job that saved one. */
export function readMadeTraits({ evidence, turns }: Observed): Traits | undefined {
  const job = findAnsweringJob(evidence.jobs, turns?.[0]?.answer.prompt_id, 0);
  return job && readTraits(remembered(job.graph), nodeAt(job.graph, savedBy(job)[0]?.node ?? ""));
}
