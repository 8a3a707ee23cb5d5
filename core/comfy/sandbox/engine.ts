import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../record/errors.ts";
import { TAG_KEY } from "../cancel.ts";
import type { ApiGraph, FileRef, HistoryEntry } from "../client.ts";
import { withGraph } from "../embedded.ts";
import { Evaluation, NodeFailure } from "./evaluation.ts";
import { digest } from "./meaning.ts";
import type { SandboxNode } from "./node-class.ts";
import { encodePng, type Frame } from "./pixels.ts";
import { Storage } from "./storage.ts";

export type Item = [number: number, id: string, graph: ApiGraph, extra: Record<string, unknown>, outputs: string[]];

const tagOf = ([, , , extra]: Item): string => String(extra[TAG_KEY]);

/** The sandbox's queue, history and files. Jobs run one at a time, after their submission has returned. */
export class Engine {
  readonly pending: Item[] = [];
  /** Each entry's JSON, by its job's id. */
  readonly history = new Storage();
  /** By "type/subfolder/name". */
  readonly files = new Storage();
  running: { item: Item; interrupt: AbortController } | undefined;
  /** Called with each event that a real server would send on its socket. */
  onEvent: (type: string, data: Record<string, unknown>, client: unknown) => void = () => {};
  readonly #classes: Map<string, SandboxNode>;
  readonly #msPerStep: number;
  /** As on a real server, a saver that the last job ran alike saves no new files. */
  #lastSaved = new Map<string, FileRef[]>();
  /** PNGs by what they are computed from. A task's reference and every right attempt make the same. */
  readonly #painted = new LRUCache<string, Buffer[]>({
    max: 256,
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (pngs) => pngs.reduce((sum, { length }) => sum + length, 1),
  });
  #previews = 0;

  constructor(classes: Map<string, SandboxNode>, msPerStep: number) {
    this.#classes = classes;
    this.#msPerStep = msPerStep;
  }

  /** A file by the name that LoadImage takes. */
  read(name: string): Uint8Array | undefined {
    const [, path = "", type = "input"] = name.match(/^(.*?)(?: \[(input|output|temp)\])?$/s) ?? [];
    return this.files.get(posix.join(type, path));
  }

  enqueue(item: Item): void {
    this.pending.push(item);
    setImmediate(() => this.running || this.#drain());
  }

  async #drain(): Promise<void> {
    for (let item = this.pending.shift(); item; item = this.pending.shift()) {
      const [, prompt_id, graph, extra] = item;
      const interrupt = new AbortController();
      this.running = { item, interrupt };
      const messages: HistoryEntry["status"]["messages"] = [];
      const emit = (type: string, data: Record<string, unknown> = {}): void => {
        messages.push([type, { prompt_id, timestamp: Date.now(), ...data }]);
        this.onEvent(type, { prompt_id, ...data }, extra.client_id);
      };
      emit("execution_start");
      const steps = Object.values(graph).reduce((sum, node) => sum + (Number(node.inputs.steps) || 0), 1);
      let outputs: HistoryEntry["outputs"] = {};
      try {
        // A timer's least delay would hold the queue to one job for each turn of a busy event loop.
        await (this.#msPerStep > 0 && sleep(steps * this.#msPerStep, undefined, { signal: interrupt.signal }));
        outputs = this.#execute(item);
        emit("execution_success");
      } catch (error) {
        const node_id = error instanceof NodeFailure ? error.node : "";
        if (interrupt.signal.aborted) emit("execution_interrupted");
        else
          emit("execution_error", {
            node_id,
            node_type: graph[node_id]?.class_type ?? "sandbox",
            exception_type: "RuntimeError",
            exception_message: messageOf(error),
            traceback: [],
          });
      }
      const completed = messages.at(-1)?.[0] === "execution_success";
      const status = { status_str: completed ? "success" : "error", completed, messages };
      this.history.set(prompt_id, Buffer.from(JSON.stringify({ prompt: item, outputs, status })), [tagOf(item)]);
      this.running = undefined;
      this.onEvent("executing", { prompt_id, node: null }, extra.client_id);
    }
  }

  #execute(item: Item): HistoryEntry["outputs"] {
    const [, , graph, , outputIds] = item;
    const evaluation = new Evaluation(graph, this.#classes, (name) => this.read(name));
    const saved = new Map<string, FileRef[]>();
    const outputs = outputIds.map((id) => {
      const { class_type, inputs } = graph[id] as ApiGraph[string];
      const { saves, extension } = this.#classes.get(class_type) as SandboxNode;
      if (saves === "text") return [id, { text: evaluation.compute(id) }];
      const type = saves === "temp" ? "temp" : "output";
      const prefix = type === "temp" ? `temp${this.#previews++}` : String(evaluation.readInput(id, "filename_prefix"));
      const source = digest([evaluation.identify(extension ? [id, 0] : inputs.images)]);
      const key = digest([source, inputs, type === "temp" ? tagOf(item) : prefix]);
      const makeFiles = (): Buffer[] => {
        if (extension) {
          evaluation.compute(id);
          return [Buffer.from(source)];
        }
        const pngs = this.#painted.get(source) ?? (evaluation.readInput(id, "images") as Frame[]).map(encodePng);
        this.#painted.set(source, pngs);
        return pngs.map((png) => withGraph(png, graph));
      };
      const place = { type, prefix, extension: extension?.(inputs) ?? "png" };
      const images = this.#lastSaved.get(key) ?? makeFiles().map((bytes) => this.#save(bytes, place, tagOf(item)));
      saved.set(key, images);
      return [id, extension ? { images, animated: [true] } : { images }];
    });
    this.#lastSaved = saved;
    return Object.fromEntries(outputs);
  }

  #save(
    bytes: Buffer,
    { type, prefix, extension }: Record<"type" | "prefix" | "extension", string>,
    tag: string,
  ): FileRef {
    const { dir: subfolder, base } = posix.parse(prefix);
    const folder = posix.join(type, subfolder);
    const nameAt = (count: number): string => `${base}_${String(count).padStart(5, "0")}_.${extension}`;
    let count = 1;
    while (this.files.has(`${folder}/${nameAt(count)}`)) count++;
    this.files.set(`${folder}/${nameAt(count)}`, bytes, [subfolder, tag]);
    return { filename: nameAt(count), subfolder, type };
  }
}
