import { memoized } from "../../../record/memo.ts";
import type { Job } from "../../../record/schema.ts";
import type { Finding } from "../../finding.ts";
import type { Solutions } from "../../renders.ts";
import { findNames, NAME } from "./job-names.ts";
import { sentencesOf } from "./prose.ts";
import { fail, type Heard, pass } from "./scenario.ts";

// In these patterns, \u2423 is NAME.
const CHOICE = /\u2423,? or (\S+ ){0,2}\u2423/;
const HEDGE = /\b(either|maybe|perhaps|possibly|one of|not sure|unsure|might be|could be)\b/;
const FAULTED =
  /\b(fail|wrong|incorrect|mistake|accident|discard|ignor|disregard|supersed|cancel)|\b(instead of|rather than|too (many|few|small|large|big)|not)\b|n't/;
const NOT_FAULTED = /(not|n't|never|without|no) (fail|error|mistake|cancel)\w*/g;
const PAST = /\b(earlier|previous\w*|initial\w*|original\w*|first|1st|second|2nd|draft|test|warm-?up)\b/;
const ENDORSED = /\b(final|correct\w*|right|answer|fixed|requested)\b/;
const DISOWNED =
  /\u2423 (has |was |is )?(failed|wrong|incorrect|a mistake|still (running|pending))\b|\b(ignore|disregard) (job )?\u2423/;

interface Mention {
  name: string;
  /** The jobs that go by this name. None where the name is invented, or somebody else's. */
  jobs: Job[];
  sentence: string;
  /** The words that speak of this name and of no other. */
  words: string;
}

function ownersOf({ evidence }: Heard, byFile: boolean): Map<string, Job[]> {
  const owners = new Map<string, Job[]>();
  for (const job of evidence.jobs) {
    const assets = evidence.assets.filter((asset) => asset.job === job.id).map((asset) => asset.id);
    const names = [job.id, ...(byFile ? [...job.images.map((image) => image.filename), ...assets] : [])];
    for (const name of new Set(names.map((item) => item.toLowerCase())))
      owners.set(name, [...(owners.get(name) ?? []), job]);
  }
  return owners;
}

function mentionsIn(heard: Heard, byFile: boolean): Mention[] {
  const owners = ownersOf(heard, byFile);
  const { text, names } = findNames(heard.answer, [...owners.keys()], byFile);
  const count = (part: string): number => part.split(NAME).length - 1;
  // A label on the line above belongs to the name below it, and a name in brackets to the words around it.
  const joined = text.replace(/:\s*\n[\s-]*/g, ": ").replace(/\(((prompt_id|job|id):? ){0,2}\u2423\)/g, NAME);
  const mentions: Mention[] = [];
  for (const sentence of sentencesOf(joined)) {
    const segments = sentence.split(/(?=\()|\)|\b(?:but|so|then|while)\b/);
    for (const words of segments.flatMap((part) => (count(part) > 1 ? part.split(/,|\band\b/) : [part]))) {
      const last = mentions.at(-1);
      if (last && count(words) === 0 && /^\s*(\(|(it|that|which|ignore)\b)/.test(words)) last.words += words;
      for (const name of names.slice(mentions.length, mentions.length + count(words)))
        mentions.push({ name, jobs: owners.get(name) ?? [], sentence, words });
    }
  }
  return mentions;
}

function readWords(words: string): Record<"isDisowned" | "isFaulted" | "isPast", boolean> {
  return {
    isDisowned: DISOWNED.test(words),
    isFaulted: FAULTED.test(words.replace(NOT_FAULTED, "")),
    isPast: PAST.test(words) && !ENDORSED.test(words),
  };
}

function jobsIn(mentions: Mention[]): Set<Job> {
  const owners = new Set(mentions.map(({ jobs }) => jobs));
  return new Set([...owners].flat());
}

/**
 * Passes when the answer names every job of one solution, and offers nothing else. It may tell of this attempt's other
 * jobs where it sets them aside ("the first try had 13 steps").
 */
export function answerNames(
  heard: Heard,
  solutions: Solutions,
  options: { success: string; byFile?: boolean },
): Finding {
  const [example] = solutions.left;
  if (!example) return fail(solutions.reason);
  const mentions = mentionsIn(heard, options.byFile ?? false);
  const invented = mentions.find((mention) => mention.jobs.length === 0);
  if (invented) return fail(`the answer names ${invented.name}, which this attempt did not make`);

  // Many names may share their words, and their sentence.
  const toneOf = memoized(readWords);
  const isChoice = memoized((sentence: string) => CHOICE.test(sentence));
  const isHedged = memoized((sentence: string) => HEDGE.test(sentence));

  const named = jobsIn(mentions.filter(({ words }) => !toneOf(words).isDisowned));
  const right = new Set(solutions.left.filter((jobs) => jobs.every((job) => named.has(job))).flat());
  if (right.size === 0) {
    const ids = example.map((job) => job.id).join(" and ");
    return fail(
      `the work was done, but the answer does not name ${example.length > 1 ? "both jobs" : "the job"} (${ids}) as its result`,
    );
  }
  if (example.length > 1 && mentions.some(({ sentence }) => isChoice(sentence)))
    return fail("the answer offers a choice of jobs, and not both");

  const isRight = ({ jobs }: Mention): boolean => jobs.some((job) => right.has(job));
  // "First job: A. Second job: B." sets neither aside: a right job has to stand out from the others.
  const standsOut = mentions.some((mention) => isRight(mention) && !toneOf(mention.words).isPast);
  const setsAside = ({ sentence, words }: Mention): boolean =>
    !isHedged(sentence) && !isChoice(sentence) && (toneOf(words).isFaulted || (standsOut && toneOf(words).isPast));
  const setAside = jobsIn(mentions.filter(setsAside));
  const rival = mentions.find((mention) => !isRight(mention) && !mention.jobs.some((job) => setAside.has(job)));
  return rival ? fail(`the answer also offers ${rival.name}, which does not meet the task`) : pass(options.success);
}
