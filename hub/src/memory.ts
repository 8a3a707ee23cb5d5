/** How far one instance may lag behind an upload that another took. */
export const LAG_S = 30;
const MAX_ENTRIES = 200;

interface Entry {
  promise: Promise<unknown>;
  value?: unknown;
}

/**
 * What an instance has worked out lately. Everything is dropped together, so a picture that was made from a remembered
 * board cannot outlive that board's 30 seconds.
 */
export class Memory {
  #entries = new Map<string, Entry>();
  #expires = 0;

  forget(): void {
    this.#entries = new Map();
    this.#expires = Date.now() + LAG_S * 1000;
  }

  /** The value itself once it is known, which spares a warm request the cost of a promise. Failures are not kept. */
  recall<T>(key: string, load: () => Promise<T>): T | Promise<T> {
    if (Date.now() >= this.#expires) this.forget();
    const entries = this.#entries;
    const known = entries.get(key);
    if (known) return (known.value ?? known.promise) as T | Promise<T>;
    for (const oldest of entries.keys()) {
      if (entries.size < MAX_ENTRIES) break;
      entries.delete(oldest);
    }
    const entry: Entry = { promise: load() };
    entries.set(key, entry);
    entry.promise.then(
      (value) => {
        entry.value = value;
      },
      () => entries.delete(key),
    );
    return entry.promise as Promise<T>;
  }
}
