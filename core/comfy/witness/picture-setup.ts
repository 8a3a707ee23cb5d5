import { randomUUID } from "node:crypto";
import type { AskedPicture, Picture, SavedImage } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import type { ApiGraph, FileRef, HistoryEntry } from "../client.ts";
import type { TaskNodes } from "../nodes/task-nodes.ts";
import type { AttemptFiles } from "./files.ts";
import type { GraphLimits } from "./limits.ts";

export interface InputFile {
  name: string;
  bytes: Uint8Array;
  picture: Picture;
}

/** A job that ran once on this server, and that every attempt at a task finds in its history. */
export interface EarlierJob {
  graph: ApiGraph;
  images: { node: string; ref: FileRef; picture: Picture }[];
}

/** How a picture task's jobs are run and looked at. */
export interface PictureRules {
  limits: GraphLimits;
  /** The most that the task itself needs. Time that runs out far beyond it is the model's doing. */
  needs: Pick<GraphLimits, "side" | "batch" | "steps">;
  /** The classes that may run for this task alone. */
  taskNodes?: TaskNodes;
  turns: number;
  /** A task that asks for several things has a job for each, beyond a turn's usual number. */
  extraJobs?: number;
  /** Gets each PNG that a job saved. Of a clip it gets each frame, and then the JSON list of their `pixels`. */
  keep(picture: Picture, bytes: Uint8Array): Promise<void>;
  /** Gives the distances of a picture or clip that was kept from those that are asked for. */
  measure?(picture: AskedPicture): Promise<SavedImage["nearest"]>;
}

/** What a picture task puts behind a witness before the attempt starts. */
export interface PictureSetup extends PictureRules {
  inputs: InputFile[];
  earlier: EarlierJob[];
  asked: AskedPicture[][];
}

/** Puts a task's pictures in the attempt's input folder, under their own names. */
export async function placeInputs(files: AttemptFiles, inputs: InputFile[]): Promise<void> {
  for (const { name, bytes, picture } of inputs) {
    const stored = await files.upload(new Blob([new Uint8Array(bytes)]), name, picture);
    if (stored !== name) throw new Outage(`ComfyUI did not take the input file ${name} under its own name`);
  }
}

/** Earlier jobs as the attempt's history shows them, under ids of its own. Their files become the attempt's to read. */
export function placeHistory(files: AttemptFiles, earlier: EarlierJob[]): Map<string, HistoryEntry> {
  const entries = earlier.map(({ graph, images }, number): [string, HistoryEntry] => {
    const id = randomUUID();
    const outputs: HistoryEntry["outputs"] = {};
    for (const { node, ref, picture } of images) {
      // A job that runs the same graph again counts its files from 1, and must not take these names.
      const filename = `earlier_${ref.filename}`;
      files.add(ref, picture, filename);
      outputs[node] = { images: [...(outputs[node]?.images ?? []), { ...ref, filename, subfolder: "" }] };
    }
    const status = { status_str: "success", completed: true, messages: [] };
    return [id, { prompt: [number, id, graph, {}, Object.keys(outputs)], outputs, status }];
  });
  return new Map(entries);
}
