import { expect, test } from "vitest";
import { Storage } from "./storage.ts";

function churn(storage, attempts) {
  for (let attempt = 0; attempt < attempts; attempt++) {
    storage.hold(`quick-${attempt}`);
    storage.set(`quick-${attempt}/file`, Uint8Array.of(1), [`quick-${attempt}`]);
    storage.release(`quick-${attempt}`);
  }
}

test("256 slow attempts keep their files through 10,000 others, of which only the latest stay", () => {
  const storage = new Storage();
  const slow = Array.from({ length: 256 }, (_, attempt) => `slow-${attempt}`);
  for (const owner of slow) {
    storage.hold(owner);
    storage.set(`${owner}/file`, Uint8Array.of(1), ["no subfolder", owner]);
  }
  churn(storage, 10_000);
  expect(slow.filter((owner) => !storage.get(`${owner}/file`))).toEqual([]);
  expect(storage.keys()).toHaveLength(256 + 2_048);
  expect([storage.has("quick-0/file"), storage.has("quick-9999/file")]).toEqual([false, true]);

  for (const owner of slow) storage.release(owner);
  expect(storage.keys()).toHaveLength(2_048);
});
