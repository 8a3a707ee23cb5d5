import pLimit from "p-limit";
import { type GraphNode, type Job, MAX_JOB_IMAGES } from "../../record/schema.ts";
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
import { waitForJob } from "./waiting.ts";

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
  /** One that no job has. Without it, the server chooses. */
  id?: string;
  /** Inputs that the arena puts on a node. */
  added?(node: GraphNode): object | undefined;
  /** Hidden nodes, beside those that show its clips. */
  hidden?: ApiGraph;
}

interface Submission {
  status: number;
  reply: PromptReply;
}

/** Keeps track of one attempt's jobs on the server, from their submission until they end or are cancelled. */
export class AttemptJobs {
  readonly options: JobsOptions;
  readonly #tracked = new Map<string, Tracked>();
  #turn = 0;
  #spent = NOTHING_SPENT;
  readonly #oneAtATime = pLimit(1);

  constructor(options: JobsOptions) {
    this.options = options;
  }

  get tracked(): Readonly<Tracked>[] {
    return [...this.#tracked.values()];
  }

  get all(): Job[] {
    return this.tracked.map(({ job }) => job);
  }

  get limits(): GraphLimits {
    return this.options.rules?.limits ?? GRAPH_LIMITS;
  }

  get taskNodes(): TaskNodes | undefined {
    return this.options.rules?.taskNodes;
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
    return this.tracked.filter(({ entry, cancelled }) => !entry && !cancelled);
  }

  owns(id: unknown): boolean {
    return typeof id === "string" && this.#tracked.has(id);
  }

  markSeen(id: string): void {
    const tracked = this.#tracked.get(id);
    if (tracked) tracked.job.seen = true;
  }

  async submit(submitted: unknown, { clientId, call, id, added, hidden }: Submitter): Promise<Submission> {
    const { comfy, classOf, allowNodes, files, tag, rules } = this.options;
    const graph = await typeGraph(withoutHiddenNodes(submitted), classOf, allowNodes, this.taskNodes);
    const running = runningIds(graph, this.taskNodes);
    // A file that is not known yet may be one that a job has just saved.
    const lacksFile = (node: GraphNode): boolean => FILE_INPUTS.has(node.class_type) && !files.loadedBy(node);
    if (running.some((nodeId) => lacksFile(graph[nodeId] as GraphNode))) await this.refresh();
    const loaded = files.loadedIn(graph, running);
    const { images, ...demand } = checkLimits(graph, (node) => files.loadedBy(node), {
      limits: this.limits,
      readable: !rules,
      taskNodes: this.taskNodes,
    });
    if (images > MAX_JOB_IMAGES) throw new Refused(`A job may save and preview at most ${MAX_JOB_IMAGES} pictures.`);
    const spent = spendOnJob(this.#spent, graph, images + Object.keys(loaded).length, this.options);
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
    } else if (this.#spent === spent) this.#spent = before;
    return { status: response.status, reply };
  }

  queue(): Promise<Queue> {
    return readQueue(this.options.comfy, async () => {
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
    return entry && this.options.files.reveal(entry);
  }

  /** The pictures that a node of one of our jobs showed, even a hidden node. */
  shownBy(id: string, node: string): FileRef[] {
    return this.#tracked.get(id)?.entry?.outputs[node]?.images ?? [];
  }

  /** Learns of the files of the jobs that ended unread, and reads none of them. */
  async noteUnreadFiles(): Promise<void> {
    const { comfy, files } = this.options;
    for (const [id, tracked] of this.#tracked) {
      const entry = !tracked.entry && (await comfy.get(`/history/${id}`, History))[id];
      if (entry) files.noteOutputs(entry);
    }
  }

  async #entry(id: string): Promise<HistoryEntry | undefined> {
    const tracked = this.#tracked.get(id);
    if (!tracked) return undefined;
    const entry = tracked.entry ?? (await this.options.comfy.get(`/history/${id}`, History))[id];
    if (!entry) return undefined;
    tracked.entry = entry;
    tracked.collected ??= this.#collect(tracked, entry);
    await tracked.collected;
    return entry;
  }

  async #collect(tracked: Tracked, entry: HistoryEntry): Promise<void> {
    const { classOf, allowNodes, files, rules } = this.options;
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
    return this.#oneAtATime(async () => {
      signal.throwIfAborted();
      for (const tracked of this.#open) {
        const { id } = tracked.job;
        const awaited = {
          id,
          demand: tracked.demand,
          isOver: async () => tracked.cancelled || (await this.#entry(id)) !== undefined,
          readQueue: () => this.queue(),
        };
        if ((await waitForJob(awaited, this.options, signal)) === "runaway") await this.cancel([id]);
      }
      await Promise.all(this.tracked.map(({ collected }) => collected));
    });
  }

  /** Cancels those of our unfinished jobs that `ids` names, or all of them. False if there were none. */
  async cancel(ids?: unknown[]): Promise<boolean> {
    const chosen = this.#open.filter(({ job }) => !ids || ids.includes(job.id));
    if (chosen.length === 0) return false;
    for (const tracked of chosen) tracked.cancelled = true;
    const known = chosen.map(({ job }) => job.id);
    await cancelJobs(this.options.comfy, ([, id]) => known.includes(id), known);
    return true;
  }
}
