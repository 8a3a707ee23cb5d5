import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";
import { messageOf } from "../../record/errors.ts";
import type { ApiGraph, FileRef, HistoryEntry } from "../client.ts";
import { isPng, withGraph } from "../embedded.ts";
import { pictureOfFile } from "../picture-file.ts";
import { hashPixels } from "../png.ts";
import { digest, type Raster } from "./meaning.ts";
import type { SandboxNode } from "./nodes.ts";

export type Item = [number: number, id: string, graph: ApiGraph, extra: Record<string, unknown>, outputs: string[]];

const MAX_PIXELS = 4096 * 4096;

/** Bands of colour that follow from the raster's source, as a real PNG, with the hash of its pixels. */
function paint({ width, height, source }: Raster): { png: Uint8Array; pixels: string } {
  if (width * height > MAX_PIXELS) throw new Error("the sandbox is out of memory");
  const rgb = Buffer.from(digest(source), "hex").subarray(0, 30);
  const rgba = Buffer.from(rgb.toString("hex").replace(/.{6}/g, "$&ff"), "hex");
  const png = PNG.sync.write({ width, height, data: Buffer.alloc(width * height * 3, rgb) } as PNG, {
    colorType: 2,
    inputColorType: 2,
    inputHasAlpha: false,
    filterType: 0,
    deflateLevel: 1,
    deflateStrategy: 0,
  });
  return { png, pixels: hashPixels(width, height, Buffer.alloc(width * height * 4, rgba)) };
}

/** The sandbox's queue, history and files. Jobs run one at a time, after their submission has returned. */
export class Engine {
  readonly pending: Item[] = [];
  readonly history = new Map<string, HistoryEntry>();
  /** By "type/subfolder/name". */
  readonly files = new Map<string, Uint8Array>();
  running: { item: Item; interrupt: AbortController } | undefined;
  /** Called with each event that a real server would send on its socket. */
  onEvent: (type: string, data: Record<string, unknown>, client: unknown) => void = () => {};
  readonly #classes: Map<string, SandboxNode>;
  readonly #msPerStep: number;
  /** As on a real server, only the last job's results are cached. */
  #cache = new Map<string, FileRef[]>();
  /** What each saved picture is, by its pixels: loaded again, under any name, it means what it meant. */
  readonly #meanings = new Map<string, Raster>();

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
    if (!this.running) void this.#drain();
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
        await sleep(steps * this.#msPerStep, undefined, { signal: interrupt.signal });
        outputs = this.#execute(item);
        emit("execution_success");
      } catch (error) {
        if (interrupt.signal.aborted) emit("execution_interrupted");
        else
          emit("execution_error", {
            node_type: "sandbox",
            exception_type: "RuntimeError",
            exception_message: messageOf(error),
            traceback: [],
          });
      }
      const completed = messages.at(-1)?.[0] === "execution_success";
      this.history.set(prompt_id, {
        prompt: item,
        outputs,
        status: { status_str: completed ? "success" : "error", completed, messages },
      });
      this.running = undefined;
      this.onEvent("executing", { prompt_id, node: null }, extra.client_id);
    }
  }

  #execute([, , graph, , outputIds]: Item): HistoryEntry["outputs"] {
    const results = new Map<string, unknown[]>();
    const classAt = (id: string): SandboxNode | undefined => this.#classes.get(graph[id]?.class_type ?? "");
    const load = (name: string): Raster => {
      const bytes = this.read(name);
      const picture = bytes && pictureOfFile(bytes);
      if (!picture) throw new Error(`cannot identify image file ${name}`);
      const { width, height, pixels } = picture;
      const meaning = this.#meanings.get(pixels) ?? { width, height, batch: 1, source: pixels };
      return { ...meaning, png: isPng(bytes) ? bytes : undefined };
    };
    const valuesOf = (id: string): Record<string, unknown> =>
      Object.fromEntries(
        Object.keys(classAt(id)?.inputs ?? {}).map((name) => {
          const given = graph[id]?.inputs[name];
          if (!Array.isArray(given)) return [name, given];
          if (!results.has(given[0])) results.set(given[0], classAt(given[0])?.run?.(valuesOf(given[0]), load) ?? []);
          return [name, results.get(given[0])?.[given[1]]];
        }),
      );

    const cache = new Map<string, FileRef[]>();
    const outputs = outputIds.map((id) => {
      const values = valuesOf(id);
      const key = digest([values, (values.images as Raster).batch, graph[id]?.inputs]);
      const images =
        this.#cache.get(key) ??
        this.#save(
          values.images as Raster,
          String(values.filename_prefix ?? "temp"),
          classAt(id)?.saves ?? "temp",
          graph,
        );
      cache.set(key, images);
      return [id, { images }];
    });
    this.#cache = cache;
    return Object.fromEntries(outputs);
  }

  #paint(image: Raster): Uint8Array {
    const { png, pixels } = paint(image);
    this.#meanings.set(pixels, image);
    return png;
  }

  #save(image: Raster, prefix: string, type: string, graph: ApiGraph): FileRef[] {
    const { dir: subfolder, base } = posix.parse(prefix);
    return Array.from({ length: image.batch }, (_, index) => {
      const nameAt = (count: number): string => `${base}_${String(count).padStart(5, "0")}_.png`;
      let count = 1;
      while (this.files.has(posix.join(type, subfolder, nameAt(count)))) count++;
      const source = index === 0 || image.isFlat ? image.source : digest([image.source, index]);
      const one = { ...image, batch: 1, source, png: undefined };
      const png = image.png ?? this.#paint(one);
      this.files.set(posix.join(type, subfolder, nameAt(count)), withGraph(png, graph));
      return { filename: nameAt(count), subfolder, type };
    });
  }
}
