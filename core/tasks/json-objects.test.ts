import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isObject, tryJson } from "../record/json.ts";
import { objectsIn } from "./json-objects.ts";

const PIECES = [
  "{",
  "}",
  "[",
  "]",
  '{"a":',
  '"b":',
  '"',
  '"{"',
  ",",
  ":",
  "1",
  "01",
  "-1.5e3",
  "null",
  " ",
  "\n",
  "{}",
];
const anyText = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.json({ maxDepth: 2, stringUnit: fc.constantFrom("a", "{", "}") })))
  .map((pieces) => pieces.join(""));

function parsedSpans(text) {
  const placesOf = (char) => [...text].flatMap((other, index) => (other === char ? [index] : []));
  const spans = placesOf("{").flatMap((start) => placesOf("}").map((last) => [start, last + 1]));
  return spans.filter(([start, end]) => isObject(tryJson(text.slice(start, end))));
}

test("the objects in a text are those that JSON.parse takes", () => {
  const agrees = (text) => {
    expect(objectsIn(text).map(({ start, end }) => [start, end])).toEqual(parsedSpans(text));
  };
  fc.assert(fc.property(anyText, agrees), { seed: 20_261_227, numRuns: 500 });
});

test("an object may nest 32 levels, lists included", () => {
  const nested = (lists) => objectsIn(`{"a":${"[".repeat(lists)}${"]".repeat(lists)}}`);
  expect([nested(31).length, nested(32).length]).toEqual([1, 0]);
});
