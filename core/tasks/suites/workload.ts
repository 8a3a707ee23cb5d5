import { RecordError } from "../../record/errors.ts";
import { jsonBytes } from "../../record/fit.ts";
import type { Attempt, RunRecord } from "../../record/schema.ts";
import { normalized } from "../../record/text.ts";
import { computedLength, MAX_COMPUTED_LENGTH } from "../graph/graph.ts";
import { fillText } from "../placeholders.ts";
import { isPictureSuite, type Suite, turnsOf } from "../suite.ts";
import { suiteOf } from "./rescore.ts";

// An upload's maxima on what the checks make of it, which the length of no one field tells.

/** Of graphs that a check walks: twice what the witness accepts, since a record has the server's copy. */
const MAX_GRAPH_BYTES = 32_000;
const MAX_GRAPH_BYTES_IN_ALL = 192_000;
/**
 * Of the names that checks compare with an answer, in Unicode's NFKC, which can be 18 times as long as
 * a text. It is divided among a suite's turns as a record's bytes are, and is over twice as much.
 */
const MAX_LISTED_LENGTH = 10_000_000;
/** Of the name of what a picture task lacks, once its placeholders are filled. */
const MAX_LACK_LENGTH = 20_000;
const PIECE = 16_384;

function tooLarge(place: string, limit: number, what: string): RecordError {
  return new RecordError("too_large", `the record is too large: ${place} has more than ${limit} ${what}`);
}

function checkGraphs({ evidence }: Attempt, place: string): void {
  let bytesInAll = 0;
  for (const [index, { graph }] of evidence.jobs.entries()) {
    const graphPlace = `${place}.evidence.jobs[${index}].graph`;
    const bytes = jsonBytes(graph);
    bytesInAll += bytes;
    if (bytes > MAX_GRAPH_BYTES) throw tooLarge(graphPlace, MAX_GRAPH_BYTES, "bytes");
    if (bytesInAll > MAX_GRAPH_BYTES_IN_ALL) throw tooLarge(place, MAX_GRAPH_BYTES_IN_ALL, "bytes of graphs");
    if (computedLength(graph) > MAX_COMPUTED_LENGTH)
      throw tooLarge(graphPlace, MAX_COMPUTED_LENGTH, "characters in its nodes' results");
  }
}

/** Normalises piece by piece, and no further than the limit. */
function outgrows(text: string, limit: number): boolean {
  let length = 0;
  for (let from = 0; from < text.length && length <= limit; from += PIECE)
    length += normalized(text.slice(from, from + PIECE)).length;
  return length > limit;
}

function checkListings({ evidence: { checkpoints, searches } }: Attempt, place: string, suite: Suite): void {
  const limit = Math.floor(MAX_LISTED_LENGTH / turnsOf(suite));
  if (outgrows(JSON.stringify([checkpoints, searches]), limit))
    throw tooLarge(place, limit, "characters of listings, in NFKC");
}

function checkLack({ scenario, task }: Attempt, place: string, { manifest }: Suite): void {
  const impossible = manifest?.tasks.find(({ id }) => id === scenario)?.impossible ?? "";
  if (outgrows(fillText(impossible, task.params), MAX_LACK_LENGTH))
    throw tooLarge(place, MAX_LACK_LENGTH, "characters in the name of what it lacks");
}

/** Throws a RecordError if scoring a record would take more than its size warrants. */
export function checkWorkload(record: RunRecord): void {
  const suite = suiteOf(record);
  // A picture check reads no graph or listing.
  const checks = isPictureSuite(suite) ? [checkLack] : [checkGraphs, checkListings];
  for (const [index, attempt] of record.attempts.entries()) {
    for (const check of checks) check(attempt, `attempts[${index}]`, suite);
  }
}
