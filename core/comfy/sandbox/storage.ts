import { LRUCache } from "lru-cache";

/** What nobody holds is kept this long: enough for 256 references that are rendered at once to be read. */
const LOOSE_LIMITS = { max: 2_048, maxSize: 128 * 2 ** 20 };
/** A client that was killed never lets go. */
const MAX_HOLDS = 8_192;

/**
 * The sandbox's files and history. An item is kept while its owner, which is a subfolder or a job's tag, is held.
 * Of the others only the latest stay, so that memory does not grow with the number of jobs.
 */
export class Storage {
  readonly #held = new Map<string, Uint8Array>();
  readonly #loose = new LRUCache<string, Uint8Array>({ ...LOOSE_LIMITS, sizeCalculation: ({ length }) => length || 1 });
  readonly #keysByOwner = new LRUCache<string, Set<string>>({
    max: MAX_HOLDS,
    dispose: (keys) => {
      for (const key of keys) {
        this.#loose.set(key, this.#held.get(key));
        this.#held.delete(key);
      }
    },
  });

  hold(owner: string): void {
    if (!this.#keysByOwner.has(owner)) this.#keysByOwner.set(owner, new Set());
  }

  release(owner: string): void {
    this.#keysByOwner.delete(owner);
  }

  get(key: string): Uint8Array | undefined {
    return this.#held.get(key) ?? this.#loose.get(key);
  }

  has(key: string): boolean {
    return this.#held.has(key) || this.#loose.has(key);
  }

  set(key: string, bytes: Uint8Array, owners: string[]): void {
    const keys = owners.map((owner) => this.#keysByOwner.get(owner)).find(Boolean);
    keys?.add(key);
    if (keys || this.#held.has(key)) this.#held.set(key, bytes);
    else this.#loose.set(key, bytes);
  }

  keys(): string[] {
    return [...new Set([...this.#held.keys(), ...this.#loose.keys()])];
  }
}
