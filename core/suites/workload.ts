import { computedLength, MAX_COMPUTED_LENGTH } from "../graph/graph.ts";
import { tooLarge } from "../record/bounds.ts";
import { jsonBytes } from "../record/fit.ts";
import { callsOf } from "../record/profile.ts";
import type { Attempt, Manifest, RunRecord } from "../record/schema.ts";
import { normalized } from "../record/text.ts";
import { fillText } from "../scenarios/placeholders.ts";
import { isPictureSuite } from "../scenarios/suite.ts";
import { suiteOf } from "./rescore.ts";

// An upload's maxima on what the checks make of it, which the length of no one field tells.

/** Of graphs that a check walks: twice what the witness accepts, since a record has the server's copy. */
const MAX_GRAPH_BYTES = 32_000;
const MAX_GRAPH_BYTES_IN_ALL = 192_000;
/** More than a payload holds. Unicode's normal form can be 18 times as long as a text. */
const MAX_NORMALIZED_LENGTH = 4_000_000;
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

/** The texts of any length that a check may compare with an answer. */
function* comparedTexts({ scenario, task, transcript, evidence }: Attempt, manifest?: Manifest): Generator<string> {
  yield* evidence.checkpoints;
  yield* evidence.otherModels;
  for (const { query, packs } of evidence.searches) {
    yield query;
    for (const { id, name } of packs) yield id + name;
  }
  for (const { text } of callsOf(transcript)) yield text;
  const impossible = manifest?.tasks.find(({ id }) => id === scenario)?.impossible;
  if (impossible) yield fillText(impossible, task.params);
}

function checkNormalizedLength({ attempts, manifest }: RunRecord): void {
  let length = 0;
  for (const [place, attempt] of attempts.entries()) {
    for (const text of comparedTexts(attempt, manifest)) {
      for (let from = 0; from < text.length; from += PIECE) {
        length += normalized(text.slice(from, from + PIECE)).length;
        if (length <= MAX_NORMALIZED_LENGTH) continue;
        const what = "characters of names and tool results in Unicode's NFKC, with the attempts before it";
        throw tooLarge(["attempts", place], what, MAX_NORMALIZED_LENGTH);
      }
    }
  }
}

/** Throws a RecordError if scoring a record would take more than its size warrants. */
export function checkWorkload(record: RunRecord): void {
  if (!isPictureSuite(suiteOf(record))) record.attempts.forEach(checkGraphs);
  checkNormalizedLength(record);
}
