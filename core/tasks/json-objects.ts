import { MAX_NESTING } from "../record/json.ts";

// Finds the JSON objects in a reply without parsing any. Trying JSON.parse at every brace would read a nested object
// once for each level around it, and pay for an exception at every false start.

export interface WrittenObject {
  start: number;
  end: number;
  /** Its own keys, as they are written, with their quotes. */
  keys: string[];
}

interface Span {
  end: number;
  nesting: number;
}

const SPACE = /[ \t\n\r]*/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

class Scanner {
  readonly #text: string;
  readonly #objects = new Map<number, WrittenObject & Span>();

  constructor(text: string) {
    this.#text = text;
  }

  /** From the last brace to the first, so that an inner object is known before the one around it. */
  scan(): WrittenObject[] {
    for (let start = this.#text.length - 1; start >= 0; start--) {
      const object = this.#text[start] === "{" && this.#object(start);
      if (object && object.nesting <= MAX_NESTING) this.#objects.set(start, object);
    }
    return [...this.#objects.values()].reverse();
  }

  #pastSpace(index: number): number {
    if (this.#text.charCodeAt(index) > 0x20) return index;
    SPACE.lastIndex = index;
    return SPACE.test(this.#text) ? SPACE.lastIndex : index;
  }

  /** Any character may follow a backslash, as in a Windows path. */
  #endOfString(start: number): number | undefined {
    const text = this.#text;
    if (text[start] !== '"') return undefined;
    let isEscaped = false;
    for (let index = start + 1; text.charCodeAt(index) >= 0x20; index++) {
      if (text[index] === '"' && !isEscaped) return index + 1;
      isEscaped = text[index] === "\\" && !isEscaped;
    }
    return undefined;
  }

  #value(start: number, depth: number): Span | undefined {
    const first = this.#text[start];
    if (first === "{") return this.#objects.get(start);
    if (first === "[") {
      return depth < MAX_NESTING ? this.#items(start, "]", (index) => this.#value(index, depth + 1)) : undefined;
    }
    LITERAL.lastIndex = start;
    const end = LITERAL.test(this.#text) ? LITERAL.lastIndex : this.#endOfString(start);
    return end === undefined ? undefined : { end, nesting: 0 };
  }

  /** What stands between a bracket and its `closing` one, parted by commas. */
  #items(start: number, closing: string, read: (index: number) => Span | undefined): Span | undefined {
    let index = this.#pastSpace(start + 1);
    if (this.#text[index] === closing) return { end: index + 1, nesting: 1 };
    let inner = 0;
    for (let item = read(index); item; item = read(this.#pastSpace(index + 1))) {
      inner = Math.max(inner, item.nesting);
      index = this.#pastSpace(item.end);
      if (this.#text[index] === closing) return { end: index + 1, nesting: inner + 1 };
      if (this.#text[index] !== ",") break;
    }
    return undefined;
  }

  #object(start: number): (WrittenObject & Span) | undefined {
    const keys: string[] = [];
    const span = this.#items(start, "}", (index) => {
      const keyEnd = this.#endOfString(index);
      if (keyEnd === undefined) return undefined;
      const colon = this.#pastSpace(keyEnd);
      if (this.#text[colon] !== ":") return undefined;
      keys.push(this.#text.slice(index, keyEnd));
      return this.#value(this.#pastSpace(colon + 1), 1);
    });
    return span && { start, end: span.end, nesting: span.nesting, keys };
  }
}

/** Every object in `text`, nested ones too, in the order in which they start. */
export function objectsIn(text: string): WrittenObject[] {
  return new Scanner(text).scan();
}
