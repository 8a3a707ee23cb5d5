import { setTimeout as sleep } from "node:timers/promises";
import { jsonBytes } from "../../record/fit.ts";
import { type Job, MAX_JOBS } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { Outage } from "../../system/errors.ts";
import { cancelJobs, TAG_KEY } from "../cancel.ts";
import type { ClassLookup } from "../classes.ts";
import {
  type Client,
  failureOf,
  History,
  type HistoryEntry,
  imagesOf,
  PromptReply,
  Queue,
  viewPath,
} from "../client.ts";
import { pictureOf } from "../png.ts";
import type { AttemptFiles } from "./files.ts";
import { IMAGE_OUTPUTS, Refused, typeGraph } from "./guard.ts";
import { checkLimits, GRAPH_LIMITS } from "./limits.ts";

const POLL_MS = 25;
const QUEUE_POLL_MS = 1_000;
const MAX_GRAPH_BYTES_IN_ALL = 96_000;
/** What a record takes for one saved or loaded image, or for a job's own fields. */
const ENTRY_BYTES = 300;
/** The largest image that any task asks for. Memory that runs out beyond it is the model's doing. */
const TASK_SIDE = 1024;
const OUT_OF_MEMORY = /out of memory|OutOfMemory|MemoryError|Allocation on device|can't allocate|not enough memory/i;
const MACHINE_FAULT =
  /No space left|not enough space|quota exceeded|Read-only file|PermissionError|(CUDA|HIP|cuDNN) error|CUBLAS_/i;

interface Tracked {
  job: Job;
  taskSized: boolean;
  cancelled: boolean;
  entry?: HistoryEntry;
  /** Resolves once its images are decoded. */
  collected?: Promise<void>;
}

export interface JobsOptions {
  comfy: Client;
  classOf: ClassLookup;
  files: AttemptFiles;
  tag: string;
  waitTimeoutMs: number;
  /** The room for jobs in the attempt's share of a record. Evidence is never cut, so a job past it is refused. */
  jobBytes: number;
}

/** The jobs of one attempt, from submission to their decoded images. */
export class AttemptJobs {
  readonly #options: JobsOptions;
  readonly #tracked = new Map<string, Tracked>();
  #graphBytes = 0;
  #recordBytes = 0;
  #settling: Promise<unknown> = Promise.resolve();

  constructor(options: JobsOptions) {
    this.#options = options;
  }

