import { jsonBytes } from "../../record/fit.ts";
import { type Graph, MAX_JOBS } from "../../record/schema.ts";
import { Refused } from "./guard.ts";
import type { PictureRules } from "./picture-setup.ts";

// How many jobs a turn may have. Evidence is never cut, so a job that its share of a record would not hold is refused.

const MAX_GRAPH_BYTES_IN_ALL = 96_000;
/** What a record takes for one saved or loaded image, or for a job's own fields. */
const ENTRY_BYTES = 350;
/** In a picture task, what it also takes for an image's distance from one turn's pictures. */
const DISTANCE_BYTES = 95;

export interface Spent {
  jobs: number;
  graphBytes: number;
  recordBytes: number;
}

export const NOTHING_SPENT: Spent = { jobs: 0, graphBytes: 0, recordBytes: 0 };

/** What a turn has spent with one more job. A picture check reads no graph, so there one takes none of the room. */
export function spendOnJob(
  before: Spent,
  graph: Graph,
  images: number,
  { rules, jobBytes }: { rules?: PictureRules; jobBytes: number },
): Spent {
  const bytes = rules ? 0 : jsonBytes(graph);
  const imageBytes = ENTRY_BYTES + DISTANCE_BYTES * (rules?.turns ?? 0);
  const spent = {
    jobs: before.jobs + 1,
    graphBytes: before.graphBytes + bytes,
    recordBytes: before.recordBytes + bytes + ENTRY_BYTES * (rules ? 2 : 1) + imageBytes * images,
  };
  const maxJobs = MAX_JOBS + (rules?.extraJobs ?? 0);
  const isFull = spent.jobs > maxJobs || spent.graphBytes > MAX_GRAPH_BYTES_IN_ALL || spent.recordBytes > jobBytes;
  if (isFull && !(rules && spent.jobs === 1))
    throw new Refused("This task has used up its jobs. Answer with what you have.");
  return spent;
}
