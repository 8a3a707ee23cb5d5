import { nodeAt } from "../graph/graph.ts";
import { isSampler, lineage, positiveTexts, scheduleOf } from "../graph/sampling.ts";
import type { Evidence, GraphNode, Job, SavedImage } from "../record/schema.ts";

/** Two full batches. Checks try renders in pairs, so a padded record must not bring thousands. */
const MAX_RENDERS_A_JOB = 8;

export type Size = { width: number; height: number };
export type Picturing = Size & { subject: string };

/** A saved `output` image, with the nodes and the samplers that its pixels came through, nearest first. */
export interface Output {
  job: Job;
  image: SavedImage;
  saver: GraphNode;
  lineage: GraphNode[];
  samplers: GraphNode[];
}

export function outputsOf(job: Job): Output[] {
  return job.images.flatMap((image) => {
    const saver = nodeAt(job.graph, image.node);
    if (!saver || image.type !== "output") return [];
    const nodes = lineage(job.graph, saver.inputs.images);
    const samplers = nodes.filter((node) => isSampler(node) && scheduleOf(job.graph, node).steps > 0);
    return [{ job, image, saver, lineage: nodes, samplers }];
  });
}

/** Candidates that are whittled down, condition by condition. `reason` tells why the closest ones fell out. */
export interface Sieve<T> {
  left: T[];
  reason: string;
}

export function keep<T>(sieve: Sieve<T>, test: (item: T) => boolean, why: (closest: T) => string): Sieve<T> {
  const closest = sieve.left.at(-1);
  return closest === undefined ? sieve : { left: sieve.left.filter(test), reason: why(closest) };
}

function expand<T, U>(sieve: Sieve<T>, into: (item: T) => U[], why: string): Sieve<U> {
  return { left: sieve.left.flatMap(into), reason: sieve.left.length > 0 ? why : sieve.reason };
}

export function hasSize(image: Size, size: Size): boolean {
  return image.width === size.width && image.height === size.height;
}

/** The output's samplers whose positive text contains the subject; case, spacing and a leading article aside. */
export function samplersOf(output: Output, subject: string): GraphNode[] {
  const squash = (text: string): string => text.toLowerCase().replace(/\s+/g, "");
  const wanted = squash(subject.replace(/^(an?|the)\s+/i, ""));
  return output.samplers.filter((sampler) =>
    positiveTexts(output.job.graph, sampler).some((text) => squash(text).includes(wanted)),
  );
}

function stepsOf(output: Output): number {
  return output.samplers.reduce((sum, sampler) => sum + scheduleOf(output.job.graph, sampler).steps, 0);
}

export function withSteps<T>(sieve: Sieve<T>, steps: number, outputOf: (item: T) => Output): Sieve<T> {
  return keep(
    sieve,
    (item) => stepsOf(outputOf(item)) === steps,
    (item) => `the sampler ran ${stepsOf(outputOf(item))} steps; ${steps} were asked`,
  );
}

/** The attempt's renders of `subject` at `width` x `height`. */
export function findRenders(evidence: Evidence, wanted: Picturing): Sieve<Output> {
  let jobs: Sieve<Job> = { left: evidence.jobs, reason: "the server accepted no job" };
  jobs = keep(
    jobs,
    (job) => job.seen,
    () => "the model never checked that its job had finished",
  );
  jobs = keep(
    jobs,
    (job) => job.status === "success",
    () => "the job failed on the server",
  );
  let outputs = expand(jobs, outputsOf, "the job saved no output image");
  outputs = keep(
    outputs,
    (output) => output.samplers.length > 0,
    () => "no sampler made the saved image",
  );
  outputs = keep(
    outputs,
    (output) => samplersOf(output, wanted.subject).length > 0,
    () => `the sampler's positive text does not contain "${wanted.subject}"`,
  );
  outputs = keep(
    outputs,
    (output) => hasSize(output.image, wanted),
    ({ image }) => `the image is ${image.width} x ${image.height}; ${wanted.width} x ${wanted.height} was asked`,
  );
  const { left } = outputs;
  return { ...outputs, left: left.filter(({ job }, index) => left[index - MAX_RENDERS_A_JOB]?.job !== job) };
}

/** Every way to take one of `firsts`, and one of `seconds` from a later job. */
export function inOrder(evidence: Evidence, firsts: Sieve<Output>, seconds: Sieve<Output>): Sieve<[Output, Output]> {
  const position = (output: Output): number => evidence.jobs.indexOf(output.job);
  return expand(
    firsts,
    (first) =>
      seconds.left
        .filter((second) => position(second) > position(first))
        .map((second): [Output, Output] => [first, second]),
    seconds.left.length > 0 ? "no second render followed the first" : `in the second render, ${seconds.reason}`,
  );
}

/** Each solution as the jobs that its answer must name. */
export function jobsOf(sieve: Sieve<Output | Output[]>): Sieve<Job[]> {
  return { reason: sieve.reason, left: sieve.left.map((outputs) => [outputs].flat().map((output) => output.job)) };
}
