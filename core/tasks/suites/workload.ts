import { tooLarge } from "../../record/bounds.ts";
import { jsonBytes } from "../../record/fit.ts";
import { callsOf } from "../../record/profile.ts";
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
 * Of the names and tool results that checks compare with an answer, in Unicode's NFKC, which can be 18 times as long as
 * a text. It is divided among a suite's turns as a record's bytes are, and is over twice as much.
 */
const MAX_COMPARED_LENGTH = 10_000_000;
/** Of the name of what a picture task lacks, once its placeholders are filled. */
const MAX_LACK_LENGTH = 20_000;
const PIECE = 16_384;

function checkGraphs({ evidence }: Attempt, place: number): void {
  const path = ["attempts", place, "evidence", "jobs"];
  let bytesInAll = 0;
  for (const [index, { graph }] of evidence.jobs.entries()) {
    const bytes = jsonBytes(graph);
    bytesInAll += bytes;
    if (bytes > MAX_GRAPH_BYTES) throw tooLarge([...path, index, "graph"], "bytes", MAX_GRAPH_BYTES);
    if (bytesInAll > MAX_GRAPH_BYTES_IN_ALL) throw tooLarge(path, "bytes of graphs", MAX_GRAPH_BYTES_IN_ALL);
    if (computedLength(graph) > MAX_COMPUTED_LENGTH)
      throw tooLarge([...path, index, "graph"], "characters in its nodes' results", MAX_COMPUTED_LENGTH);
  }
}

function* comparedTexts({ transcript, evidence }: Attempt): Generator<string> {
  yield* evidence.checkpoints;
  yield* evidence.otherModels;
  yield JSON.stringify(evidence.searches);
  for (const { text } of callsOf(transcript)) yield text;
}

/** Normalises piece by piece, and no further than the limit. */
function outgrows(texts: Iterable<string>, limit: number): boolean {
  let length = 0;
  for (const text of texts) {
    for (let from = 0; from < text.length; from += PIECE) {
      length += normalized(text.slice(from, from + PIECE)).length;
      if (length > limit) return true;
    }
  }
  return false;
}

function checkComparedTexts(attempt: Attempt, place: number, suite: Suite): void {
  const limit = Math.floor(MAX_COMPARED_LENGTH / turnsOf(suite));
  if (outgrows(comparedTexts(attempt), limit))
    throw tooLarge(["attempts", place], "characters of listings and tool results, in NFKC", limit);
}

function checkLack({ scenario, task }: Attempt, place: number, { manifest }: Suite): void {
  const impossible = manifest?.tasks.find(({ id }) => id === scenario)?.impossible ?? "";
  if (outgrows([fillText(impossible, task.params)], MAX_LACK_LENGTH))
    throw tooLarge(["attempts", place, "task"], "characters in the name of what it lacks", MAX_LACK_LENGTH);
}

/** Throws a RecordError if scoring a record would take more than its size warrants. */
export function checkWorkload(record: RunRecord): void {
  const suite = suiteOf(record);
  // A picture check reads no graph, listing or tool result.
  const checks = isPictureSuite(suite) ? [checkLack] : [checkGraphs, checkComparedTexts];
  for (const [place, attempt] of record.attempts.entries()) for (const check of checks) check(attempt, place, suite);
}
