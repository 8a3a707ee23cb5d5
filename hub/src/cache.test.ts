import { expect, test, vi } from "vitest";
import { Cache } from "./cache.ts";

const large = () => vi.fn(async () => ({ body: new Uint8Array(5_000_000) }));

test("keeps no failure, and drops what was used longest ago when it is full", async () => {
  const [cache, load] = [new Cache(), large()];
  await expect(cache.getOrLoad("first", () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  for (const key of ["first", "second", "first", "third", "first"]) await cache.getOrLoad(key, load);
  expect(load).toHaveBeenCalledTimes(3);
  await cache.getOrLoad("second", load);
  expect(load).toHaveBeenCalledTimes(4);
});

test("a flood of pictures drops no board", async () => {
  const [cache, board] = [new Cache(), large()];
  await cache.getOrLoad("board", board);
  for (let index = 0; index < 10; index++) await cache.getOrLoad(`junk ${index}`, large(), "pictures");
  await cache.getOrLoad("board", board);
  expect(board).toHaveBeenCalledTimes(1);
});

test("what was being loaded when everything was forgotten is not kept", async () => {
  const [cache, stale] = [new Cache(), Promise.withResolvers()];
  const loading = cache.getOrLoad("key", () => stale.promise);
  cache.clear();
  stale.resolve("stale");
  await loading;
  expect(await cache.getOrLoad("key", async () => "fresh")).toBe("fresh");
});
