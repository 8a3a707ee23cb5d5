import { round } from "./geometry.ts";

// The arithmetic of ComfyMathExpression, which is Python's. Its strings, attributes and indexes are left out: they can
// build values of any size. NaN stands for a number that is not known, and spreads.

export class BadExpression extends Error {}

const MAX_LENGTH = 500;
const TOO_LARGE = "reaches a number past 2^53";
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|\w+|\*\*|\/\/|<<|>>|[<>=!]=|\S/gi;

type Operator = (left: number, right: number) => number;

function bitwise(operate: (left: bigint, right: bigint) => bigint): Operator {
  return (left, right) =>
    Number.isInteger(left) && Number.isInteger(right) ? Number(operate(BigInt(left), BigInt(right))) : Number.NaN;
}

function remainder(left: number, right: number): number {
  const rest = left % right;
  return rest !== 0 && rest < 0 !== right < 0 ? rest + right : rest;
}

/** Python's integers have no upper end, so a power of what is not known could occupy the server for hours. */
function power(base: number, exponent: number): number {
  if (Number.isNaN(base + exponent)) throw new BadExpression("takes a power or a shift of a number that is not known");
  if (Math.abs(base) ** exponent > Number.MAX_SAFE_INTEGER) throw new BadExpression(TOO_LARGE);
  return base ** exponent;
}

const COMPARISONS: Record<string, Operator> = {
  "<": (left, right) => Number(left < right),
  ">": (left, right) => Number(left > right),
  "<=": (left, right) => Number(left <= right),
  ">=": (left, right) => Number(left >= right),
  "==": (left, right) => Number(left === right),
  "!=": (left, right) => Number(left !== right),
};

/** From the loosest binding to the tightest. */
const ARITHMETIC: Record<string, Operator>[] = [
  { "|": bitwise((left, right) => left | right) },
  { "^": bitwise((left, right) => left ^ right) },
  { "&": bitwise((left, right) => left & right) },
  { "<<": (left, right) => left * power(2, right), ">>": (left, right) => Math.floor(left / 2 ** right) },
  { "+": (left, right) => left + right, "-": (left, right) => left - right },
  {
    "*": (left, right) => left * right,
    "/": (left, right) => left / right,
    "//": (left, right) => Math.round((left - remainder(left, right)) / right),
    "%": remainder,
  },
];

const FUNCTIONS = new Map<string, (...values: number[]) => number>([
  ...(["min", "max", "abs", "sqrt", "ceil", "floor", "log2", "log10", "sin", "cos", "tan"] as const).map(
    (name) => [name, Math[name]] as const,
  ),
  ["sum", (...values) => values.reduce((sum, value) => sum + value, 0)],
  ["round", (value, digits = 0) => round(value * power(10, digits)) / power(10, digits)],
  ["pow", (base, exponent, modulus) => (modulus === undefined ? power(base, exponent) : Number.NaN)],
  ["log", (value, base = Math.E) => Math.log(value) / Math.log(base)],
  ["int", Math.trunc],
  ["float", Number],
]);

/** Past 2^53, a result here would not be Python's. A division by zero is no fault in a branch that is not taken. */
function exact(value: number): number {
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER && Number.isFinite(value)) throw new BadExpression(TOO_LARGE);
  return Number.isFinite(value) ? value : Number.NaN;
}

function choose(condition: number, ifTrue: number, ifFalse: number): number {
  if (Number.isNaN(condition)) return condition;
  return condition ? ifTrue : ifFalse;
}

/** The value of an expression, given those of its letters. Throws a BadExpression for one that cannot be followed. */
export function evaluate(expression: string, readLetter: (letter: string) => number): number {
  if (expression.length > MAX_LENGTH) throw new BadExpression(`may have at most ${MAX_LENGTH} characters`);
  const tokens: string[] = expression.match(TOKEN) ?? [];
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;
  const takeFrom = (operators: Record<string, Operator>): Operator | undefined =>
    Object.entries(operators).find(([token]) => take(token))?.[1];
  const fail = (token = "its end"): never => {
    throw new BadExpression(`may hold only numbers, letters, operators and functions of numbers (at ${token})`);
  };
  const expect = (token: string): boolean => take(token) || fail(tokens[0]);

  function readAtom(): number {
    const token = tokens.shift() ?? fail();
    const apply = FUNCTIONS.get(token);
    if (token === "(" || (apply && expect("("))) {
      const values = [readConditional()];
      while (apply && take(",")) values.push(readConditional());
      expect(")");
      return exact((apply ?? Number)(...values));
    }
    if (token === "True" || token === "False") return Number(token === "True");
    if (/^[a-z]$/.test(token)) return exact(readLetter(token));
    return /^\.?\d/.test(token) ? exact(Number(token)) : fail(token);
  }

  function readSigned(): number {
    if (take("-")) return -readSigned();
    if (take("+")) return readSigned();
    if (take("~")) return -readSigned() - 1;
    const base = readAtom();
    return take("**") ? exact(power(base, readSigned())) : base;
  }

  function readArithmetic(level = 0): number {
    const operators = ARITHMETIC[level];
    if (!operators) return readSigned();
    let value = readArithmetic(level + 1);
    for (let operate = takeFrom(operators); operate; operate = takeFrom(operators))
      value = exact(operate(value, readArithmetic(level + 1)));
    return value;
  }

  function readComparison(): number {
    if (take("not")) return choose(readComparison(), 0, 1);
    let left = readArithmetic();
    let holds: number | undefined;
    for (let compare = takeFrom(COMPARISONS); compare; compare = takeFrom(COMPARISONS)) {
      const right = readArithmetic();
      holds = (holds ?? 1) * (Number.isNaN(left + right) ? Number.NaN : compare(left, right));
      left = right;
    }
    return holds ?? left;
  }

  function readAnd(): number {
    const left = readComparison();
    return take("and") ? choose(left, readAnd(), left) : left;
  }

  function readOr(): number {
    const left = readAnd();
    return take("or") ? choose(left, left, readOr()) : left;
  }

  function readConditional(): number {
    const value = readOr();
    if (!take("if")) return value;
    const condition = readOr();
    expect("else");
    return choose(condition, value, readConditional());
  }

  const value = readConditional();
  return tokens.length > 0 ? fail(tokens[0]) : value;
}
