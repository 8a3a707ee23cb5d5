/** How far one instance may lag behind an upload that another took. */
export const LAG_S = 30;
/** In bytes, for each shelf. A Worker has 128 MB in all. */
const CAPACITY = 12_000_000;
const ENTRY_BYTES = 1_000;

interface Entry {
  /** A promise while it is being loaded. */
  value: unknown;
  bytes: number;
}

function bytesOf(value: unknown): number {
  const body = (value as { body?: unknown } | undefined)?.body;
  return body instanceof Uint8Array ? body.length : 2 * (JSON.stringify(value)?.length ?? 0);
}

/** Values by key. When it is full the oldest go, but never work that is under way. */
class Shelf {
  #entries = new Map<string, Entry>();
  #bytes = 0;

  recall<T>(key: string, load: () => PromiseLike<T>): T | Promise<T> {
    const known = this.#entries.get(key);
    if (known) return known.value as T | Promise<T>;
    // A query that is awaited twice runs twice, so it is made a real promise.
    const loading = Promise.resolve(load());
    this.#entries.set(key, { value: loading, bytes: 0 });
    loading.then(
      (value) => this.#keep(key, value),
      () => this.#entries.delete(key),
    );
    return loading;
  }

  #keep(key: string, value: unknown): void {
    const bytes = ENTRY_BYTES + 2 * key.length + bytesOf(value);
    this.#entries.set(key, { value, bytes });
    this.#bytes += bytes;
    for (const [oldest, entry] of this.#entries) {
      if (this.#bytes <= CAPACITY) break;
      if (entry.bytes > 0) this.#entries.delete(oldest);
      this.#bytes -= entry.bytes;
    }
  }
}

/** Boards have a shelf of their own, so that no run of made-up addresses for pictures or records can push them out. */
type Shelves = Partial<Record<"boards" | "pictures" | "records", Shelf>>;

/**
 * What an instance has worked out lately, and is working out now. Everything is dropped together, so a picture that was
 * made from a remembered board cannot outlive that board's 30 seconds.
 */
export class Memory {
  #shelves: Shelves = {};
  #expires = 0;

  forget(): void {
    this.#shelves = {};
    this.#expires = Date.now() + LAG_S * 1000;
  }

  /** The value itself once it is known, which spares a warm request the cost of a promise. Failures are not kept. */
  recall<T>(key: string, load: () => PromiseLike<T>, shelf: keyof Shelves = "boards"): T | Promise<T> {
    if (Date.now() >= this.#expires) this.forget();
    this.#shelves[shelf] ??= new Shelf();
    return this.#shelves[shelf].recall(key, load);
  }
}
