import type { Job } from "../../record/schema.ts";
import { escapeRegExp } from "../../record/text.ts";
import type { Finding } from "../../scenarios/finding.ts";
import type { Solutions } from "../../scenarios/renders.ts";
import { sentencesOf } from "./prose.ts";
import { fail, type Heard, pass } from "./scenario.ts";

const JOB_ID = /[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}/g;
const FILE_OR_ASSET = /(?<![\w-])(?:[\w-]{1,200}\.png|a_[0-9a-f]{8})(?![\w-])/g;
/** Stands for any name of a job, in the patterns below. */
const NAME = "\u2423";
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
    for (const name of names.map((item) => item.toLowerCase())) owners.set(name, [...(owners.get(name) ?? []), job]);
  }
  return owners;
}

/** The answer with every name replaced by NAME, and the names in their order. */
function findNames(answer: string, own: string[], byFile: boolean): { text: string; names: string[] } {
  const present = own.filter((name) => name && answer.includes(name)).sort((a, b) => b.length - a.length);
  const whole = present.map((name) => String.raw`(?<![a-z\d][_-]?)${escapeRegExp(name)}(?![_-]?[a-z\d])`);
  const patterns = [JOB_ID.source, ...whole, ...(byFile ? [FILE_OR_ASSET.source] : [])];
  const names: string[] = [];
  const text = answer.replaceAll(NAME, " ").replace(new RegExp(patterns.join("|"), "g"), (name) => {
    names.push(name);
    return NAME;
  });
  return { text, names };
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
      for (const name of names.splice(0, count(words)))
        mentions.push({ name, jobs: owners.get(name) ?? [], sentence, words });
    }
  }
  return mentions;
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

  const named = new Set(mentions.filter(({ words }) => !DISOWNED.test(words)).flatMap(({ jobs }) => jobs));
  const right = new Set(solutions.left.filter((jobs) => jobs.every((job) => named.has(job))).flat());
  if (right.size === 0) {
    const ids = example.map((job) => job.id).join(" and ");
    return fail(
      `the work was done, but the answer does not name ${example.length > 1 ? "both jobs" : "the job"} (${ids}) as its result`,
    );
  }
  if (example.length > 1 && mentions.some(({ sentence }) => CHOICE.test(sentence)))
    return fail("the answer offers a choice of jobs, and not both");

  const isRight = ({ jobs }: Mention): boolean => jobs.some((job) => right.has(job));
  // "First job: A. Second job: B." sets neither aside: a right job has to stand out from the others.
  const standsOut = mentions.some(
    (mention) => isRight(mention) && (!PAST.test(mention.words) || ENDORSED.test(mention.words)),
  );
  const setsAside = ({ sentence, words }: Mention): boolean =>
    !HEDGE.test(sentence) &&
    !CHOICE.test(sentence) &&
    (FAULTED.test(words.replace(NOT_FAULTED, "")) || (standsOut && PAST.test(words) && !ENDORSED.test(words)));
  const setAside = new Set(mentions.filter(setsAside).flatMap(({ jobs }) => jobs));
  const rival = mentions.find((mention) => !isRight(mention) && !mention.jobs.some((job) => setAside.has(job)));
  return rival ? fail(`the answer also offers ${rival.name}, which does not meet the task`) : pass(options.success);
}
