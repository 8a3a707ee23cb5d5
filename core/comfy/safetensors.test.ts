import { expect, test } from "vitest";
import { half, safetensors } from "./safetensors.ts";

test.each([
  ["zero", 0, 0x0000],
  ["one", 1, 0x3c00],
  ["a negative number", -2, 0xc000],
  ["a third", 1 / 3, 0x3555],
  ["a number that rounds up to a power of two", 1.9999, 0x4000],
  ["the smallest subnormal number", 1 / 16_777_216, 0x0001],
  ["the largest number", 65504, 0x7bff],
])("half encodes %s", (_, value, bits) => {
  expect(half(value)).toBe(bits);
});

test.each([70_000, Number.NEGATIVE_INFINITY, Number.NaN])("half refuses %s", (value) => {
  expect(() => half(value)).toThrow("does not fit in half precision");
});

test("values follow the header in order, low byte first", () => {
  const file = safetensors([
    { name: "scalar", shape: [], bitsAt: () => 0x3c00 },
    { name: "pair", shape: [1, 2], bitsAt: (index) => 0x0102 + index },
  ]);
  const data = file.subarray(8 + Number(file.readBigUInt64LE()));
  expect(data.toString("hex")).toBe("003c02010301");
});
