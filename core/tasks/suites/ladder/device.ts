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

/** Tells whether `given` names the device with a name. It is read once for all of a server's devices. */
export function deviceNamedBy(given: string): (deviceName: string) => boolean {
  const words = wordsOf(given);
  const said = new Set(words);
  const joined = words.join("");
  const cardNumbers = [...said].filter((word) => /\d{3}/.test(word));
  const kind = words.find((word) => CPU_WORDS.includes(word) || GPU_WORDS.includes(word));
  const saysCpu = kind !== undefined && CPU_WORDS.includes(kind);

  return (deviceName) => {
    const ownWords = wordsOf(ownName(deviceName));
    const own = new Set(ownWords);
    if (joined && [ownWords, wordsOf(deviceName)].some((name) => name.join("") === joined)) return true;

    const offersAnother = said.has("or") || cardNumbers.some((word) => !own.has(word));
    if (offersAnother) return false;
    if (own.has("cpu") || saysCpu) return own.has("cpu") && saysCpu;

    const [maker] = makersIn(own);
    if (maker && makersIn(said).some((named) => named !== maker)) return false;
    if (VARIANTS.some((word) => said.has(word) !== own.has(word))) return false;

    const model = ownWords.find((word) => /\d/.test(word));
    if (model) return said.has(model);
    const telling = ownWords.filter((word) => !GENERIC.includes(word) && !maker?.includes(word));
    if (telling.length > 0) return telling.every((word) => said.has(word));
    // Where the server gives no model, the brand is the name.
    return maker !== undefined && makersIn(said).includes(maker);
  };
}
