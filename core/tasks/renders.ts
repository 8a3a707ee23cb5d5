import { memoized } from "../record/memo.ts";
import type { Evidence, Graph, GraphNode, Job, SavedImage } from "../record/schema.ts";
import type { Conditions, Problem } from "./finding.ts";
import { nodeAt, numberOf, sourceOf } from "./graph/graph.ts";
import { perGraph } from "./graph/memory.ts";
import { isSampler, lineage, positiveTexts, scheduleOf } from "./graph/sampling.ts";
import { expand, keep, problemOf, type Sieve } from "./sieve.ts";
import type { Observed } from "./suite.ts";

/** Two full batches. Checks try renders in pairs, so a padded record must not bring thousands. */
const MAX_RENDERS_A_JOB = 8;
/** A light finishing pass may have a prompt of its own. Past this share, it paints another picture. */
const MAX_REPAINTED = 0.25 + 1e-9;

export type Size = { width: number; height: number };
export type Picturing = Size & { subject: string };

/** A saved `output` image, with the nodes and the samplers that its pixels came through, nearest first. */
export interface Output {
  job: Job;
  image: SavedImage;
  saver: GraphNode;
  lineage: readonly GraphNode[];
  samplers: GraphNode[];
}

function submittedJobs({ jobs }: Evidence): Sieve<Job> {
  return { left: jobs, reason: "the server accepted no job" };
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** In ComfyUI's syntax, a weight of zero or less takes the words out of the picture. */
const SWITCHED_OFF = /\([^():]*:\s*(?:-[\d.]+|[0.]+)\s*\)/g;

/**
 * The jobs that had ended before the model answered. A tool call is held until the attempt's jobs have ended. A verdict
 * that asked whether the job happened to be done by the time of the answer would depend on the speed of the GPU.
 */
function endedJobs({ evidence, calls, isAgent }: Observed): Sieve<Job> {
  // An agent's own requests are not held. Jobs run in order, so it need only wait for its last.
  const before = evidence.jobs.slice(0, isAgent ? evidence.jobs.findLastIndex(({ seen }) => seen) + 1 : 0);
  return keep(
    submittedJobs(evidence),
    (job) => job.status !== "unfinished" && (job.seen || job.call < calls.length - 1 || before.includes(job)),
    "the model answered without waiting for its job to finish",
  );
}

/** The prompt's words in their order, a leading article aside. Other words and weights may stand among them. */
function hasPrompt(text: string, prompt: string): boolean {
  const wanted = wordsOf(prompt.replace(/^(an?|the)\s+/i, ""));
  let found = 0;
  for (const word of wordsOf(text.replace(SWITCHED_OFF, " "))) if (word === wanted[found]) found++;
  return found === wanted.length;
}

/** At a cfg of 0, ComfyUI follows the negative prompt alone. */
function isSteered(graph: Graph, sampler: GraphNode): boolean {
  return numberOf(graph, sourceOf(graph, sampler.inputs.guider) ?? sampler, "cfg") !== 0;
}

/** Whether samplers with other prompts have painted over the work of those that `own` lists. */
export function isRepainted({ job: { graph }, samplers }: Output, own: GraphNode[]): boolean {
  const owned = new Set(own);
  const paintsOver = (sampler: GraphNode): boolean =>
    !owned.has(sampler) && lineage(graph, sampler.inputs.latent_image).some((node) => owned.has(node));
  const kept = samplers.filter(paintsOver).reduce((share, node) => share * (1 - scheduleOf(graph, node).denoise), 1);
  return 1 - kept > MAX_REPAINTED;
}

/** The images of one saver share these lists. */
const originOf = perGraph((graph, saver: GraphNode): Pick<Output, "lineage" | "samplers"> => {
  const nodes = lineage(graph, saver.inputs.images);
  return { lineage: nodes, samplers: nodes.filter((node) => isSampler(node) && scheduleOf(graph, node).steps > 0) };
});

export function outputsOf(job: Job): Output[] {
  return job.images.flatMap((image) => {
    const saver = nodeAt(job.graph, image.node);
    if (!saver || image.type !== "output") return [];
    return [{ job, image, saver, ...originOf(job.graph, saver) }];
  });
}

export function hasSize(image: Size, size: Size): boolean {
  return image.width === size.width && image.height === size.height;
}

/** `read`, made once for all the images of one saver. It must not look at the image. */
export function perSaver<T>(read: (output: Output) => T): (output: Output) => T {
  const known = new Map<Output["samplers"], T>();
  return (output) => {
    if (!known.has(output.samplers)) known.set(output.samplers, read(output));
    return known.get(output.samplers) as T;
  };
}

/** Gives an output's samplers whose positive text has the prompt. Each text is read once, however many share it. */
export function samplersWith(prompt: string): (output: Output) => GraphNode[] {
  const isInText = memoized((text: string) => hasPrompt(text, prompt));
  const isInNode = memoized((texts: string[]) => texts.some(isInText));
  const isInAny = memoized((nodes: readonly string[][]) => nodes.some(isInNode));
  return perSaver(({ job, samplers }) => samplers.filter((sampler) => isInAny(positiveTexts(job.graph, sampler))));
}

function sampledSteps(output: Output): number {
  return output.samplers.reduce((sum, sampler) => sum + scheduleOf(output.job.graph, sampler).steps, 0);
}

export function withSteps<T>(sieve: Sieve<T>, steps: number, outputOf: (item: T) => Output): Sieve<T> {
  const stepsOf = memoized(sampledSteps);
  return keep(
    sieve,
    (item) => stepsOf(outputOf(item)) === steps,
    (item) => `the sampler ran ${stepsOf(outputOf(item))} steps; ${steps} were asked`,
  );
}

function finishedJobs(observed: Observed): Sieve<Job> {
  return keep(endedJobs(observed), (job) => job.status === "success", "the job failed on the server");
}

/** The attempt's renders of `subject` at `width` x `height`. */
export function findRenders(observed: Observed, wanted: Picturing): Sieve<Output> {
  const own = samplersWith(wanted.subject);
  let outputs = expand(finishedJobs(observed), outputsOf, "the job saved no output image");
  outputs = keep(outputs, (output) => output.samplers.length > 0, "no sampler made the saved image");
  outputs = keep(
    outputs,
    (output) => own(output).length > 0,
    `the sampler's positive text does not contain "${wanted.subject}"`,
  );
  outputs = keep(
    outputs,
    (output) => own(output).some((sampler) => isSteered(output.job.graph, sampler)),
    "the sampler's cfg is 0, so the prompt has no effect",
  );
  outputs = keep(
    outputs,
    perSaver((output) => !isRepainted(output, own(output))),
    "a later sampler paints another prompt over the picture",
  );
  outputs = keep(
    outputs,
    (output) => hasSize(output.image, wanted),
    ({ image }) => `the image is ${image.width} x ${image.height}; ${wanted.width} x ${wanted.height} was asked`,
  );
  const { left } = outputs;
  return { ...outputs, left: left.filter(({ job }, index) => left[index - MAX_RENDERS_A_JOB]?.job !== job) };
}

export type Pair = [Output, Output];

/** Every way to take one of `firsts`, and one of `seconds` from a later job. */
export function inOrder(evidence: Evidence, firsts: Sieve<Output>, seconds: Sieve<Output>): Sieve<Pair> {
  const position = memoized((output: Output) => evidence.jobs.indexOf(output.job));
  const pairsOf = (first: Output): Pair[] =>
    seconds.left.filter((second) => position(second) > position(first)).map((second) => [first, second]);
  const why =
    seconds.left.length > 0 || evidence.jobs.length < 2
      ? "no second render followed the first"
      : `in the second render, ${seconds.reason}`;
  return expand(firsts, pairsOf, why);
}

/** Whether the answer's `fields` hold, in order, the ids of one solution's jobs. */
function judgeIds({ answer, evidence }: Observed, solutions: Output[][], fields: string[]): Problem {
  const named = fields.map((field) =>
    evidence.jobs.filter(({ id }) => id.toLowerCase() === answer[field]?.toLowerCase()),
  );
  const isNamed = (outputs: Output[]): boolean => outputs.every(({ job }, index) => named[index]?.includes(job));
  if (solutions.some(isNamed)) return undefined;
  const invented = fields.find((_field, index) => named[index]?.length === 0);
  if (invented) return `${invented} is "${answer[invented]}", and this attempt made no job with that id`;
  if (solutions.some((outputs) => isNamed(outputs.toReversed()))) return "the answer has the two jobs' ids swapped";
  const right = solutions.at(-1)?.map(({ job }) => job.id) ?? [];
  return `the work was done by ${right.join(" and ")}, but the answer names another job`;
}

/** The conditions of a task that is done by jobs, and whose answer gives their ids in `fields`. */
export function jobConditions(observed: Observed, sieve: Sieve<Output | Pair>, fields = ["prompt_id"]): Conditions {
  const solutions = sieve.left.map((outputs) => [outputs].flat());
  return {
    submitted: problemOf(submittedJobs(observed.evidence)),
    finished: problemOf(finishedJobs(observed)),
    right: problemOf(sieve),
    answered: problemOf(sieve) ?? judgeIds(observed, solutions, fields),
  };
}
