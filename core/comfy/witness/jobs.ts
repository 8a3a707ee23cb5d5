import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { z } from "zod";
import { canonical } from "../../record/json.ts";
import { type Graph, type GraphNode, type Job, MAX_JOB_IMAGES } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import { cancelJobs, TAG_KEY } from "../cancel.ts";
import type { ClassLookup } from "../classes.ts";
import {
  type ApiGraph,
  type Client,
  type FileRef,
  failureOf,
  History,
  type HistoryEntry,
  PromptReply,
  type Queue,
} from "../client.ts";
import { FILE_INPUTS } from "../media-nodes.ts";
import type { TaskNodes } from "../nodes/task-nodes.ts";
import { NOTHING_SPENT, spendOnJob } from "./allowance.ts";
import { previewClips } from "./clip-previews.ts";
import type { AttemptFiles } from "./files.ts";
import { Refused, typeGraph } from "./guard.ts";
import { addHiddenNodes, withoutHiddenNodes } from "./hidden-nodes.ts";
import { checkLimits, GRAPH_LIMITS, type GraphLimits, runningIds } from "./limits.ts";
import type { PictureRules } from "./picture-setup.ts";
import { readSavedFiles } from "./saved-files.ts";
import { readQueue } from "./stand-in-jobs.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
/** The pause between two looks at a job doubles up to this. */
const MAX_POLL_MS = 25;
const QUEUE_POLL_MS = 1_000;
/** The most that the ladder asks for. */
const LADDER_NEEDS = { side: 1024, batch: 1, steps: GRAPH_LIMITS.steps };
/** A render that passes its bound with this many times what the task needs is the model's doing. */
const EXTRAVAGANT = 2;

interface Tracked {
  job: Job;
  demand: GraphLimits;
  cancelled: boolean;
  entry?: HistoryEntry;
  /** Resolves once its images are decoded. */
  collected?: Promise<void>;
}

export interface JobsOptions {
  comfy: Client;
  classOf: ClassLookup;
  allowNodes?: string[];
  files: AttemptFiles;
  tag: string;
  waitTimeoutMs: number;
  /** The room for jobs in a turn's share of a record. */
  jobBytes: number;
  rules?: PictureRules;
}

interface Submitter {
  clientId: string;
  call: number;
  /** From `freeId`. */
  id?: string;
  /** Inputs that the arena puts on a node. */
  added?(node: GraphNode): object | undefined;
  /** Hidden nodes, beside those that show its clips. */
  hidden?: ApiGraph;
}

/** A job that ended in an error, and that nobody cancelled. */
export interface FailedJob {
  job: Job;
  /** Its longest side. */
  side: number;
  failure: string;
  /** Runs it once more, outside the attempt's evidence. */
  failsAgain(signal: AbortSignal): Promise<boolean>;
}

interface Submission {
  status: number;
  reply: PromptReply;
}

/** The jobs of one attempt, from submission to their decoded images. */
export class AttemptJobs {
  readonly #options: JobsOptions;
  readonly #tracked = new Map<string, Tracked>();
  readonly #chosen = new Set<string>();
  #turn = 0;
  #spent = NOTHING_SPENT;
  readonly #oneAtATime = pLimit(1);

  constructor(options: JobsOptions) {
    this.#options = options;
  }

  get all(): Job[] {
    return [...this.#tracked.values()].map(({ job }) => job);
  }

  get limits(): GraphLimits {
    return this.#options.rules?.limits ?? GRAPH_LIMITS;
  }

  get taskNodes(): TaskNodes | undefined {
    return this.#options.rules?.taskNodes;
  }

  get turn(): number {
    return this.#turn;
  }

  /** Each turn has its own allowance of jobs. */
  nextTurn(): void {
    this.#turn++;
    this.#spent = NOTHING_SPENT;
  }

  /** What a job's graph takes of each limit. */
  demandOf(id: string): GraphLimits | undefined {
    return this.#tracked.get(id)?.demand;
  }

  get #open(): Tracked[] {
    return [...this.#tracked.values()].filter(({ entry, cancelled }) => !entry && !cancelled);
  }

  owns(id: unknown): boolean {
    return typeof id === "string" && this.#tracked.has(id);
  }

  markSeen(id: string): void {
    const tracked = this.#tracked.get(id);
    if (tracked) tracked.job.seen = true;
  }

  /** What the graph's loaders will read. A file that is not known yet may be one that a job has just saved. */
  async #loadedBy(graph: Graph): Promise<Job["loaded"]> {
    const { files } = this.#options;
    const loaders = runningIds(graph, this.taskNodes)
      .map((id) => [id, graph[id] as GraphNode] as const)
      .filter(([, node]) => FILE_INPUTS.has(node.class_type) || files.loadedBy(node));
    if (loaders.some(([, node]) => !files.loadedBy(node))) await this.refresh();
    const loaded = loaders.map(([id, node]) => [id, files.loadedBy(node)] as const);
    return Object.fromEntries(loaded.flatMap(([id, picture]) => (picture ? [[id, picture]] : [])));
  }

