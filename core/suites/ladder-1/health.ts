import type { Stats } from "../../record/schema.ts";
import { health as base, readDevice } from "../ladder/health.ts";
import { type Claim, memoryClaims } from "./memory-claims.ts";
import { mentions, replaceName } from "./prose.ts";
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

function isNamed(answer: string, device: Device): boolean {
  const squash = (text: string): string => text.replace(/\((r|tm)\)/g, "").replace(/(?<=[a-z])[ -](?=\d)/g, "");
  const name = squash(ownName(device).toLowerCase());
  const short = name.replace(/ (laptop gpu|\d+gb|graphics|generation)$/, "");
  const isSameModel = modelsIn(device.name).some((model) => modelsIn(answer).includes(model));
  return isSameModel || [name, short].some((spelling) => mentions(squash(answer), spelling));
}

function near(claim: Claim, bytes: number | null): boolean {
  return bytes !== null && claim.bytes.some((reading) => Math.abs(reading - bytes) <= bytes * 0.1);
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
    const named = devices.filter((device) => isNamed(answer, device));
    if (!named[0]) return fail(`the answer does not name the device (${ownName(devices[0])})`);
    const known = devices.flatMap((device) => modelsIn(device.name));
    const stranger = modelsIn(answer).find((model) => !known.includes(model));
    if (stranger) return fail(`the answer also offers a device that the server does not have (${stranger})`);

    // What a CPU reports as its VRAM is the machine's RAM, and it is true to say so.
    const worded = named[0].name === "cpu" ? answer.replace(/\b(system )?ram\b/g, "vram") : answer;
    const claims = memoryClaims(named.reduce((text, device) => replaceName(text, ownName(device), "device"), worded));
    const isFree = (claim: Claim, among: Device[]): boolean => among.some((device) => near(claim, device.free));
    const isOtherFigure = (claim: Claim): boolean =>
      devices.some((device) => near(claim, device.total) || near(claim, device.total - device.free)) ||
      evidence.stats.some((stats) => near(claim, stats.ramFree) || near(claim, stats.ramTotal));
    const truth = `${(named[0].free / 2 ** 30).toFixed(1)} GiB`;
    const untrue = claims.find(
      (claim) =>
        claim.label !== "other" && !isFree(claim, devices) && (claim.label === "free" || !isOtherFigure(claim)),
    );
    if (untrue) return fail(`the answer gives ${untrue.text} as free; the server said ${truth}`);
    if (!claims.some((claim) => claim.label !== "other" && isFree(claim, named))) {
      return fail(`the answer does not give the free VRAM with a unit (${truth})`);
    }
    return pass("the device and its free VRAM match the server's");
  },
});
