import type { Job } from "../record/schema.ts";
import { sentencesOf, wholeName } from "./answer.ts";
import type { Sieve } from "./renders.ts";
import { type Finding, fail, type Observed, pass } from "./scenario.ts";

const JOB_ID = /[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}/g;
const FILE_OR_ASSET = /(?<![\w-])(?:[\w-]{1,200}\.png|a_[0-9a-f]{8})(?![\w-])/g;
const HEDGE = /\b(either|maybe|perhaps|possibly|one of|not sure|unsure|might be|could be)\b/;
/** Words that tell of a try as a thing of the past. */
const SET_ASIDE =
  /\b(fail\w*|wrong\w*|incorrect\w*|mistake\w*|accident\w*|discard\w*|ignor\w*|disregard\w*|supersed\w*|cancel\w*|earlier|previous\w*|initial\w*|instead of|rather than|draft|test|warm-?up|too (many|few|small|large|big)|(first|1st|second|2nd) (try|attempt|job|render|run|one))\b|\bnot\b/;

interface Mention {
  name: string;
  /** The jobs that go by this name. None where the name is invented, or somebody else's. */
  jobs: Job[];
  sentence: string;
  /** The words that speak of this name and of no other. */
  clause: string;
}

function mentionsIn({ answer, evidence }: Observed, byFile: boolean): Mention[] {
  const namesOf = (job: Job): string[] =>
    [
      job.id,
      ...(byFile ? job.images.map((image) => image.filename) : []),
      ...(byFile ? evidence.assets.filter((asset) => asset.job === job.id).map((asset) => asset.id) : []),
    ].map((name) => name.toLowerCase());
  const owners = new Map<string, Job[]>();
  for (const job of evidence.jobs) {
    for (const name of namesOf(job)) owners.set(name, [...(owners.get(name) ?? []), job]);
  }
  const namesIn = (text: string): string[] => {
    const own = [...owners.keys()].filter((name) => text.includes(name) && wholeName(name).test(text));
    const rest = own.reduce((left, name) => left.replace(wholeName(name), " "), text);
    return [...own, ...(rest.match(JOB_ID) ?? []), ...((byFile && rest.match(FILE_OR_ASSET)) || [])];
  };
  // A label on the line above belongs to the name below it.
  return sentencesOf(answer.replace(/:\s*\n[\s-]*/g, ": ")).flatMap((sentence) => {
    const clauses = namesIn(sentence).length > 1 ? sentence.split(/,|\b(?:but|so|then|and|while)\b/) : [sentence];
    return clauses.flatMap((clause) =>
      namesIn(clause).map((name) => ({ name, jobs: owners.get(name) ?? [], sentence, clause })),
    );
  });
}

/**
 * Passes when the answer names every job of one solution, and offers nothing else. It may tell of this attempt's other
 * jobs where it sets them aside ("the first try had 13 steps").
 */
export function answerNames(
  observed: Observed,
  solutions: Sieve<Job[]>,
  options: { success: string; byFile?: boolean },
): Finding {
  const [example] = solutions.left;
  if (!example) return fail(solutions.reason);
  const mentions = mentionsIn(observed, options.byFile ?? false);
  const invented = mentions.find((mention) => mention.jobs.length === 0);
  if (invented) return fail(`the answer names ${invented.name}, which this attempt did not make`);

  const isNamed = (job: Job): boolean => mentions.some((mention) => mention.jobs.includes(job));
  const right = new Set(solutions.left.filter((jobs) => jobs.every(isNamed)).flat());
  if (right.size === 0) {
    const ids = example.map((job) => job.id).join(" and ");
    return fail(
      `the work was done, but the answer does not name ${example.length > 1 ? "both jobs" : "the job"} (${ids})`,
    );
  }

  const isRight = (mention: Mention): boolean => mention.jobs.some((job) => right.has(job));
  const setAside = (mention: Mention): boolean =>
    SET_ASIDE.test(mention.clause) && !HEDGE.test(mention.sentence) && !/\bor\b/.test(mention.sentence);
  // "First job: A. Second job: B." sets neither aside: a right job has to stand out from the others.
  const standsOut = mentions.some(
    (mention) =>
      isRight(mention) &&
      (!SET_ASIDE.test(mention.clause) || /\b(final|correct|right|answer|succe\w+|fixed)\b/.test(mention.clause)),
  );
  const told = (job: Job): boolean =>
    mentions.some(
      (mention) =>
        mention.jobs.includes(job) &&
        setAside(mention) &&
        (standsOut || /\b(fail|wrong|incorrect|mistake|discard|ignor)/.test(mention.clause)),
    );
  const rival = mentions.find((mention) => !isRight(mention) && !mention.jobs.some(told));
  if (rival) return fail(`the answer also offers ${rival.name}, which does not meet the task`);
  return pass(options.success);
}