  /**
   * The id that a client chose for its job, unless any job has it. Some clients never read the one in the answer, and
   * with somebody else's id an attempt could read their job.
   */
  async freeId(chosen: unknown): Promise<string | undefined> {
    if (typeof chosen !== "string" || !UUID.test(chosen) || this.#chosen.has(chosen)) return undefined;
    this.#chosen.add(chosen);
    const { comfy } = this.#options;
    const { queue_running, queue_pending } = await this.queue();
    const ended = await comfy.get(`/history/${chosen}`, z.looseObject({}));
    const isTaken = chosen in ended || [...queue_running, ...queue_pending].some(([, id]) => id === chosen);
    return isTaken ? undefined : chosen;
  }

  async submit(submitted: unknown, { clientId, call, id, added, hidden }: Submitter): Promise<Submission> {
    const { comfy, classOf, allowNodes, files, tag, rules } = this.#options;
    const graph = await typeGraph(withoutHiddenNodes(submitted), classOf, allowNodes, this.taskNodes);
    const loaded = await this.#loadedBy(graph);
    const { images, ...demand } = checkLimits(graph, (node) => files.loadedBy(node), {
      limits: this.limits,
      readable: !rules,
      taskNodes: this.taskNodes,
    });
    if (images > MAX_JOB_IMAGES) throw new Refused(`A job may save and preview at most ${MAX_JOB_IMAGES} pictures.`);
    const spent = spendOnJob(this.#spent, graph, images + Object.keys(loaded).length, this.#options);
    // Newer servers report a cached job's outputs only to a client that names itself.
    const body = {
      prompt: addHiddenNodes(files.confine(graph, added), { ...previewClips(graph), ...hidden }),
      prompt_id: id,
      client_id: clientId,
      extra_data: { [TAG_KEY]: tag },
    };
    // Taken before the server is asked, so that submissions side by side cannot share one place.
    const before = this.#spent;
    this.#spent = spent;
    const response = await comfy.post("/prompt", body);
    const reply = files.reveal(await comfy.parse(response, PromptReply));
    if (reply.prompt_id) {
      const job: Job = { id: reply.prompt_id, call, graph, status: "unfinished", seen: false, images: [], loaded };
      if (rules) job.turn = this.#turn;
      this.#tracked.set(job.id, { job, demand, cancelled: false });
    } else {
      if (this.#spent === spent) this.#spent = before;
      if (id) this.#chosen.delete(id);
    }
    return { status: response.status, reply };
  }

  queue(): Promise<Queue> {
    return readQueue(this.#options.comfy, async () => {
      await this.refresh();
      return this.#open.map(({ job }) => [0, job.id, {}, {}, []]);
    });
  }

  /** Learns of the jobs that have ended, and of their files. */
  async refresh(): Promise<void> {
    for (const id of [...this.#tracked.keys()]) await this.#entry(id);
  }

  /** One of our jobs' history, once it has ended and its images are decoded. */
  async history(id: string): Promise<HistoryEntry | undefined> {
    const entry = await this.#entry(id);
    return entry && this.#options.files.reveal(entry);
  }

  /** The pictures that a node of one of our jobs showed, even a hidden node. */
  shownBy(id: string, node: string): FileRef[] {
    return this.#tracked.get(id)?.entry?.outputs[node]?.images ?? [];
  }

  /** Learns of the files of the jobs that ended unread, and reads none of them. */
  async noteUnreadFiles(): Promise<void> {
    const { comfy, files } = this.#options;
    for (const [id, tracked] of this.#tracked) {
      const entry = !tracked.entry && (await comfy.get(`/history/${id}`, History))[id];
      if (entry) files.noteOutputs(entry);
    }
  }

  async #entry(id: string): Promise<HistoryEntry | undefined> {
    const tracked = this.#tracked.get(id);
    if (!tracked) return undefined;
    const entry = tracked.entry ?? (await this.#options.comfy.get(`/history/${id}`, History))[id];
    if (!entry) return undefined;
    tracked.entry = entry;
    tracked.collected ??= this.#collect(tracked, entry);
    await tracked.collected;
    return entry;
  }

  get failed(): FailedJob[] {
    return [...this.#tracked.values()].flatMap(({ job, demand, entry, cancelled }) => {
      const failure = entry && !cancelled && failureOf(this.#options.files.reveal(entry));
      return failure
        ? [{ job, side: demand.side, failure, failsAgain: (signal) => this.#failsAgain(job, signal) }]
        : [];
    });
  }

  async #failsAgain({ graph, loaded }: Job, signal: AbortSignal): Promise<boolean> {
    const jobs = new AttemptJobs({ ...this.#options, jobBytes: Number.POSITIVE_INFINITY });
    // A file that it loaded has been replaced since, so a success would prove nothing.
    if (canonical(await jobs.#loadedBy(graph)) !== canonical(loaded)) return true;
    await jobs.submit(graph, { clientId: randomUUID(), call: 0 });
    await jobs.settle(signal).finally(() => jobs.cancel().catch(() => {}));
    return jobs.all[0]?.status !== "success";
  }

  #isExtravagant({ demand }: Tracked): boolean {
    const needs = this.#options.rules?.needs ?? LADDER_NEEDS;
    return (["side", "batch", "steps"] as const).some((measure) => demand[measure] > EXTRAVAGANT * needs[measure]);
  }

  async #collect(tracked: Tracked, entry: HistoryEntry): Promise<void> {
    const { classOf, allowNodes, files, rules } = this.#options;
    const { job } = tracked;
    files.noteOutputs(entry);
    const failure = failureOf(entry);
    job.status = failure ? "error" : "success";
    // The server's copy has its numbers as it used them: 12.7 steps are 12, and "12" is 12.
    job.graph = await typeGraph(files.reveal(entry.prompt[2]), classOf, allowNodes, this.taskNodes);
    if (failure === "interrupted" && !tracked.cancelled)
      throw new Outage("somebody else interrupted the job in ComfyUI");
    await readSavedFiles({ job, files, rules }, entry);
  }

  get busy(): boolean {
    return this.#open.length > 0;
  }

  /** Waits until every job has ended. Those who wait take turns, so that the server is polled only once. */
  settle(signal: AbortSignal): Promise<void> {
    return this.#oneAtATime(() => this.#poll(signal));
  }

  /** Waiting in line and rendering each have their own bound. */
  async #poll(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { waitTimeoutMs } = this.#options;
    for (const tracked of this.#open) {
      const { id } = tracked.job;
      let wasRunning = false;
      let pauseMs = 2;
      let since = Date.now();
      let nextLook = since + Math.min(QUEUE_POLL_MS, waitTimeoutMs / 2);
      while (!tracked.cancelled && !(await this.#entry(id))) {
        if (Date.now() >= nextLook) {
          nextLook = Date.now() + QUEUE_POLL_MS;
          const queue = await this.queue();
          const running = queue.queue_running.some((item) => item[1] === id);
          const lost = !running && !queue.queue_pending.some((item) => item[1] === id);
          if (lost && !tracked.cancelled && !(await this.#entry(id))) {
            throw new Outage("ComfyUI lost the job: it has probably restarted");
          }
          if (running && !wasRunning) [wasRunning, since] = [true, Date.now()];
        }
        if (Date.now() - since > waitTimeoutMs) {
          if (wasRunning && this.#isExtravagant(tracked)) {
            await this.cancel([id]);
            break;
          }
          const what = wasRunning ? "rendered" : "waited behind other jobs";
          throw new Outage(`the job ${what} for more than ${waitTimeoutMs} ms (--wait-timeout-ms)`);
        }
        await sleep(pauseMs, undefined, { signal });
        pauseMs = Math.min(2 * pauseMs, MAX_POLL_MS);
      }
    }
    await Promise.all([...this.#tracked.values()].map(({ collected }) => collected));
  }

  /** Cancels those of our unfinished jobs that `ids` names, or all of them. False if there were none. */
  async cancel(ids?: unknown[]): Promise<boolean> {
    const chosen = this.#open.filter(({ job }) => !ids || ids.includes(job.id));
    if (chosen.length === 0) return false;
    for (const tracked of chosen) tracked.cancelled = true;
    const known = chosen.map(({ job }) => job.id);
    await cancelJobs(this.#options.comfy, ([, id]) => known.includes(id), known);
    return true;
  }
}
