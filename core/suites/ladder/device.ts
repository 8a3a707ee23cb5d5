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
  const spaced = name
    .replace(/[®™]|\((?:r|tm)\)/gi, " ")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\b(?:\d{1,6}(?:\.\d{1,4})? ?[gm]i?b|cu\d{3})\b/g, " ")
    .replace(/\b(rtx|gtx|rx)(?=a?\d)/g, "$1 ")
    .replace(new RegExp(`(?<=\\d)(?=(?:${VARIANTS.join("|")}))`, "g"), " ");
  return spaced.match(/[\p{L}\p{N}]+/gu) ?? [];
}

function makersIn(words: string[]): string[][] {
  return MAKERS.filter((names) => names.some((name) => words.includes(name)));
}

export function namesDevice(given: string, deviceName: string): boolean {
  const said = wordsOf(given);
  const own = wordsOf(ownName(deviceName));
  if (said.length > 0 && [own, wordsOf(deviceName)].some((words) => words.join("") === said.join(""))) return true;

  const offersAnother = said.some((word) => word === "or" || (/\d{3}/.test(word) && !own.includes(word)));
  if (offersAnother) return false;
  const kind = said.find((word) => CPU_WORDS.includes(word) || GPU_WORDS.includes(word));
  const saysCpu = kind !== undefined && CPU_WORDS.includes(kind);
  if (own.includes("cpu") || saysCpu) return own.includes("cpu") && saysCpu;

  const [maker] = makersIn(own);
  if (maker && makersIn(said).some((named) => named !== maker)) return false;
  if (VARIANTS.some((word) => said.includes(word) !== own.includes(word))) return false;

  const model = own.find((word) => /\d/.test(word));
  if (model) return said.includes(model);
  const telling = own.filter((word) => !GENERIC.includes(word) && !maker?.includes(word));
  if (telling.length > 0) return telling.every((word) => said.includes(word));
  // Where the server gives no model, the brand is the name.
  return maker !== undefined && makersIn(said).includes(maker);
}