  get all(): Job[] {
    return [...this.#tracked.values()].map(({ job }) => job);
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

  async submit(submitted: unknown, clientId: string, call: number): Promise<{ status: number; reply: PromptReply }> {
    const { comfy, classOf, files, tag, jobBytes } = this.#options;
    const graph = await typeGraph(submitted, classOf);
    const bytes = jsonBytes(graph);
    if (bytes > GRAPH_LIMITS.bytes) throw new Refused(`A graph may take at most ${GRAPH_LIMITS.bytes} bytes of JSON.`);
    const extent = checkLimits(graph, (node) => files.loadedBy(node));
    const imageNodes = Object.values(graph).filter(
      (node) => IMAGE_OUTPUTS.includes(node.class_type) || files.loadedBy(node),
    );
    const recordBytes = bytes + ENTRY_BYTES * (1 + imageNodes.length * extent.batch);
    const isFull = this.#graphBytes + bytes > MAX_GRAPH_BYTES_IN_ALL || this.#recordBytes + recordBytes > jobBytes;
    if (isFull || this.#tracked.size >= MAX_JOBS)
      throw new Refused("This task has used up its jobs. Answer with what you have.");
    // Newer servers report a cached job's outputs only to a client that names itself.
    const body = { prompt: files.confine(graph), client_id: clientId, extra_data: { [TAG_KEY]: tag } };
    const response = await comfy.post("/prompt", body);
    const reply = files.reveal(await comfy.parse(response, PromptReply));
    if (reply.prompt_id) {
      this.#graphBytes += bytes;
      this.#recordBytes += recordBytes;
      const loaded = Object.fromEntries(
        Object.entries(graph).flatMap(([id, node]) => {
          const picture = files.loadedBy(node);
          return picture ? [[id, picture]] : [];
        }),
      );
      this.#tracked.set(reply.prompt_id, {
        job: { id: reply.prompt_id, call, graph, status: "unfinished", seen: false, images: [], loaded },
        taskSized: extent.side <= TASK_SIDE && extent.batch === 1,
        cancelled: false,
      });
    }
    return { status: response.status, reply };
  }

  /** One of our jobs' history, once it has ended and its images are decoded. */
  async history(id: string): Promise<HistoryEntry | undefined> {
    const tracked = this.#tracked.get(id);
    if (!tracked) return undefined;
    const entry = tracked.entry ?? (await this.#options.comfy.get(`/history/${id}`, History))[id];
    if (!entry) return undefined;
    tracked.entry = entry;
    tracked.collected ??= this.#collect(tracked, entry);
    await tracked.collected;
    return this.#options.files.reveal(entry);
  }

  async #collect(tracked: Tracked, entry: HistoryEntry): Promise<void> {
    const { comfy, classOf, files } = this.#options;
    const { job } = tracked;
    const failure = failureOf(files.reveal(entry));
    job.status = failure ? "error" : "success";
    // The server's copy has its numbers as it used them: 12.7 steps are 12, and "12" is 12.
    job.graph = await typeGraph(files.reveal(entry.prompt[2]), classOf);
    if (failure === "interrupted" && !tracked.cancelled)
      throw new Outage("somebody else interrupted the job in ComfyUI");
    if (failure && (MACHINE_FAULT.test(failure) || (tracked.taskSized && OUT_OF_MEMORY.test(failure)))) {
      throw new Outage(`ComfyUI's machine could not run the job: ${cut(failure, 300)}`);
    }
    for (const { node, ...ref } of imagesOf(entry)) {
      const response = await comfy.request(viewPath(ref));
      const picture = pictureOf(new Uint8Array(await response.arrayBuffer()));
      if (!picture) throw new Outage(`ComfyUI reported ${ref.filename}, but does not serve it as a PNG`);
      files.add(ref, picture);
      job.images.push({ node, filename: ref.filename, type: ref.type, ...picture });
    }
  }

  get busy(): boolean {
    return this.#open.length > 0;
  }

  /** Waits until every job has ended. Those who wait take turns, so that the server is polled only once. */
  settle(signal: AbortSignal): Promise<void> {
    const settled = this.#settling.then(() => this.#poll(signal));
    this.#settling = settled.catch(() => {});
    return settled;
  }

  /** Waiting in line and rendering each have their own bound. */
  async #poll(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { comfy, waitTimeoutMs } = this.#options;
    for (const tracked of this.#open) {
      const { id } = tracked.job;
      let wasRunning = false;
      let since = Date.now();
      let nextLook = since + Math.min(QUEUE_POLL_MS, waitTimeoutMs / 2);
      while (!tracked.cancelled && !(await this.history(id))) {
        if (Date.now() >= nextLook) {
          nextLook = Date.now() + QUEUE_POLL_MS;
          const queue = await comfy.get("/queue", Queue);
          const running = queue.queue_running.some((item) => item[1] === id);
          const lost = !running && !queue.queue_pending.some((item) => item[1] === id);
          if (lost && !tracked.cancelled && !(await this.history(id))) {
            throw new Outage("ComfyUI lost the job: it has probably restarted");
          }
          if (running && !wasRunning) [wasRunning, since] = [true, Date.now()];
        }
        if (Date.now() - since > waitTimeoutMs) {
          const what = wasRunning ? "rendered" : "waited behind other jobs";
          throw new Outage(`the job ${what} for more than ${waitTimeoutMs} ms (--wait-timeout-ms)`);
        }
        await sleep(POLL_MS, undefined, { signal });
      }
    }
    await Promise.all([...this.#tracked.values()].map(({ collected }) => collected));
  }

  /** Cancels those of our unfinished jobs that `ids` names, or all of them. */
  async cancel(ids?: unknown[]): Promise<void> {
    const chosen = this.#open.filter(({ job }) => !ids || ids.includes(job.id));
    if (chosen.length === 0) return;
    for (const tracked of chosen) tracked.cancelled = true;
    await cancelJobs(this.#options.comfy, ([, id]) => chosen.some(({ job }) => job.id === id));
  }
}
