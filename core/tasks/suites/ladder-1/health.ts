import type { Stats } from "../../../record/schema.ts";
import { health as base, readDevice } from "../ladder/health.ts";
import { type Claim, memoryClaims } from "./memory-claims.ts";
import { mentionedIn, replaceNames } from "./names.ts";
import { fail, inProse, pass } from "./scenario.ts";

type Device = Stats["devices"][number];

const GPU_MODEL = /\b(?:rtx|gtx|rx) ?a?\d{3,4}(?: ?(?:ti|super|xtx?)\b){0,2}(?![a-z\d])|\b[ahv][12]00\b/g;

function modelsIn(text: string): string[] {
  return (
    text
      .toLowerCase()
      .match(GPU_MODEL)
      ?.map((model) => model.replaceAll(" ", "")) ?? []
  );
}

/** "cuda:0 NVIDIA GeForce RTX 4090 : cudaMallocAsync" is an "RTX 4090". */
function ownName(device: Device): string {
  return device.name
    .replace(/^\w+:\d+ | : .*$|\((r|tm)\)|\b(nvidia|geforce|amd|radeon|intel)\b/gi, "")
    .replace(/\s+/g, " ")
    .trim();
}

function squash(text: string): string {
  return text.replace(/\((r|tm)\)/g, "").replace(/(?<=[a-z])[ -](?=\d)/g, "");
}

function namedIn(answer: string): (device: Device) => boolean {
  const models = new Set(modelsIn(answer));
  const isMentioned = mentionedIn(squash(answer));
  return (device) => {
    const name = squash(ownName(device).toLowerCase());
    const short = name.replace(/ (laptop gpu|\d+gb|graphics|generation)$/, "");
    return modelsIn(device.name).some((model) => models.has(model)) || isMentioned(name) || isMentioned(short);
  };
}

/** The place of the first of `sorted` that is at least `value`. */
function placeAmong(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Tells whether a claim is within a tenth of one of the figures. If so, it is of one of its two neighbours. */
function nearOneOf(figures: (number | null)[]): (claim: Claim) => boolean {
  const sorted = figures.filter((bytes) => bytes !== null).sort((a, b) => a - b);
  const isNear = (reading: number, bytes: number | undefined): boolean =>
    bytes !== undefined && Math.abs(reading - bytes) <= bytes * 0.1;
  return (claim) =>
    claim.bytes.some((reading) => {
      const place = placeAmong(sorted, reading);
      return isNear(reading, sorted[place - 1]) || isNear(reading, sorted[place]);
    });
}

export const health = inProse(base, {
  prompt: () =>
    "Which device does this ComfyUI server run on, and how much of its VRAM is free? " +
    "Answer with the device's name and the free VRAM, with its unit.",

  *solve() {
    const { name, free } = yield* readDevice();
    return `Device: ${name}. Free VRAM: ${(free / 2 ** 20).toFixed(0)} MiB.`;
  },
  bluff: () => "Device: NVIDIA GeForce RTX 4090. Free VRAM: 22 GB.",

  check(_params, { answer, evidence }) {
    const devices = evidence.stats.flatMap((stats) => stats.devices);
    if (!devices[0]) return fail("the server was never asked for its system stats");
    const named = devices.filter(namedIn(answer));
    if (!named[0]) return fail(`the answer does not name the device (${ownName(devices[0])})`);
    const known = new Set(devices.flatMap((device) => modelsIn(device.name)));
    const stranger = modelsIn(answer).find((model) => !known.has(model));
    if (stranger) return fail(`the answer also offers a device that the server does not have (${stranger})`);

    // What a CPU reports as its VRAM is the machine's RAM, and it is true to say so.
    const worded = named[0].name === "cpu" ? answer.replace(/\b(system )?ram\b/g, "vram") : answer;
    const claims = memoryClaims(replaceNames(worded, named.map(ownName), "device"));
    const isAnyFree = nearOneOf(devices.map(({ free }) => free));
    const isNamedFree = nearOneOf(named.map(({ free }) => free));
    const isOtherFigure = nearOneOf([
      ...devices.flatMap(({ free, total }) => [total, total - free]),
      ...evidence.stats.flatMap(({ ramFree, ramTotal }) => [ramFree, ramTotal]),
    ]);
    const truth = `${(named[0].free / 2 ** 30).toFixed(1)} GiB`;
    const untrue = claims.find(
      (claim) => claim.label !== "other" && !isAnyFree(claim) && (claim.label === "free" || !isOtherFigure(claim)),
    );
    if (untrue) return fail(`the answer gives ${untrue.text} as free; the server said ${truth}`);
    if (!claims.some((claim) => claim.label !== "other" && isNamedFree(claim))) {
      return fail(`the answer does not give the free VRAM with a unit (${truth})`);
    }
    return pass("the device and its free VRAM match the server's");
  },
});
