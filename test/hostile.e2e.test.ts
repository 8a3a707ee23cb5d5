import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ATTACKS, EXAMPLES } from "../bench/hostile/attacks.ts";
import { ConfinedVerifier } from "../bench/hostile/confined.ts";
import { fuzzed } from "../bench/hostile/fuzz.ts";

// The quick form of `npm run bench -- hostile`: memory and endings, but no times.

let folder: string;
let verifier: ConfinedVerifier;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "arena-hostile-"));
  verifier = new ConfinedVerifier({ heapMb: 128, folder });
});
afterAll(async () => {
  verifier.close();
  await rm(folder, { recursive: true, force: true });
});

test.each([
  ["a long heading over many rows", { end: "verdict", detail: "19/20" }],
  ["1.2 million empty attempts", { end: "too_large" }],
  ["20,000 checkpoints of one name", { end: "verdict", detail: "20/20" }],
])("%s ends alike as an upload and as a stored record", async (name, outcome) => {
  const envelope = await EXAMPLES[name](1);
  expect(await verifier.verify(envelope)).toMatchObject(outcome);
  expect(await verifier.verify(envelope, { isStored: true })).toMatchObject(outcome);
});

/** Those that would exhaust the heap, or take minutes, without their remedy. */
test.each([
  ["a million signatures", "too_large"],
  ["base64 that is all padding", "malformed"],
  ["base64 in the URL alphabet", "bad_signature"],
  ["calls that lack every field", "malformed"],
  ["nodes with a numbered input", "verdict"],
  ["every count at its limit", "verdict"],
  ["a tool's result of table rows", "verdict"],
  ["a tool's result that NFKC expands", "too_large"],
  ["a tool's result of combining marks", "verdict"],
  ["names made of the answer's words", "verdict"],
  ["chains of samplers", "verdict"],
  ["texts that double", "verdict"],
  ["placeholders that multiply a value", "too_large"],
])("%s ends as %s", async (name, end) => {
  expect(await verifier.verify(await ATTACKS[name](1))).toMatchObject({ end });
});

test("every fuzzed upload ends as a verdict or a RecordError", async () => {
  const ends = new Set();
  for (let seed = 0; seed < 60; seed++) {
    const { end, detail } = await verifier.verify(await fuzzed(seed, 600_000)(0.25));
    expect(end, `seed ${seed}: ${detail}`).not.toBe("crash");
    ends.add(end);
  }
  expect([...ends]).toEqual(expect.arrayContaining(["verdict", "malformed", "too_large"]));
});
