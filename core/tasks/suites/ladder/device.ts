import { normalized } from "../../../record/text.ts";

// Whether an answer names a device. ComfyUI calls one "cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync", or "mps".

const MAKERS = [["nvidia", "geforce"], ["amd", "radeon"], ["intel"], ["apple", "mps", "metal"]];
/** Words that tell no device from another. */
const GENERIC = ["gpu", "graphics", "card", "device", "series", "generation"];
/** The first of these in an answer tells which kind of device it means. */
const CPU_WORDS = ["cpu", "processor"];
const GPU_WORDS = ["gpu", "graphics", "cuda", "mps", "nvidia", "geforce", "rtx", "radeon"];
/** Words that make another card of the same number. */
const VARIANTS = ["ti", "super", "xt", "xtx", "gre"];

/** The name without PyTorch's slot before it and the allocator after it. */
export function ownName(name: string): string {
  return name.replace(/^\w+:\d+ | : .*$/g, "").trim() || name;
}

function wordsOf(name: string): string[] {
  const spaced = normalized(name.replace(/[®™]|\((?:r|tm)\)/gi, " "))
    .toLowerCase()
    .replace(/\b(?:\d{1,6}(?:\.\d{1,4})? ?[gm]i?b|cu\d{3})\b/g, " ")
    .replace(/\b(rtx|gtx|rx)(?=a?\d)/g, "$1 ")
    .replace(new RegExp(`(?<=\\d)(?=(?:${VARIANTS.join("|")}))`, "g"), " ");
  return spaced.match(/[\p{L}\p{N}]+/gu) ?? [];
}

function makersIn(words: Set<string>): string[][] {
  return MAKERS.filter((names) => names.some((name) => words.has(name)));
}

/** What an answer says of a device, read once for all of a server's. */
interface Said {
  words: Set<string>;
  joined: string;
  /** The words that could be a card's number. */
  numbers: string[];
  isCpu: boolean;
}

function readSaid(given: string): Said {
  const all = wordsOf(given);
  const words = new Set(all);
  const kind = all.find((word) => CPU_WORDS.includes(word) || GPU_WORDS.includes(word));
  const numbers = [...words].filter((word) => /\d{3}/.test(word));
  return { words, joined: all.join(""), numbers, isCpu: kind !== undefined && CPU_WORDS.includes(kind) };
}

function isNamed(said: Said, deviceName: string): boolean {
  const ownWords = wordsOf(ownName(deviceName));
  const own = new Set(ownWords);
  if (said.joined && [ownWords, wordsOf(deviceName)].some((words) => words.join("") === said.joined)) return true;

  const offersAnother = said.words.has("or") || said.numbers.some((word) => !own.has(word));
  if (offersAnother) return false;
  if (own.has("cpu") || said.isCpu) return own.has("cpu") && said.isCpu;

  const [maker] = makersIn(own);
  if (maker && makersIn(said.words).some((named) => named !== maker)) return false;
  if (VARIANTS.some((word) => said.words.has(word) !== own.has(word))) return false;

  const model = ownWords.find((word) => /\d/.test(word));
  if (model) return said.words.has(model);
  const telling = ownWords.filter((word) => !GENERIC.includes(word) && !maker?.includes(word));
  if (telling.length > 0) return telling.every((word) => said.words.has(word));
  // Where the server gives no model, the brand is the name.
  return maker !== undefined && makersIn(said.words).includes(maker);
}

/** Tells whether `given` names the device with a name. */
export function deviceNamedBy(given: string): (deviceName: string) => boolean {
  const said = readSaid(given);
  return (deviceName) => isNamed(said, deviceName);
}
