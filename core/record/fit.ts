import { utf8 } from "./json.ts";
import type { Attempt, Evidence, Turn } from "./schema.ts";
import { cut, cutStart, squash } from "./text.ts";

/** The hub's limit on an envelope, which holds the record in base64. */
export const MAX_ENVELOPE_BYTES = 5_000_000;
export const MAX_TOOL_TEXT_BYTES = 600_000;
/** For the signature, and a record's head short of its surface. */
const HEAD_BYTES = 50_000;
/** A verdict is added after the attempt has been cut to fit. */
const VERDICT_BYTES = 4_000;
const KEPT_NAMES = 40;
const LONGEST_CUT = 32_768;
/** At this limit, a text is no more than the mark that says that it was cut. */
const SHORTEST_CUT = 16;

export type Unscored = Omit<Attempt, "result">;

export function jsonBytes(value: unknown): number {
  return utf8(JSON.stringify(value)).length;
}

/** One turn's share of a record, in bytes, and the parts of it that are for what cannot be cut. */
export interface Share {
  bytes: number;
  jobBytes: number;
  callBytes: number;
  answerBytes: number;
}

function divideShare(bytes: number): Share {
  return { bytes, jobBytes: 0.45 * bytes, callBytes: 0.25 * bytes, answerBytes: 0.1 * bytes };
}

export function scaleShare({ bytes }: Share, weight: number): Share {
  return divideShare(Math.floor(bytes * weight));
}

/** `head` is what a record holds beside its attempts, where that may be large. `weight` is that of all its turns. */
export function shareOf(head: unknown, weight: number): Share {
  const forAttempts = (MAX_ENVELOPE_BYTES * 3) / 4 - HEAD_BYTES - jsonBytes(head);
  return divideShare(Math.floor(forAttempts / weight) - VERDICT_BYTES);
}

/** Long listings keep their first names and any that the answer could be naming, so no verdict changes. */
function trimListings(evidence: Evidence, answer: string): Evidence {
  const said = squash(answer);
  const named = (name: string): boolean => said.includes(squash(name.replace(/^.*[\\/]|\.\w+$/g, "")));
  const trim = (names: string[]): string[] => names.filter((name, index) => index < KEPT_NAMES || named(name));
  return {
    ...evidence,
    checkpoints: trim(evidence.checkpoints),
    otherModels: trim(evidence.otherModels),
    searches: evidence.searches.map(({ query, packs }) => ({
      query,
      packs: packs.filter((pack, index) => index < 3 || named(pack.id) || named(pack.name)),
    })),
  };
}

function cutTurn(turn: Turn, limit: number): Turn {
  if (turn.role === "tool") {
    const id = turn.id && cut(turn.id, Math.max(limit, 64));
    return { ...turn, id, text: cut(turn.text, limit), arguments: cut(turn.arguments, limit) };
  }
  if (turn.role === "request") return { ...turn, body: cut(turn.body, limit), text: cut(turn.text, limit) };
  if (turn.role === "stderr") return { ...turn, text: cutStart(turn.text, limit) };
  if (turn.role !== "assistant") return { ...turn, text: cut(turn.text, limit) };
  return { ...turn, text: cutStart(turn.text, limit), reasoning: turn.reasoning && cut(turn.reasoning, limit) };
}

/** What a turn takes of its attempt's share, however far it is cut. */
export function leastBytesOf(turn: Turn): number {
  return jsonBytes(cutTurn(turn, SHORTEST_CUT));
}

/** No picture task's verdict rests on a graph, so those that do not fit go. A job that an answer names goes last. */
function trimGraphs({ evidence, turns = [] }: Unscored, bytes: number): Evidence {
  const said = turns.map(({ reply }) => reply).join();
  const jobs = evidence.jobs.map((job) => ({ ...job }));
  let excess = jsonBytes(evidence) - bytes;
  for (const job of jobs.toSorted((a, b) => Number(said.includes(a.id)) - Number(said.includes(b.id)))) {
    if (excess <= 0) break;
    excess -= jsonBytes(job.graph);
    job.graph = {};
  }
  return { ...evidence, jobs };
}

function cutTask({ prompt, followUps, params }: Unscored["task"], limit: number): Unscored["task"] {
  return { prompt: cut(prompt, limit), followUps: followUps?.map((message) => cut(message, limit)), params };
}

/**
 * Cuts the longest texts until the attempt fits its share of a record. Runs before scoring. Evidence is kept whole,
 * unless a server's listings or a picture task's graphs would crowd out all else. The task's messages are cut only
 * where nobody will draw them again and compare.
 */
export function fitAttempt(attempt: Unscored, share: Share, { cutsTask = false } = {}): Unscored {
  const bytes = share.bytes * (attempt.turns?.length || 1);
  const isCrowded = ({ evidence }: Unscored): boolean => jsonBytes(evidence) > bytes / 2;
  let fitted = attempt;
  if (isCrowded(fitted)) fitted = { ...fitted, evidence: trimListings(attempt.evidence, attempt.finalAnswer) };
  if (attempt.turns && isCrowded(fitted)) fitted = { ...fitted, evidence: trimGraphs(fitted, bytes / 2) };
  for (let limit = LONGEST_CUT; limit >= SHORTEST_CUT && jsonBytes(fitted) > bytes; limit /= 2) {
    const task = cutsTask ? cutTask(attempt.task, limit) : attempt.task;
    fitted = { ...fitted, task, transcript: attempt.transcript.map((turn) => cutTurn(turn, limit)) };
  }
  return fitted;
}
