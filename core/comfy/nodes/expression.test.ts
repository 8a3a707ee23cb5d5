import { expect, test } from "vitest";
import { evaluate } from "./expression.ts";

const calculate = (expression) => evaluate(expression, (letter) => ({ a: 100, b: 7 })[letter] ?? Number.NaN);

test.each([
  ["a + b * 2 - 1", 113],
  ["(a + 31) // 32 * 32", 128],
  ["-a // b", -15],
  ["-a % b", 5],
  ["a & ~15 | 1", 97],
  ["1 << b >> 2", 32],
  ["-2 ** 2 + 2 ** -1", -3.5],
  ["round(2.5) + round(0.375, 1)", 2.4],
  ["max(b, floor (a / 3), 1e1)", 33],
  ["1 < b < 5", 0],
  ["not a > b or b and 3", 3],
  ["a / 0 if False else b", 7],
])("%s is %s, as in Python", (expression, value) => {
  expect(calculate(expression)).toBe(value);
});

test.each(["z + 1", "z > 1", "1 if z else 2", "min(z, 1)"])("%s is not known if z is not", (expression) => {
  expect(calculate(expression)).toBeNaN();
});

test.each([
  ["len('x' * a)", /only numbers/],
  ["a.real", /only numbers/],
  ["values[0]", /only numbers/],
  ["1_000", /only numbers/],
  ["(a", /its end/],
  ["2 ** 60 + 1 - 2 ** 60", /past 2\^53/],
  ["1 if a else 9 ** 9 ** 9", /past 2\^53/],
  ["1 / pow(a, 4000)", /past 2\^53/],
  ["pow(z, 4000)", /not known/],
  ["(".repeat(9_000), /at most 500/],
])("expression %# is refused", (expression, cause) => {
  expect(() => calculate(expression)).toThrow(cause);
});
