import { LRUCache } from "lru-cache";
import type { EpisodeContext } from "../../episode/context.ts";
import { memoryStore, type PictureStore } from "../../episode/picture-store.ts";
import type { Prepared } from "../../episode/references/prepare.ts";
import { References } from "../../episode/references/references.ts";
import { canonical } from "../../record/json.ts";
import type { Task } from "../../tasks/suite.ts";

/** A trainer plays a task several times at once or in a row, and then seldom again. */
const KEPT = { max: 64, maxSize: 128 * 2 ** 20 };

/** One task's references, with the pictures of its episodes. */
interface Entry {
  references: References;
  prepared?: Prepared;
  bytes: number;
  /** Its episodes, and the cache while it is there. */
  holders: number;
}

/** A run keeps every task's references, which a server that never ends cannot. */
export class RecentReferences {
  readonly #context: Pick<EpisodeContext, "services" | "signal">;
  readonly #entries: LRUCache<string, Entry>;

  constructor(context: Pick<EpisodeContext, "services" | "signal">, kept = KEPT) {
    this.#context = context;
    this.#entries = new LRUCache({ ...kept, dispose: (entry) => void this.#letGo(entry) });
  }

  #createEntry(): Entry {
    const { put, get } = memoryStore();
    const store: PictureStore = {
      get,
      put(picture, bytes) {
        entry.bytes += bytes.length;
        return put(picture, bytes);
      },
    };
    const { services, signal } = this.#context;
    const entry: Entry = { references: new References(services, store, signal), bytes: 1, holders: 0 };
    return entry;
  }

  /** The cache takes an entry's size only as it enters. One that has outgrown the cache stays out. */
  #keep(key: string, entry: Entry): void {
    entry.holders++;
    this.#entries.delete(key);
    if (entry.bytes <= this.#entries.maxSize) this.#entries.set(key, entry, { size: entry.bytes });
    else void this.#letGo(entry);
  }

  async #letGo(entry: Entry): Promise<void> {
    if (--entry.holders === 0) await entry.prepared?.bench.renderer.emptyFiles();
  }

  /** A task's references, which stay whole until `release` is called. Throws an Outage if they cannot be made. */
  async hold(task: Task, trial: string): Promise<{ references: References; release(): Promise<void> }> {
    const key = canonical([task.scenario.id, task.params]);
    const entry = this.#entries.get(key) ?? this.#createEntry();
    entry.holders++;
    this.#keep(key, entry);
    const release = (): Promise<void> => {
      if (this.#entries.peek(key) === entry) this.#keep(key, entry);
      return this.#letGo(entry);
    };
    try {
      entry.prepared = await entry.references.prepare(task, trial);
    } catch (error) {
      await release();
      throw error;
    }
    return { references: entry.references, release };
  }
}
