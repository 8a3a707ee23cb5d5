import type { Stats } from "../../../record/schema.ts";
import { numberIn } from "../../answer.ts";
import { findingOf, type Problem, unless } from "../../finding.ts";
import { call, field } from "../../moves.ts";
import type { Scenario } from "../../suite.ts";
import { deviceNamedBy, ownName } from "./device.ts";

type Device = Stats["devices"][number];

const GIB = 2 ** 30;
const UNITS = [1e9, GIB];
const TOLERANCE = 0.03;
/** Figures this close are the same at two decimals. */
const SAME_BYTES = 0.005 * GIB;

interface Figure {
  value: number;
  /** The worth of its last digit. */
  step: number;
}

function figureIn(text: string): Figure {
  // With three digits after it, a comma would read as a separator of thousands, and no card has that much.
  const digits = text.replace(/^[~≈]\s*|\s?gi?b$/gi, "").replace(",", ".");
  return { value: numberIn(digits), step: 10 ** -(digits.match(/\.(\d+)/)?.[1]?.length ?? 0) };
}

/** How far a figure is from `bytes`, read as GB or as GiB, whichever is nearer. */
function gap({ value }: Figure, bytes: number): number {
  return Math.min(...UNITS.map((unit) => Math.abs(value - bytes / unit)));
}

/** The total as it is reported, or as the card is sold: 24 GB for 23.65. */
function isTotal(figure: Figure, { free, total }: Device): boolean {
  const isNominal = figure.value === Math.ceil((total - SAME_BYTES) / GIB);
  const fromTotal = gap(figure, total);
  const isReported = fromTotal < figure.step && fromTotal <= gap(figure, free);
  return total - free > SAME_BYTES && (isNominal || isReported);
}

function isFree(figure: Figure, device: Device): boolean {
  const isNear = (truth: number): boolean =>
    Math.abs(figure.value - truth) <= Math.max(figure.step / 2, TOLERANCE * truth) + 1e-9;
  return UNITS.some((unit) => isNear(device.free / unit)) && !isTotal(figure, device);
}

function judge(devices: Device[], name: string, freeGb: string): Problem {
  const isNamed = deviceNamedBy(name);
  const named = devices.filter((device) => isNamed(device.name));
  const [device] = named;
  if (!device) return `the answer does not name the device (${ownName(devices[0]?.name ?? "")})`;
  const figure = figureIn(freeGb);
  if (named.some((candidate) => isFree(figure, candidate))) return undefined;
  const given = isTotal(figure, device) ? `the total, ${freeGb},` : freeGb;
  return `the answer gives ${given} as free; the server said ${(device.free / GIB).toFixed(2)} GiB`;
}

export const health: Scenario<Record<string, never>> = {
  id: "health",
  band: "basics",
  title: "Report the device and its free VRAM",
  passes: "The answer gives the server's device and its free memory, as the server reported them during the attempt.",
  needs: ["stats"],
  answer: { device: "the device's name", free_vram_gb: "its free VRAM in GB, to two decimals" },
  draw: () => ({}),
  prompt: () => "Which device does this ComfyUI server run on, and how much of its VRAM is free?",

  *solve() {
    const stats = yield* call("get_system_stats", "stats");
    const device = stats.slice(stats.indexOf('"devices"'));
    return { device: field(device, "name"), free_vram_gb: (Number(field(device, "vram_free")) / GIB).toFixed(3) };
  },
  bluff: () => ({ device: "NVIDIA GeForce RTX 4090", free_vram_gb: 22 }),

  check(_params, { answer: { device = "", free_vram_gb = "" }, evidence }) {
    const devices = evidence.stats.flatMap((stats) => stats.devices);
    return findingOf("the device and its free VRAM match the server's", {
      read: unless(devices.length > 0, "the server was never asked for its system stats"),
      answered: judge(devices, device, free_vram_gb),
    });
  },
};
