/** How far one instance may lag behind an upload that another took. */
export const LAG_S = 30;
/** In entries of ordinary size. A Worker has 128 MB in all. */
const CAPACITY = 2_000;

interface Entry {
  promise: Promise<unknown>;
  value?: unknown;
  weight: number;
}

/**
 * What an instance has worked out lately. Everything is dropped together, so a picture that was made from a remembered
 * board cannot outlive that board's 30 seconds.
 */
export class Memory {
  #entries = new Map<string, Entry>();
  #expires = 0;
  #weight = 0;

  forget(): void {
    this.#entries = new Map();
    this.#weight = 0;
    this.#expires = Date.now() + LAG_S * 1000;
  }

  /** The value itself once it is known, which spares a warm request the cost of a promise. Failures are not kept. */
  recall<T>(key: string, load: () => Promise<T>, weight = 1): T | Promise<T> {
    if (Date.now() >= this.#expires) this.forget();
    const entries = this.#entries;
    const known = entries.get(key);
    if (known) return (known.value ?? known.promise) as T | Promise<T>;
    this.#weight += weight;
    for (const [oldest, dropped] of entries) {
      if (this.#weight <= CAPACITY) break;
      entries.delete(oldest);
      this.#weight -= dropped.weight;
    }
    const entry: Entry = { promise: load(), weight };
    entries.set(key, entry);
    entry.promise.then(
      (value) => {
        entry.value = value;
      },
      () => {
        if (entries.get(key) === entry && entries.delete(key) && entries === this.#entries) this.#weight -= weight;
      },
    );
    return entry.promise as Promise<T>;
  }
}
