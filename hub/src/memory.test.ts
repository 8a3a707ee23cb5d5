import { expect, test, vi } from "vitest";
import { Memory } from "./memory.ts";

const large = () => vi.fn(async () => ({ body: new Uint8Array(5_000_000) }));

test("keeps no failure, and drops what was used longest ago when it is full", async () => {
  const [memory, load] = [new Memory(), large()];
  await expect(memory.recall("first", () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  for (const key of ["first", "second", "first", "third", "first"]) await memory.recall(key, load);
  expect(load).toHaveBeenCalledTimes(3);
  await memory.recall("second", load);
  expect(load).toHaveBeenCalledTimes(4);
});

test("a flood of pictures drops no board", async () => {
  const [memory, board] = [new Memory(), large()];
  await memory.recall("board", board);
  for (let index = 0; index < 10; index++) await memory.recall(`junk ${index}`, large(), "pictures");
  await memory.recall("board", board);
  expect(board).toHaveBeenCalledTimes(1);
});

test("what was being loaded when everything was forgotten is not kept", async () => {
  const [memory, stale] = [new Memory(), Promise.withResolvers()];
  const loading = memory.recall("key", () => stale.promise);
  memory.forget();
  stale.resolve("stale");
  await loading;
  expect(await memory.recall("key", async () => "fresh")).toBe("fresh");
});
