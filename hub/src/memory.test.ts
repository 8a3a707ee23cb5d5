import { expect, test, vi } from "vitest";
import { Memory } from "./memory.ts";

test("keeps no failure, and drops its oldest entries when it is full", async () => {
  const memory = new Memory();
  const load = vi.fn(async () => "value");
  await expect(memory.recall("first", () => Promise.reject(new Error("down")), 1_500)).rejects.toThrow("down");
  for (const key of ["first", "second", "first"]) await memory.recall(key, load, 1_000);
  expect(load).toHaveBeenCalledTimes(2);
  for (const key of ["third", "second", "first"]) await memory.recall(key, load, 1_000);
  expect(load).toHaveBeenCalledTimes(4);
});
