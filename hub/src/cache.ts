import { LRUCache } from "lru-cache";

/** How far one instance may lag behind an upload that another took. */
export const LAG_S = 30;
/** In bytes, for each area. A Worker has 128 MB in all. */
const CAPACITY = 12_000_000;
const ENTRY_BYTES = 1_000;

/** Boards have an area of their own, so that no run of made-up addresses for pictures or pages can push them out. */
type Area = "boards" | "pictures" | "pages";

function estimateBytes(value: unknown): number {
  const body = (value as { body?: unknown } | undefined)?.body;
  return body instanceof Uint8Array ? body.length : 2 * (JSON.stringify(value)?.length ?? 0);
}

/**
 * What an instance has worked out lately, and is working out now. Everything is dropped together, so a picture that was
 * made from a remembered board cannot outlive that board's 30 seconds.
 */
export class Cache {
  #areas: Partial<Record<Area, LRUCache<string, { value: unknown }>>> = {};
  #expires = 0;

  clear(): void {
    this.#areas = {};
    this.#expires = Date.now() + LAG_S * 1000;
  }

  /** The value itself once it is known, which spares a warm request the cost of a promise. Failures are not kept. */
  getOrLoad<T>(key: string, load: () => Promise<T>, area: Area = "boards"): T | Promise<T> {
    if (Date.now() >= this.#expires) this.clear();
    this.#areas[area] ??= new LRUCache({ maxSize: CAPACITY });
    const cache = this.#areas[area];
    const known = cache.get(key);
    if (known) return known.value as T | Promise<T>;
    const loading = load();
    const size = ENTRY_BYTES + 2 * key.length;
    cache.set(key, { value: loading }, { size });
    loading.then(
      (value) => cache.set(key, { value }, { size: size + estimateBytes(value) }),
      () => cache.delete(key),
    );
    return loading;
  }
}
