import { expect, test, vi } from "vitest";
import { Memory } from "./memory.ts";

const large = () => vi.fn(async () => ({ body: new Uint8Array(5_000_000) }));

test("keeps no failure, and drops its oldest entries when it is full", async () => {
  const [memory, load] = [new Memory(), large()];
  await expect(memory.recall("first", () => Promise.reject(new Error("down")))).rejects.toThrow("down");
  for (const key of ["first", "second", "first"]) await memory.recall(key, load);
  expect(load).toHaveBeenCalledTimes(2);
  for (const key of ["third", "second", "first"]) await memory.recall(key, load);
  expect(load).toHaveBeenCalledTimes(4);
});

test("a flood of pictures drops neither a board nor work under way", async () => {
  const [memory, board] = [new Memory(), large()];
  const drawing = vi.fn(() => new Promise(() => {}));
  const ask = () => [memory.recall("board", board), memory.recall("drawing", drawing, "pictures")];
  await ask()[0];
  for (let index = 0; index < 10; index++) await memory.recall(`junk ${index}`, large(), "pictures");
  ask();
  expect([board.mock.calls.length, drawing.mock.calls.length]).toEqual([1, 1]);
});

test("a query that runs whenever it is awaited is run once", async () => {
  const memory = new Memory();
  // biome-ignore lint/suspicious/noThenProperty: a query builder is such an object.
  const query = { then: vi.fn((resolve) => resolve("rows")) };
  expect(await Promise.all([1, 2, 3].map(() => memory.recall("key", () => query)))).toEqual(Array(3).fill("rows"));
  expect(query.then).toHaveBeenCalledTimes(1);
});
