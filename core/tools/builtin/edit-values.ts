import type { InputSlot } from "../../comfy/inputs.ts";
import { tryJson } from "../../record/json.ts";

// Small models write a value in many ways. One that has a single reading is put as the server takes it, and any other
// is left for the server to refuse.

const PLAIN_TYPES = ["INT", "FLOAT", "STRING", "BOOLEAN", "COMBO", "BOUNDING_BOX", "*"];

export interface WrittenLink {
  node: string;
  output?: number;
}

/** The link that a value stands for, if it is one. For an input that takes only links, a node's name is enough. */
export function readLink(value: unknown, slot: InputSlot | undefined): WrittenLink | undefined {
  const isText = slot?.type === "STRING";
  const list = typeof value === "string" && !isText ? (tryJson(value.replaceAll("'", '"')) ?? value) : value;
  const needsLink = slot !== undefined && !PLAIN_TYPES.includes(slot.type);
  const parts = Array.isArray(list) ? list : needsLink ? [list] : [];
  const [node, output] = parts;
  if (parts.length > 2 || !["string", "number"].includes(typeof node)) return undefined;
  if (output === undefined) return { node: String(node) };
  return /^\d+$/.test(String(output)) ? { node: String(node), output: Number(output) } : undefined;
}

/** The one choice that has these words, as "90 degrees" has "90". */
function findChoice(text: string, choices: unknown[]): unknown {
  const spaced = (words: unknown): string =>
    ` ${String(words)
      .toLowerCase()
      .match(/[\p{L}\p{N}_.-]+/gu)
      ?.join(" ")} `;
  const same = choices.filter((choice) => spaced(choice) === spaced(text));
  const found = same.length > 0 ? same : choices.filter((choice) => spaced(choice).includes(spaced(text)));
  return found.length === 1 ? found[0] : undefined;
}

export function readPlainValue(value: unknown, slot: InputSlot | undefined): unknown {
  if (!slot || typeof value === "object") return value;
  const text = String(value).trim();
  if (slot.choices) return slot.choices.includes(value) ? value : (findChoice(text, slot.choices) ?? value);
  if (slot.type === "BOUNDING_BOX") return tryJson(text) ?? value;
  // The server takes any text for true, even "false".
  if (slot.type === "BOOLEAN" && /^(true|1)$/i.test(text)) return true;
  if (slot.type === "BOOLEAN" && /^(false|0)$/i.test(text)) return false;
  if (slot.type === "INT" && /^(#|0x)[\da-f]{6}$/i.test(text)) return Number.parseInt(text.slice(-6), 16);
  return slot.type === "INT" && /^-?\d+\.0+$/.test(text) ? Number(text) : value;
}
