import type { Workflow } from "./moves.ts";

/** One turn of a picture task. */
export interface TaskTurn {
  message: string;
  /** The graph whose pictures are asked for. It stands alone. A turn that cannot be done has none. */
  reference?: Workflow;
  /** For `suite check`, by name: other graphs that must make the same pictures, and near misses that must not. */
  right?: Record<string, Workflow>;
  wrong?: Record<string, Workflow>;
}

/**
 * A picture that a task gives: a file's bytes, which may be a video's and may have lost their metadata, or what a graph
 * saves, with or without that graph embedded in it.
 */
export type Source = { bytes: Uint8Array; lostMetadata?: boolean } | { graph: Workflow; embedded?: boolean };

/** Something that a task needs and the server lacks. */
export interface Lack {
  name: string;
  /** The listing that would hold it: a model folder, or one of LISTINGS. If that is unknown, any listing will do. */
  listing?: string;
}

/** A picture task with its values drawn. */
export interface TaskSpec {
  turns: TaskTurn[];
  /** By file name. Pictures go to the attempt's input folder, and texts are attached to the first message. */
  pictures?: Record<string, Source>;
  texts?: Record<string, string>;
  /** Inputs of the references whose values the model may choose: of every node, as "seed", or of one, as "3.steps". */
  free?: string[];
  /** Jobs that are in the attempt's history when it starts, oldest first. */
  history?: Workflow[];
  /** Why the last turn cannot be done, if it cannot. */
  lack?: Lack;
  /** That turn's graph with something installed in its place. It must run, or more than one thing is missing. */
  standIn?: Workflow;
}

/** The listings that are no model folder. */
export const LISTINGS = { inputs: "input", nodes: "nodes", samplers: "samplers" };

/** How evidence names a class that the server said it lacks, which shows nothing of a file with that name. */
export function deniedClass(name: string): string {
  return `${LISTINGS.nodes}/${name}`;
}

/** The graphs that the server must be able to run for a task. */
export function graphsOf({ turns, pictures = {}, history = [], standIn }: TaskSpec): Workflow[] {
  const sources = Object.values(pictures).map((source) => ("graph" in source ? source.graph : undefined));
  const all = [...turns.map(({ reference }) => reference), ...sources, ...history, standIn];
  return all.filter((graph) => graph !== undefined);
}
