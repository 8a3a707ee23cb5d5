import { asGraph } from "../../changes/edits.ts";
import { nodeAt } from "../../graph/graph.ts";
import { remembered } from "../../graph/memory.ts";
import type { Workflow } from "../../moves.ts";
import { savedBy } from "../../picture-checks/match.ts";
import type { Observed } from "../../suite.ts";
import { readTraits, type Traits } from "./layout.ts";
import type { Assignment } from "./tracks.ts";

export function readSavedTraits(workflow: Workflow): Traits {
  const graph = asGraph(workflow);
  const saver = Object.values(graph).find(({ class_type }) => class_type === "SaveImage");
  return readTraits(graph, saver);
}

/** For each thing that a task asks for, the traits of the right picture that hang on it. */
export function listThings({ inherited, reference, spoil }: Assignment, size: number): string[][] {
  const wanted = readSavedTraits(reference);
  const keys = [...wanted.keys()];
  if (!inherited) {
    const places = new Set(keys.map((key) => key.split(" ")[0]));
    return [...places].map((place) => keys.filter((key) => key.startsWith(`${place} `)));
  }
  return Array.from({ length: size }, (_, index) => {
    const spoilt = readSavedTraits(spoil(index));
    return keys.filter((key) => spoilt.get(key) !== wanted.get(key));
  });
}

export function countRight(assignment: Assignment, size: number, made: Traits): number {
  const wanted = readSavedTraits(assignment.reference);
  return listThings(assignment, size).filter((keys) => keys.every((key) => made.get(key) === wanted.get(key))).length;
}

/** Of the first picture of the job that the answer names, or else of the last job that saved one. */
export function readMadeTraits({ evidence, turns }: Observed): Traits | undefined {
  const saving = evidence.jobs.filter((job) => job.status === "success" && savedBy(job).length > 0);
  const named = turns?.[0]?.answer.prompt_id?.toLowerCase();
  const job = saving.find(({ id }) => id.toLowerCase() === named) ?? saving.at(-1);
  return job && readTraits(remembered(job.graph), nodeAt(job.graph, savedBy(job)[0]?.node ?? ""));
}
