import { fitAttempt, type Unscored } from "../record/fit.ts";
import { isObject, mapStrings, objectOf } from "../record/json.ts";
import { type Redact, shownMessage, shownStderr } from "../record/redact.ts";
import { type Ending, type Job, MAX_NAME, type Turn } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { shortenReply } from "../tasks/answer.ts";
import type { Task } from "../tasks/suite.ts";
import type { EpisodeContext } from "./context.ts";

const MAX_DETAIL = 1_000;
const MAX_HOST = 100;
/** Fields that hold one of the format's own words, which a secret may happen to equal. */
const OWN_WORDS = ["role", "cause", "status"];

function shownEnding({ cause, detail, stderr }: Ending): Ending {
  return { cause, detail: shownMessage(detail, MAX_DETAIL), ...(stderr && { stderr: shownStderr(stderr) }) };
}

function shownTurn(turn: Turn): Turn {
  if (turn.role === "retry") return { ...turn, text: shownMessage(turn.text) };
  return turn.role === "tool" ? { ...turn, function: cut(turn.function, MAX_NAME) } : turn;
}

/** A player chooses all of a graph's words, its ids and its inputs' names too. */
function shownJob(job: Job, redact: Redact): Job {
  const inner = (item: unknown): unknown => {
    if (typeof item === "string") return redact(item);
    if (Array.isArray(item)) return item.map(inner);
    return isObject(item) ? objectOf(Object.entries(item).map(([key, value]) => [redact(key), inner(value)])) : item;
  };
  return { ...job, graph: inner(job.graph) as Job["graph"], loaded: inner(job.loaded) as Job["loaded"] };
}

/** Where an attempt's text enters a record: all of it is redacted, then servers' paths are hidden, then it is cut. */
export function storedAttempt(
  { redact, share, suite }: Pick<EpisodeContext, "redact" | "share" | "suite">,
  { scenario, prompt, followUps, params }: Task,
  { id, ...played }: Omit<Unscored, "scenario" | "task">,
): Unscored {
  const clean = mapStrings(played, (text, key) => (OWN_WORDS.includes(key) ? text : redact(text)));
  // A folder's messages are its owner's text, and nobody draws them again.
  const isOwn = suite.manifest !== undefined;
  const messages = mapStrings({ prompt, followUps }, isOwn ? redact : String);
  const shorten = (reply: string): string => shortenReply(reply, scenario, share.answerBytes);
  const turns = clean.turns?.map(({ reply, ending }) => ({ reply: shorten(reply), ending: shownEnding(ending) }));
  const attempt = {
    id,
    scenario: scenario.id,
    task: { ...messages, params },
    ...clean,
    evidence: { ...clean.evidence, jobs: clean.evidence.jobs.map((job) => shownJob(job, redact)) },
    transcript: clean.transcript.map(shownTurn),
    finalAnswer: shorten(clean.finalAnswer),
    ...(turns && { turns }),
    ending: shownEnding(clean.ending),
    seconds: Math.round(played.seconds * 1000) / 1000,
    servedBy: clean.servedBy.map((host) => cut(host, MAX_HOST)),
  };
  return fitAttempt(attempt, share, { cutsTask: isOwn });
}
