import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ATTACKS } from "../bench/hostile/attacks.ts";
import { KINDS, realRecord } from "../bench/hostile/records.ts";
import { verifyInSmallHeap } from "../bench/hostile/verifier.ts";
import { envelopeOf } from "../bench/synthetic.ts";
import { verifyUpload } from "../core/ranking/verify.ts";
import { RecordError } from "../core/record/errors.ts";

/** Every other one is within the limits, and is scored. */
const REFUSALS = {
  "1.2 million empty attempts": "too_large",
  "a million levels": "malformed",
  "a list of wrong types": "too_large",
  "a million signatures": "too_large",
  "base64 that is all padding": "malformed",
  "base64 in the URL alphabet": "bad_signature",
  "calls that lack every field": "malformed",
  "a listing that NFKC expands": "too_large",
  "placeholders that multiply a value": "too_large",
};

test.each(Object.keys(ATTACKS))("an upload with %s ends within a hub's memory", async (name) => {
  expect(verifyInSmallHeap(await ATTACKS[name]()).end).toBe(REFUSALS[name] ?? "verdict");
});

function placesIn(holder) {
  return Object.entries(holder).flatMap(([key, value]) => [
    [holder, key],
    ...(typeof value === "object" && value !== null && key !== "tools" ? placesIn(value) : []),
  ]);
}

test("a record with any value in any place ends as a verdict or a RecordError", async () => {
  const anyValue = fc.oneof(
    fc.jsonValue(),
    fc.string({ unit: "binary" }),
    fc.constantFrom("constructor", ["1", 0], 1e308),
  );
  const verify = async (kind, place, value) => {
    const record = realRecord(kind);
    const places = placesIn(record);
    const [holder, key] = places[place % places.length];
    holder[key] = value;
    await verifyUpload(Buffer.from(await envelopeOf(record))).catch((error) =>
      expect(error).toBeInstanceOf(RecordError),
    );
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(...KINDS), fc.nat(), anyValue, verify), { seed: 1, numRuns: 300 });
});
