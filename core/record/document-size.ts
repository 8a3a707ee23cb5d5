// What JSON.parse takes in time and memory follows from these counts, far more than from a document's length.

export interface DocumentLimits {
  nesting: number;
  /** An empty list or object counts as holding one. */
  values: number;
  /** Lists and objects. */
  containers: number;
  /** Keys such as "12", for which an engine may set aside a whole array. */
  numberedKeys: number;
  /** The keys of objects that have not the keys of an earlier one. An engine describes each new layout, key by key. */
  layoutKeys: number;
}

/** Far above any file that a release has written. */
export const ANY_DOCUMENT: DocumentLimits = {
  nesting: 32,
  values: 2_500_000,
  containers: 600_000,
  numberedKeys: 200_000,
  layoutKeys: 600_000,
};

/** The payload of a new upload. Graphs are the densest part, and take at most half of a record. */
export const UPLOADED_PAYLOAD = { values: 500_000, containers: 160_000, numberedKeys: 50_000, layoutKeys: 100_000 };

/** An envelope has eight values. The rest is room for what another signing tool may add. */
export const NEW_ENVELOPE = { values: 10_000 };

export const COUNTED: Record<keyof DocumentLimits, string> = {
  nesting: "levels",
  values: "values",
  containers: "lists and objects",
  numberedKeys: "keys that are numbers",
  layoutKeys: "keys in objects that are unlike any other",
};

/** A digit may be written as an escape. */
const NUMBERED_KEY = /^"(\d|\\u003\d)/;

/** Where the string that opens at `start` closes. */
function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index;
}

/** The first limit that JSON text passes, if any, found without parsing it. */
export function limitPassedBy(text: string, limits: DocumentLimits): keyof DocumentLimits | undefined {
  const left = { ...limits, values: limits.values - 1 };
  const layouts = new Set<string>();
  /** The keys so far of each list or object that is open. */
  const open: string[][] = [];
  let lastString = "";
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === '"') {
      const start = index;
      index = endOfString(text, start);
      lastString = text.slice(start, index);
    } else if (char === ",") {
      if (--left.values < 0) return "values";
    } else if (char === ":" && lastString) {
      if (NUMBERED_KEY.test(lastString) && --left.numberedKeys < 0) return "numberedKeys";
      open.at(-1)?.push(lastString);
      lastString = "";
    } else if (char === "[" || char === "{") {
      if (open.push([]) > limits.nesting) return "nesting";
      if (--left.containers < 0) return "containers";
      if (--left.values < 0) return "values";
    } else if (char === "]" || char === "}") {
      const keys = open.pop() ?? [];
      const layout = keys.join("");
      if (layouts.has(layout)) continue;
      layouts.add(layout);
      left.layoutKeys -= keys.length;
      if (left.layoutKeys < 0) return "layoutKeys";
    }
  }
  return undefined;
}
